"""The effect of the noise prior: Fig. 2, 4 and 5 and claim 2 of the HVBLL paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.data.sets.toys import domain, true_e_noise
from aleator.evaluation.comparison import contrast, effect, smallest_size
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, listing
from aleator.report.page.tables import table
from aleator.report.papers.claims import Claim, verdict
from aleator.report.papers.toys import draw_fit, toy_of
from aleator.report.results import StudyResults

# The paper's sparse setting has 20 rows, and its rich one 200.
_FEW_ROWS = 50
_OVERFITS = Claim(
    "With few rows, too small a noise prior makes the model overfit",
    "The typical rise in test NLL from the fitting prior to the smallest",
    above=0.5,
    paper="HVBLL",
    section="§4.2",
)
_MORE_ROWS = Claim(
    "With more rows, the noise prior matters less",
    "The fall of that rise from the fewest rows to the most, on an asinh scale",
    paper="HVBLL",
    section="§4.2",
)


def with_priors(results: StudyResults) -> pd.DataFrame:
    """The scores, with each cell's given prior; NaN where Algorithm 1 estimated it."""
    scores = results.scores
    priors = [results.cell(key).method.settings.get("noise_prior") for key in scores["key"]]
    return scores.assign(prior=np.array(priors, dtype=float))


def _truth(results: StudyResults) -> float:
    return true_e_noise(toy_of(results, results.scores["key"].iloc[0]))


def _fitting(priors: pd.Series, truth: float) -> float:
    return float(priors[np.log(priors / truth).abs().idxmin()])


def claims(results: StudyResults, scores: pd.DataFrame) -> list[Block]:
    return prior_claims(scores, _truth(results))


def prior_claims(scores: pd.DataFrame, truth: float) -> list[Block]:
    given = scores.dropna(subset="prior").assign(label=lambda rows: rows["model"])
    if given.empty or _fitting(given["prior"], truth) == given["prior"].min():
        needs = "a noise_prior near the true noise, and one below"
        return [verdict(each, None, needs=needs) for each in (_OVERFITS, _MORE_ROWS)]
    fitting, smallest = _fitting(given["prior"], truth), given["prior"].min()
    rise = contrast(given[given["prior"] == smallest], given[given["prior"] == fitting], "nll")
    medians = rise.groupby("n_samples")["nll"].median()
    detail = (
        f"Those priors are {fitting:g} and {smallest:g}, and the true noise is {truth:.3f}. "
        "Typical is the mean on an asinh scale, which is logarithmic for large values. The "
        f"median rise is {listing([f'{each:.1f} at {n} rows' for n, each in medians.items()])}."
    )
    # One overconfident fit can have an NLL in the thousands, and would decide a plain mean alone.
    rise = rise.assign(nll=np.arcsinh(rise["nll"]))
    few = smallest_size(rise[rise["n_samples"] <= _FEW_ROWS])
    many = rise[rise["n_samples"] == max(rise["n_samples"].max(), _FEW_ROWS + 1)]
    typical, fall = effect(few, "nll"), effect(contrast(few, many, "nll", "n_samples"), "nll")
    needs = f"a size of at most {_FEW_ROWS} rows"
    return [
        verdict(_OVERFITS, typical and typical.through(np.sinh), detail, needs),
        verdict(_MORE_ROWS, fall, needs=f"{needs}, and a larger one"),
    ]


def sweep_figure(results: StudyResults, scores: pd.DataFrame) -> Iterator[Block]:
    if scores["prior"].isna().all():
        return
    sizes = scores.groupby("n_samples")
    drawing, axes = theme.panels(len(sizes), height=3)
    for ax, (size, rows) in zip(axes, sizes, strict=True):
        for model, fits in rows.groupby("model", sort=False):
            style = theme.style(model)
            curve = fits.groupby("prior")[["nll", "training_nll"]].median()
            ax.plot(
                curve["nll"], color=style["color"], marker=style["marker"], label=f"{model}, test"
            )
            ax.plot(curve["training_nll"], "--", color=style["color"], label=f"{model}, training")
        ax.axvline(_truth(results), color=theme.INK, linewidth=0.8, label="true noise")
        theme.log_axis(ax, "x")
        bottom, top = ax.get_ylim()
        ax.set(title=f"{size} training rows", xlabel="Noise prior σ₀²", ylabel="NLL (nats)")
        if top > 6:
            ax.set_ylim(max(bottom, rows["training_nll"].min() - 0.2), 6)
    theme.legend(drawing, axes)
    yield figure(
        drawing,
        "NLL against the noise prior (Fig. 2 of the paper). Medians over seeds; values above 6 are "
        "cut off. A test line far above its training line is overfitting.",
    )


def fit_figures(results: StudyResults, scores: pd.DataFrame) -> Iterator[Block]:
    priors = np.sort(scores["prior"].dropna().unique())
    if len(priors) == 0:
        return
    chosen = sorted({priors[0], _fitting(pd.Series(priors), _truth(results)), priors[-1]})
    first = scores[(scores["seed"] == scores["seed"].min()) & scores["prior"].isin(chosen)]
    for size, rows in first.sort_values(["model", "prior"]).groupby("n_samples"):
        drawing, axes = theme.panels(len(rows), len(chosen), height=2.2)
        for ax, row in zip(axes, rows.itertuples(), strict=True):
            draw_fit(ax, results, row.key, row.model, epistemic=True)
            ax.set_title(f"{row.model}, σ₀² = {row.prior:g}")
        theme.legend(drawing, axes)
        yield figure(
            drawing,
            f"Fits to {size} rows under a small, a fitting and a large prior (Fig. 4 and 5 of the "
            "paper). Bands are one standard deviation. The pale band adds the model's own "
            "uncertainty, and should widen away from the rows.",
        )


def epistemic_table(results: StudyResults, scores: pd.DataFrame) -> Iterator[Block]:
    records = []
    for row in scores[scores["prior"].isna()].itertuples():
        x, (low, high) = results.rows(row.key)["grid"].x[:, 0], domain(toy_of(results, row.key))
        variance = results.predictive(row.key, "grid").epistemic_variance
        inside = (x >= low) & (x <= high)
        where = {"Among the data": variance[inside].mean(), "Beyond it": variance[~inside].mean()}
        records.append({"Model": row.label, "Training rows": row.n_samples, "NLL": row.nll} | where)
    if records:
        yield table(
            pd.DataFrame(records).groupby(["Model", "Training rows"]).mean().reset_index(),
            "Test NLL and mean epistemic variance, with the prior from Algorithm 1. The variance "
            "should be higher beyond the data than among them, where more rows should lower it.",
        )

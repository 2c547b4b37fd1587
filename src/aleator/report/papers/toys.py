"""Fits to the toy functions, whose noise is known: Fig. 1 and claim 1 of the HVBLL paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from aleator.data.sets.toys import domain, true_mean, true_noise
from aleator.data.settings import ToySettings
from aleator.evaluation.comparison import contrast, effect, smallest_size
from aleator.evaluation.noise_fit import NoiseFit, noise_fit
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, with_interval
from aleator.report.page.tables import table
from aleator.report.papers.claims import Claim, verdict
from aleator.report.results import StudyResults

_CLAIM = Claim(
    "HVBLL learns how the noise depends on the input, where VBLL has only its average",
    "The correlation of its noise with the true one",
    above=0.8,
    paper="HVBLL",
    section="§4.1",
)


def toy_of(results: StudyResults, key: str) -> ToySettings:
    toy = results.cell(key).variant.dataset.settings
    assert isinstance(toy, ToySettings), "this notebook is for the data set toy"
    return toy


def with_noise_fits(results: StudyResults, scores: pd.DataFrame) -> pd.DataFrame:
    fits = []
    for key in scores["key"]:
        test = results.rows(key)["untouched"]
        truth = true_noise(toy_of(results, key), test.x)
        fits.append(noise_fit(results.predictive(key, "untouched"), test.y, truth))
    return scores.join(pd.DataFrame(fits, scores.index, list(NoiseFit._fields)))


def claim(results: StudyResults) -> Block:
    """At each toy's smallest size."""
    small = smallest_size(results.scores)
    learned = with_noise_fits(results, small[small["label"] == "hvbll"])
    return correlation_claim(learned, small[small["label"] == "vbll"])


def correlation_claim(hvbll: pd.DataFrame, vbll: pd.DataFrame) -> Block:
    # Fisher's transform keeps the interval between -1 and 1.
    z = effect(hvbll.assign(z=np.arctanh(hvbll["correlation"].clip(-0.999, 0.999))), "z")
    if z is None:
        return verdict(_CLAIM, None, needs="fits of hvbll")
    gain = effect(contrast(vbll, hvbll, "nll", "label"), "nll")
    detail = (
        "A flattened noise correlates too: on logarithmic scales, the mean slope of learned "
        f"against true noise is {hvbll['slope'].mean():.2f}, where 1 is exact and VBLL has 0."
    )
    if gain:
        detail += f" Its gain in NLL over VBLL is {with_interval(gain)}."
    return verdict(_CLAIM, z.through(np.tanh), detail)


def noise_fit_table(results: StudyResults) -> Block:
    fits = with_noise_fits(results, results.scores)
    groups = fits.groupby(["dataset", "n_samples", "label"], sort=False)
    names = {"dataset": "Toy", "n_samples": "Training rows", "label": "Model", "nll": "NLL"}
    names |= {"correlation": "Correlation", "slope": "Slope"}
    names |= {
        f"{third}_coverage": f"Coverage, {third} third" for third in ("quiet", "middle", "noisy")
    }
    return table(
        groups[["nll", *NoiseFit._fields]].mean().reset_index().rename(columns=names),
        "Learned against true noise, on test rows. The correlation is between standard deviations "
        "and the slope between their logarithms; both are 1 for a perfect fit and 0 for constant "
        "noise. The 90 % intervals should cover 0.9 in every third of the rows by true noise.",
    )


def fits_figure(results: StudyResults) -> Iterator[Block]:
    scores = smallest_size(results.scores)
    first = scores[scores["seed"] == scores["seed"].min()]
    first = first[[toy_of(results, key).inputs == 1 for key in first["key"]]]
    if first.empty:
        return
    first = first.sort_values("label", kind="stable")
    drawing, axes = theme.panels(len(first), first["dataset"].nunique(), height=2.2)
    for ax, row in zip(axes, first.itertuples(), strict=True):
        draw_fit(ax, results, row.key, row.model, epistemic=False)
        ax.set_title(f"{row.label} on {row.dataset}")
    theme.legend(drawing, axes)
    yield figure(
        drawing,
        "Fits to the toy functions (Fig. 1 of the paper), for the first seed. The band is the "
        "learned noise, one standard deviation around the predicted mean. It should fill the "
        "space between the dotted lines.",
    )


def draw_fit(ax: Axes, results: StudyResults, key: str, model: str, epistemic: bool) -> None:
    """With `epistemic`, also the total standard deviation, and the grid beyond the data."""
    toy, rows, p = toy_of(results, key), results.rows(key), results.predictive(key, "grid")
    grid, colour = rows["grid"].x, theme.style(model)["color"]
    x, mean, sigma = grid[:, 0], true_mean(toy, grid), true_noise(toy, grid)
    low, high = domain(toy)
    inside = (x >= low) & (x <= high)
    training = rows["training"]
    ax.plot(training.x, training.y, ".", color=theme.GREY, markersize=3, label="training rows")
    theme.band(ax, x, p.mean, np.sqrt(p.aleatoric_variance), colour, 0.35, f"{model}: noise")
    if epistemic:
        theme.band(ax, x, p.mean, p.std, colour, 0.15, f"{model}: noise and model")
    ax.plot(x, p.mean, color=colour, linewidth=1.2)
    ax.plot(x[inside], mean[inside], color=theme.INK, linewidth=0.8, label="true mean")
    for side in (mean - sigma, mean + sigma):
        ax.plot(x[inside], side[inside], ":", color=theme.INK, linewidth=0.9, label="true noise")
    bottom, top = (mean - 3 * sigma)[inside].min(), (mean + 3 * sigma)[inside].max()
    ax.set(xlabel="x", ylabel="y", ylim=(bottom - 0.05, top + 0.05))
    ax.set_xlim((x[0], x[-1]) if epistemic else (low, high))

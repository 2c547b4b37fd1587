"""The answer: which model is best, how sure that is, and whether its intervals hold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import case_means, estimate, paired, ranking
from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted, figure, finding, listing, note, percent
from aleator.report.page.tables import ranked_table

# An interval holds if its coverage is this close to the nominal level, or not shown to be further.
_TOLERANCE = 0.03

ASSUMPTIONS = (
    "The 95 % intervals are for these data sets, under new samples of their rows. Variants of a "
    "data set are averaged seed by seed, the variance between seeds is raised for the rows that "
    "they share (Nadeau and Bengio 2003), and only different data sets count as independent."
)


def answer(scores: pd.DataFrame, advised: str | None = None) -> Iterator[Block]:
    """The intervals that it judges are the best model's, unless another is advised."""
    if paired(scores, "nll").empty:
        yield finding("No ranking yet.", "No case has been finished by all of the models.")
        return
    ranked = ranking(scores, "nll")
    yield _best(ranked, len(case_means(paired(scores, "nll"))))
    yield _intervals(scores, advised or ranked.index[0])
    if "constant" in ranked.index:
        worse = list(ranked.index[ranked["mean"] > ranked.loc["constant", "mean"]])
        if worse:
            yield finding(f"{listing(worse)} did worse than a constant prediction.")


def _best(ranked: pd.DataFrame, cases: int) -> Block:
    best, mean = ranked.index[0], ranked["mean"].iloc[0]
    basis = f"a mean test NLL of {mean:.3f} over {counted(cases, 'case')}"
    if len(ranked) == 1:
        return finding(f"{best} is the only model here,", f"with {basis}.")
    second = ranked.iloc[1]
    lead = f"It has {basis}, {second['gap']:.3f} below {ranked.index[1]}"
    if np.isnan(second["lower"]):
        return finding(f"{best} scores best.", f"{lead}. One seed cannot say how sure that is.")
    lead += f" (95 % interval {second['lower']:.3f} to {second['upper']:.3f})."
    tied = list(ranked.index[ranked["tied"]][1:])
    if tied:
        return finding(f"{best} scores best, but cannot be told apart from {listing(tied)}.", lead)
    return finding(f"{best} is the best model, by more than chance explains.", lead)


def _intervals(scores: pd.DataFrame, label: str) -> Block:
    share = estimate(paired(scores, "coverage_90")[label])
    detail = f"They cover {percent(share.mean, 1)} of the test rows"
    if not np.isnan(share.lower):
        lower, upper = percent(max(share.lower, 0), 1), percent(min(share.upper, 1), 1)
        detail += f" (95 % interval {lower} to {upper})"
    if abs(share.mean - 0.9) <= _TOLERANCE:
        verdict = "hold"
    else:
        sure = share.upper < 0.9 or share.lower > 0.9
        verdict = f"{'are' if sure else 'may be'} too {'narrow' if share.mean < 0.9 else 'wide'}"
    return finding(f"The 90 % intervals of {label} {verdict}.", f"{detail}.")


def leaderboard(scores: pd.DataFrame) -> Iterator[Block]:
    if paired(scores, "nll").empty:
        return
    ranked = ranking(scores, "nll")

    def mean(metric: str) -> pd.Series:
        return case_means(paired(scores, metric)).mean()

    crps = case_means(paired(scores, "crps"))
    frame = pd.DataFrame(
        {
            "Model": ranked.index.to_series(),
            "NLL": ranked["mean"],
            "Behind the best": ranked["gap"],
            "95 % from": ranked["lower"],
            "95 % to": ranked["upper"],
            "CRPS / best": crps.div(crps.min(axis=1), axis=0).mean(),
            "R²": mean("r2"),
            "90 % coverage": mean("coverage_90"),
            "Calibration error": mean("calibration_error"),
            "Seconds": mean("seconds"),
        },
        index=ranked.index,
    )
    if crps.empty:  # as with censored rows
        frame = frame.drop(columns=["CRPS / best", "R²"])
    yield ranked_table(
        frame,
        "Means over cases. NLL is the negative log likelihood of test rows; lower is better. The "
        "best is bold, and models that cannot be told apart from it are shaded. CRPS is relative "
        "to the best in each case. Calibration error is the mean distance between nominal and "
        "observed coverage. Seconds are for one fit.",
        ranked,
    )
    yield _gaps(ranked, mean("coverage_90"))
    yield note(ASSUMPTIONS)


def _gaps(ranked: pd.DataFrame, coverage: pd.Series) -> Block:
    drawing, (left, right) = theme.panels(2, height=0.5 + 0.24 * len(ranked), sharey=True)
    for position, (label, row) in enumerate(ranked.iterrows()):
        style = theme.style(label)
        left.plot([row["lower"], row["upper"]], [position] * 2, color=style["color"])
        left.plot(row["gap"], position, **style)
        right.plot(100 * coverage[label], position, **style)
    left.set_yticks(range(len(ranked)), ranked.index)
    left.set(xlabel="NLL behind the best model (nats)", ylim=(len(ranked) - 0.5, -0.5))
    left.axvline(0, color=theme.GREY, linewidth=0.8)
    right.axvspan(90 - 100 * _TOLERANCE, 90 + 100 * _TOLERANCE, color="#eeeeee", zorder=0)
    right.axvline(90, color=theme.GREY, linewidth=0.8)
    right.set(xlabel="Test rows inside the 90 % interval (%)")
    return figure(
        drawing,
        "Accuracy and honesty. Left: paired differences with 95 % intervals; a line that reaches "
        "zero is a tie with the best. Right: intervals hold inside the grey band, and are too "
        "narrow to its left.",
    )

"""The answer: which model is best, how sure that is, and whether its intervals hold."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from aleator.evaluation.comparison import (
    difference,
    mean_score,
    one_of_each_family,
    paired,
    ranking,
    seed_spread,
)
from aleator.evaluation.intervals import Estimate, case_means
from aleator.evaluation.verdicts import Verdict, judge
from aleator.report.page import theme
from aleator.report.page.blocks import (
    Block,
    counted,
    figure,
    finding,
    listing,
    note,
    percent,
    sentence,
    with_interval,
)
from aleator.report.page.glossary import MODELS
from aleator.report.page.tables import ranked_table

# 90 % intervals hold if their coverage is in this range.
_HOLDS = (0.87, 0.93)
# Copied rows are worth a word if they move some model's NLL by this much.
_COPIES_MATTER = 0.01

ASSUMPTIONS = (
    "The 95 % intervals are for these data sets, under new samples of their rows. Variants of a "
    "data set are averaged seed by seed, the variance between seeds is raised for the rows that "
    "they share (Nadeau and Bengio 2003), and only different tables count as independent."
)


def answer(scores: pd.DataFrame, advised: str | None = None) -> Iterator[Block]:
    """Which model has the best test NLL, how sure its lead is, and whether its intervals hold.

    Three sentences and a figure, from `results.scores` or some of its rows. The first answer of a
    report opens its page. With `advised`, the label of a model that has been recommended already,
    the first sentence is left out and the intervals are that model's.
    """
    yield from _about_families(scores)
    scores = one_of_each_family(scores)
    if paired(scores, "nll").empty:
        yield sentence("No ranking yet.", "No case has been finished by all of the models.")
        return
    ranked = ranking(scores, "nll")
    best, cases = ranked.index[0], len(case_means(paired(scores, "nll")))
    over = f" over {cases:,} cases" if cases > 1 else ""
    score = f"a mean test NLL of {ranked['mean'].iloc[0]:.3f}{over}"
    if len(ranked) == 1:
        yield sentence(f"{best} is the only model here.", f"It has {score}.")
    else:
        if advised is None:
            yield _which(ranked)
        yield lead(ranked, f"It has {score}. ")
    yield intervals(scores, advised or best)
    if failed := list(ranked.index[ranked["failed"]]):
        text = f"Some fits of {listing(failed)} diverged or crashed. Each counts as the worst score"
        yield replace(note(f"{text} of its case."), answer="note")
    if len(ranked) > 1:
        yield picture(scores, ranked)
        yield from _copies(scores, best, rival(ranked))
    if "constant" in ranked.index:
        worse = list(ranked.index[ranked["mean"] > ranked.loc["constant", "mean"]])
        if worse:
            gap = with_interval(difference(scores, "nll", worse[-1], "constant"))
            yield finding(
                f"{listing(worse)} scored worse than a constant prediction.",
                f"{worse[-1]} is behind it by {gap}.",
            )


def _about_families(scores: pd.DataFrame) -> Iterator[Block]:
    varied = scores[scores.get("family", pd.Series("", scores.index)).fillna("") != ""]
    for name, rows in varied.groupby("family", sort=False) if len(varied) else ():
        how = "the one that is best on each split's validation rows"
        if rows["validation_nll"].isna().any():
            how = "their mean. To have one chosen on validation rows, use tune in place of vary"
        text = f"Test rows may not choose among the {rows['label'].nunique()} settings of {name}."
        yield replace(note(f"{text} It is ranked by {how}."), answer="note")


def _gap(ranked: pd.DataFrame, label: str) -> Estimate:
    return Estimate(*ranked.loc[label, ["gap", "lower", "upper"]])


def _unsettled(ranked: pd.DataFrame) -> list[str]:
    return [name for name in ranked.index[1:] if judge(_gap(ranked, name)) != Verdict.SUPPORTED]


def rival(ranked: pd.DataFrame) -> str:
    """The best model that is not shown to be behind the first, or else the second."""
    return str([*_unsettled(ranked), ranked.index[1]][0])


def recommendation(ranked: pd.DataFrame) -> str:
    """Advice needs a lead over every other model that is settled, and no fit failed."""
    best = ranked.index[0]
    if ranked.loc[best, "failed"]:
        return f"{best} scores best, but some of its fits failed."
    return f"{best} scores best." if _unsettled(ranked) else f"Use {best}."


def _which(ranked: pd.DataFrame) -> Block:
    best = ranked.index[0]
    about = f" It is {MODELS[best]}." if best in MODELS else ""
    if best == "constant":
        return sentence("No model scores better than a constant prediction.")
    return sentence(
        recommendation(ranked),
        f"Of {len(ranked)} models, it predicts unseen rows and their scatter best.{about}",
    )


def lead_headline(best: str, unsettled: list[str]) -> str:
    """Whether the lead is settled, given the models that are not shown to be behind."""
    if not unsettled:
        return f"The lead of {best} over every other model is settled."
    more = f" and {counted(len(unsettled) - 1, 'other')}" if unsettled[1:] else ""
    return f"The lead of {best} over {unsettled[0]}{more} is {Verdict.NOT_SETTLED}."


def lead(ranked: pd.DataFrame, before: str = "") -> Block:
    """A sentence on whether the first model of a `ranking` is shown to be ahead of all others."""
    other = rival(ranked)
    return sentence(
        lead_headline(ranked.index[0], _unsettled(ranked)),
        f"{before}{other} is behind by {with_interval(_gap(ranked, other))}. A gap of 0.1 is like "
        "error bars 10 % narrower.",
    )


def mean_coverage(scores: pd.DataFrame, label: str) -> Estimate:
    return mean_score(scores, "coverage_90", label)


def intervals(scores: pd.DataFrame, label: str) -> Block:
    """A sentence on whether the 90 % intervals of this model cover what they promise."""
    return coverage_verdict(mean_coverage(scores, label), label)


def coverage_verdict(share: Estimate, label: str) -> Block:
    fault = "too narrow" if share.mean < 0.9 else "too wide"
    if judge(share, *_HOLDS) == Verdict.SUPPORTED:
        verdict = "hold"
    elif _HOLDS[0] <= share.mean <= _HOLDS[1]:
        verdict = "look right, but that is not settled"
    elif judge(share, 0.9) == Verdict.NOT_SETTLED:
        verdict = f"may be {fault}, but that is not settled"
    else:
        verdict = f"are {fault}"
    covered = with_interval(share, lambda value: percent(min(max(value, 0), 1), 1))
    return sentence(
        f"The 90 % intervals of {label} {verdict}.",
        f"Of the test rows, they cover {covered}. To hold is to cover "
        f"{100 * _HOLDS[0]:.0f} to {percent(_HOLDS[1])}.",
    )


def _copies(scores: pd.DataFrame, best: str, other: str) -> Iterator[Block]:
    pair = scores[scores["label"].isin([best, other])]
    moved = (pair["nll"] - pair["nll_no_copies"]).groupby(pair["label"]).mean()
    if (moved.abs() > _COPIES_MATTER).any():
        gap = with_interval(difference(pair, "nll_no_copies", other, best))
        text = "Some test rows are copies of training rows, which rewards memorising. Without them"
        yield replace(note(f"{text}, {other} is behind {best} by {gap}."), answer="note")


def picture(scores: pd.DataFrame, ranked: pd.DataFrame) -> Block:
    """A figure of how far each model of a `ranking` by NLL is behind the best."""
    coverage = case_means(paired(scores, "coverage_90")).mean()
    drawing = gaps(ranked, coverage, "NLL behind the best (nats)")
    caption = (
        "How far each model is behind the best. NLL, the negative log likelihood of test rows, "
        "punishes both errors and wrong error bars. Lines are paired 95 % intervals; where one "
        "reaches zero, the gap is not settled."
    )
    return replace(figure(drawing, caption), answer="picture")


def gaps(ranked: pd.DataFrame, coverage: pd.Series, label: str, zero: float = 0) -> Figure:
    """A plot of each model's gap to the best and its coverage, narrow enough for a phone."""
    drawing, (ax,) = theme.panels(1, height=0.5 + 0.2 * len(ranked))
    for position, (_, row) in enumerate(ranked.iterrows()):
        colour = theme.INK if position else theme.PALETTE[0]
        ax.plot([row["lower"], row["upper"]], [position] * 2, color=colour, linewidth=1)
        ax.plot(row["gap"], position, "o", color=colour, markersize=4.5)
    ax.axvline(zero, color=theme.PALETTE[0], linewidth=0.8)
    ax.set_yticks(range(len(ranked)), [str(name)[-28:] for name in ranked.index])
    ax.get_yticklabels()[0].set_fontweight("bold")
    ax.set(xlabel=label, ylim=(len(ranked) - 0.5, -0.5))
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(ranked)), [percent(share) for share in coverage[ranked.index]])
    right.tick_params(length=0)
    title = "Test rows inside its 90 % interval"
    ax.annotate(title, (1, 1), (30, 4), "axes fraction", "offset points", ha="right")
    return drawing


def leaderboard(scores: pd.DataFrame) -> Iterator[Block]:
    """A table of the models by mean test NLL, with paired gaps, CRPS, R², coverage and time.

    It uses the cases and seeds that all models have, and is left out if there are none.
    """
    scores = one_of_each_family(scores)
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
        "best is bold, and models whose gap to it is not settled are shaded. CRPS, a mean error of "
        "the whole distribution, is relative to the best in each case. Calibration error is the "
        "mean distance between nominal and observed coverage. Seconds are for one fit.",
        ranked,
        seed_spread(paired(scores, "nll")),
    )
    yield note(ASSUMPTIONS)

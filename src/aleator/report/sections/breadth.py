"""Scores over many tables, whose units differ: ratios of CRPS, with tables as the evidence."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from aleator.core.errors import InputError
from aleator.evaluation.comparison import one_of_each_family, paired
from aleator.evaluation.intervals import MIN_SEEDS, Estimate
from aleator.evaluation.verdicts import Verdict, judge
from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted, figure, note, percent, sentence
from aleator.report.page.tables import table
from aleator.report.sections import answer

_FAR_TOO_NARROW = 0.7
_INTERVALS = (
    "Ratios are geometric means over tables. Their 95 % intervals are for further tables like "
    "these, and are not corrected for the number of models."
)


def by_table(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row for each table and a column for each label, on the splits that all labels have.

    A table that is there under several names has the first.
    """
    wide = paired(scores, metric)
    names = wide.index.to_frame(index=False).groupby("table")["dataset"].transform("first")
    return wide.groupby(pd.Index(names), sort=False).mean()


def ratios(crps: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each column over the reference: the geometric mean with its interval, and the median."""
    logs = np.log(crps.div(crps[reference], axis=0))
    half = stats.t.ppf(0.975, logs.count() - 1) * logs.sem().where(logs.count() >= MIN_SEEDS)
    mean = logs.mean()
    frame = pd.DataFrame({"ratio": mean, "lower": mean - half, "upper": mean + half})
    return np.exp(frame.assign(median=logs.median())).assign(tables=logs.count())


def ranking(scores: pd.DataFrame) -> Iterator[Block]:
    scores = one_of_each_family(scores)
    crps = by_table(scores, "crps")
    if crps.shape[1] < 2 or crps.empty:
        yield sentence("No ranking yet.", "It needs two models that have finished a table.")
        return
    best = str(np.log(crps).mean().idxmin())
    found = ratios(crps, best).sort_values("ratio")
    yield from _answer(scores, found)
    seconds = np.exp(np.log(by_table(scores, "seconds")).mean())
    more = {"90 % coverage": by_table(scores, "coverage_90").mean(), "Seconds": seconds}
    yield table(
        _named(found).assign(**more).reset_index(names="Model"),
        f"CRPS over that of {best}. Lower is better. Ratios and fitting times are geometric means.",
    )
    yield _against_time(found.drop("constant", errors="ignore"), seconds, best)
    yield table(
        crps.reset_index(names="Table"),
        "CRPS on each table, in its target's units. The lowest is bold.",
        crps.eq(crps.min(axis=1), axis=0).reset_index(drop=True),
        folded=True,
    )
    yield note(_INTERVALS)


def _answer(scores: pd.DataFrame, found: pd.DataFrame) -> Iterator[Block]:
    best, tables = str(found.index[0]), counted(found["tables"].iloc[0], "table")
    effects = {name: Estimate(*row.iloc[:3]) for name, row in found.iloc[1:].iterrows()}
    unsettled = [name for name, ratio in effects.items() if judge(ratio, 1) != Verdict.SUPPORTED]
    other = [*unsettled, *effects][0]
    ratio = effects[other]
    ends = f"{ratio.lower:.3f} to {ratio.upper:.3f}"
    interval = "" if np.isnan(ratio.lower) else f" (95 % interval {ends})"
    yield sentence(
        f"{best} has the lowest mean CRPS over {tables}.",
        "CRPS is the mean error of the whole predicted distribution.",
    )
    yield sentence(
        answer.lead_headline(best, unsettled),
        f"That of {other} is {ratio.mean:.3f} times as high{interval}.",
    )
    yield answer.coverage_verdict(_coverage(scores, best), best)
    drawing = answer.gaps(
        found.rename(columns={"ratio": "gap"}),
        by_table(scores, "coverage_90").mean(),
        f"CRPS over that of {best}",
        zero=1,
    )
    caption = "How far each model is behind the best. Lines are 95 % intervals over tables."
    yield replace(figure(drawing, caption), answer="picture")


def _coverage(scores: pd.DataFrame, label: str) -> Estimate:
    """Where seeds give no interval, as on one split of each table, the tables give it."""
    share, shares = answer.mean_coverage(scores, label), by_table(scores, "coverage_90")[label]
    if not np.isnan(share.lower) or len(shares) < MIN_SEEDS:
        return share
    half = stats.t.ppf(0.975, len(shares) - 1) * shares.sem()
    return Estimate(shares.mean(), shares.mean() - half, shares.mean() + half)


def coverage(scores: pd.DataFrame) -> Iterator[Block]:
    shares = by_table(scores, "coverage_90")
    if shares.empty:
        return
    summary = {
        "Mean": shares.mean(),
        "Lowest": shares.min(),
        f"Tables under {percent(_FAR_TOO_NARROW)}": (shares < _FAR_TOO_NARROW).sum(),
    }
    yield table(
        pd.DataFrame(summary).sort_values("Mean", ascending=False).reset_index(names="Model"),
        f"Coverage of 90 % intervals over {counted(len(shares), 'table')}.",
    )
    yield table(
        shares.reset_index(names="Table"), "Coverage of 90 % intervals on each table.", folded=True
    )


def _against_time(found: pd.DataFrame, seconds: pd.Series, best: str) -> Block:
    drawing, (ax,) = theme.panels(1, height=3.8, width=theme.WIDTH)
    for label, row in found.iterrows():
        style = theme.style(label)
        ax.plot([seconds[label]] * 2, row[["lower", "upper"]], color=style["color"], linewidth=0.8)
        ax.plot(seconds[label], row["ratio"], linestyle="", markersize=7, **style)
    theme.log_axis(ax, "x")
    ax.set(xlabel="Time for one fit (s)", ylabel=f"CRPS over that of {best}")
    theme.legend(drawing, [ax])
    return figure(
        drawing, "CRPS against fitting time. Lower left is better; lines are 95 % intervals."
    )


def beside_published(scores: pd.DataFrame, path: Path | None) -> Iterator[Block]:
    """The file has the columns dataset, model, crps and perhaps fold; or one for each model."""
    if path is None:
        return
    theirs = pd.read_csv(path)
    theirs = theirs.rename(columns={theirs.columns[0]: "dataset"}).astype({"dataset": str})
    if "model" not in theirs:
        theirs = theirs.melt("dataset", var_name="model", value_name="crps")
    if "crps" not in theirs or not pd.api.types.is_numeric_dtype(theirs["crps"]):
        raise InputError(f"{path} needs the columns dataset, model and crps, separated by commas.")
    if "fold" in theirs:
        theirs = theirs[theirs["fold"].isin(scores["seed"])]
    ours = by_table(scores, "crps")
    published = theirs.pivot_table("crps", "dataset", "model").add_suffix(" (published)")
    both = ours.join(published, how="inner")
    if both.empty:
        yield note(f"{path.name} has none of this study's tables.")
        return
    best = str(np.log(both[ours.columns]).mean().idxmin())
    found = ratios(both[[best, *published]], best).drop(best).dropna(subset="ratio")
    yield table(
        _named(found.sort_values("ratio"))
        .assign(Tables=found["tables"])
        .reset_index(names="Model"),
        f"Published CRPS over that of {best}, from {path.name}. Above 1, {best} is ahead. Only "
        "scores on the same splits compare closely.",
    )


def _named(found: pd.DataFrame) -> pd.DataFrame:
    names = {"ratio": "Ratio", "lower": "95 % from", "upper": "95 % to", "median": "Median"}
    return found[list(names)].rename(columns=names)

"""Calibration, learning curves, cost and ranks of the models in a table of scores."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aleator.evaluation.comparison import paired
from aleator.evaluation.intervals import case_means
from aleator.evaluation.ranks import Ranks, mean_ranks
from aleator.evaluation.scores import LEVELS
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, finding


def calibration(scores: pd.DataFrame) -> Block:
    """A figure of observed less nominal coverage at each level, with a panel for each model."""
    columns = [f"coverage_{level}" for level in LEVELS]
    groups = scores.groupby("label", sort=False)
    drawing, axes = theme.panels(len(groups), 6, height=1.7, sharex=True, sharey=True)
    for ax in axes[-6:]:
        ax.tick_params(labelbottom=True)
    for ax, (label, rows) in zip(axes, groups, strict=True):
        excess = 100 * rows.groupby("dataset")[columns].mean() - np.array(LEVELS)
        ax.axhline(0, color=theme.INK, linewidth=0.8)
        ax.plot(LEVELS, excess.T, color=theme.style(label)["color"], alpha=0.35, linewidth=0.8)
        ax.plot(LEVELS, excess.mean(), markersize=3, **theme.style(label))
        ax.set(title=label, xticks=(10, 50, 90))
    drawing.supxlabel("Nominal level of the central interval (%)", fontsize="medium")
    drawing.supylabel("Observed less\nnominal (points)", fontsize="medium")
    return figure(
        drawing,
        "Calibration. A model on the black line covers as many test rows as it promises; below it, "
        "its intervals are too narrow."
        + (" Thin lines are data sets, and the marked line their mean." if len(excess) > 1 else ""),
    )


def learning_curves(scores: pd.DataFrame) -> Iterator[Block]:
    """A figure of test NLL against sample size, for the data sets that have several sizes."""
    groups = [
        (name, rows)
        for name, rows in scores[scores["label"] != "constant"].groupby("dataset", sort=False)
        if rows["n_samples"].nunique() > 1
    ]
    if not groups:
        return
    drawing, axes = theme.panels(len(groups), 2 if len(groups) == 4 else 3, height=3)
    for ax, (name, rows) in zip(axes, groups, strict=True):
        means = rows.pivot_table("nll", "n_samples", "label", sort=False).sort_index()
        sizes = means.index.to_numpy(dtype=float)
        for label in means.columns[means.count() > 1]:
            ax.plot(sizes, means[label], markersize=4, linewidth=1, **theme.style(label))
        theme.log_axis(ax, "x", sizes)
        ax.set(title=name, xlabel="Rows", ylabel="Test NLL (nats)")
    theme.legend(drawing, axes)
    yield figure(
        drawing,
        "Learning curves. Means over variants and seeds. A line that still falls at its right end "
        "would gain from more data.",
    )


def cost(scores: pd.DataFrame) -> Iterator[Block]:
    """A figure of mean test NLL against fitting time, if two models other than constant ran."""
    scores = scores[scores["label"] != "constant"]
    if scores["label"].nunique() < 2 or paired(scores, "nll").empty:
        return
    nll, seconds = (case_means(paired(scores, metric)).mean() for metric in ("nll", "seconds"))
    drawing, (ax,) = theme.panels(1, height=3.4)
    for label in nll.index:
        ax.plot(seconds[label], nll[label], linestyle="", markersize=7, **theme.style(label))
    theme.log_axis(ax, "x")
    ax.set(xlabel="Time for one fit (s)", ylabel="Mean test NLL (nats)")
    theme.legend(drawing, [ax])
    yield figure(
        drawing,
        "Score against training time. Lower left is better. Networks that train in one stack "
        "share its time equally.",
    )


def ranks(scores: pd.DataFrame) -> Iterator[Block]:
    """Mean ranks by NLL, with Friedman's test and a diagram. Needs 2 data sets and 3 models."""
    result = mean_ranks(scores, "nll")
    if result is None:
        return
    mean, reach = result.mean, result.mean.iloc[0] + result.critical_difference
    behind = int((mean > reach).sum()) if result.p_value < 0.05 else 0
    yield finding(
        f"{mean.index[0]} has the best mean rank, {mean.iloc[0]:.1f} of {len(mean)}.",
        f"Over {result.datasets} data sets, Friedman's test of equal ranks gives p = "
        f"{result.p_value:.2g}. Nemenyi's test needs a gap of {result.critical_difference:.1f} "
        f"ranks, and puts {behind} of the models behind it. Unlike the intervals above, these "
        "tests speak of new data sets like these.",
        lead=False,
    )
    yield figure(
        _critical_difference(result),
        "Critical difference diagram (Demšar 2006). Each data set ranks the models once by test "
        "NLL. A bar joins models that Nemenyi's test does not tell apart.",
    )


def _critical_difference(ranks: Ranks) -> Figure:
    """Demšar's diagram. The better half is named on the left; heights are in lines of text."""
    count, cliques = len(ranks.mean), ranks.cliques()
    half, top = ceil(count / 2), 1 + 0.4 * len(cliques)
    drawing, (ax,) = theme.panels(1, height=0.5 + 0.2 * (top + half), width=7)
    for index, (name, rank) in enumerate(ranks.mean.items()):
        left = index < half
        line, end = top + (index if left else count - 1 - index), 1 if left else count
        ax.plot([rank, rank, end], [0, line, line], color=theme.GREY, linewidth=0.8, clip_on=False)
        ax.annotate(
            f"{name} ({rank:.1f})",
            (end, line),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
        )
    for index, ends in enumerate(cliques):
        ax.plot(ends, [0.5 + 0.4 * index] * 2, color=theme.INK, linewidth=2.5, clip_on=False)
    ax.set(xlim=(1, count), ylim=(top + half - 0.5, 0), yticks=[])
    ax.set_xticks(range(1, count + 1, ceil(count / 20)))
    ax.set_title(f"Mean rank. The critical difference is {ranks.critical_difference:.1f}")
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.grid(False)
    return drawing

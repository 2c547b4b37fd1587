"""Scores case by case, with the published ones beside them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import CASE, ranking
from aleator.report import theme
from aleator.report.blocks import Block, figure, table
from aleator.report.published import published

HEADINGS = {"dataset": "Data set", "omitted": "Omitted inputs", "n_samples": "Rows"}
_AXES = list(HEADINGS)


def case_table(scores: pd.DataFrame, metric: str, folded: bool = False) -> Block:
    means = scores.pivot_table(metric, _AXES, "label", sort=False)
    best = means.eq(means.min(axis=1), axis=0)
    tied = pd.DataFrame(False, means.index, means.columns)
    for case, rows in scores.groupby(CASE):
        ranked = ranking(rows, metric).dropna()
        tied.loc[case[: len(_AXES)], ranked.index[ranked["tied"]]] = True
    return table(
        means.reset_index().rename(columns=HEADINGS),
        f"Test {theme.METRICS[metric]} in each case. Means over seeds, in the target's units; "
        "lower is better. The best is bold, and those that a paired 95 % interval cannot tell "
        "apart from it are shaded. Omitted inputs count from 0.",
        best.reset_index(drop=True),
        tied.reset_index(drop=True),
        folded,
    )


def beside_published(scores: pd.DataFrame, datasets: tuple[str, ...]) -> Iterator[Block]:
    """NLL here and in the HVBLL paper, on the data sets whose scores are comparable."""
    theirs = published("hvbll_scores").query("metric == 'nll' and dataset in @datasets")
    ours = scores.groupby([*_AXES, "label"], sort=False)["nll"].agg(["mean", "std"]).reset_index()
    both = ours.merge(
        theirs.rename(columns={"model": "label"}), on=[*_AXES, "label"], suffixes=("", "_published")
    )
    if both.empty:
        return
    summary = both.groupby("label", sort=False).agg(
        **{
            "Cases": ("mean", "size"),
            "Ours": ("mean", "mean"),
            "Published": ("mean_published", "mean"),
        }
    )
    yield table(
        summary.reset_index(names="Model"),
        "Our mean test NLL beside the HVBLL paper's, over the cases that both have. The splits "
        "differ, so small differences mean nothing.",
    )
    yield _scatter(both)
    columns = {"label": "Model", "mean": "Ours", "std": "Our s.d."}
    columns |= {"mean_published": "Published", "sd": "Published s.d.", "table": "Paper's table"}
    yield table(
        both[[*_AXES, *columns]].rename(columns=HEADINGS | columns),
        "Test NLL beside the published one, case by case. Mean and standard deviation over seeds.",
        folded=True,
    )


def _scatter(both: pd.DataFrame) -> Block:
    drawing, (ax,) = theme.panels(1, height=3.4)
    for label, rows in both.groupby("label", sort=False):
        ax.plot(rows["mean_published"], rows["mean"], linestyle="", alpha=0.8, **theme.style(label))
    ends = np.array([both["mean"].min() * 0.95, both["mean"].max() * 1.05])
    ax.plot(ends, ends, color=theme.GREY, linewidth=0.8)
    ax.set(xlabel="Published test NLL (nats)", ylabel="Our test NLL (nats)")
    if ends[0] > 0:
        theme.log_axis(ax, "x")
        theme.log_axis(ax, "y")
    theme.legend(drawing, [ax])
    return figure(
        drawing,
        "Each point is one model on one case. Below the line, our model scores better than the "
        "paper's version of it.",
    )

"""Scores case by case, with the published ones beside them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import paired, ranking, seed_spread, smallest_size
from aleator.evaluation.intervals import CASE, case_means
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, listing
from aleator.report.page.tables import CASE_AXES, HEADINGS, ranked_table, table
from aleator.report.published import UCI, published


def case_table(scores: pd.DataFrame, metric: str, folded: bool = False) -> Block:
    """A table of one score, with a row for each case and a column for each model.

    `metric` is "nll", "crps", "mae", "mse" or "median_ae"; the lowest in a row is bold. A `folded`
    table opens on a click.
    """
    means = scores.pivot_table(metric, CASE_AXES, "label", sort=False)
    spread = scores.pivot_table(metric, CASE_AXES, "label", "std", sort=False)
    best = means.eq(means.min(axis=1), axis=0)
    tied = pd.DataFrame(False, means.index, means.columns)
    for case, rows in scores.groupby(CASE):
        tied.loc[case[: len(CASE_AXES)], _tied(rows, metric)] = True
    return table(
        means.reset_index().rename(columns=HEADINGS),
        f"Test {theme.METRICS[metric]} in each case. Means over seeds, in the target's units; "
        "lower is better. The best is bold, and those whose gap to it a paired 95 % interval "
        "does not settle are shaded. Omitted inputs count from 0.",
        best.reset_index(drop=True),
        tied.reset_index(drop=True),
        folded,
        spread.reindex_like(means).reset_index(drop=True),
    )


def _tied(scores: pd.DataFrame, metric: str) -> pd.Index:
    """The labels whose gap to the best is not settled."""
    ranked = ranking(scores, metric).dropna()
    return ranked.index[ranked["tied"]]


def smallest(scores: pd.DataFrame) -> Iterator[Block]:
    """A table of mean test NLL at each data set's smallest size, if there are larger ones."""
    small = smallest_size(scores)
    wide = paired(small, "nll")
    if len(small) == len(scores) or wide.empty:
        return
    ranked = ranking(small, "nll")
    columns = {"NLL": ranked["mean"], "90 % coverage": paired(small, "coverage_90").mean()}
    yield ranked_table(
        pd.DataFrame({"Model": ranked.index.to_series()} | columns, ranked.index),
        f"Mean test NLL at each data set's smallest size, over {len(case_means(wide))} cases. The "
        "best is bold, and models whose gap to it is not settled are shaded.",
        ranked,
        seed_spread(wide),
    )


def beside_published(scores: pd.DataFrame) -> Iterator[Block]:
    """Tables and a figure of test NLL here and in the HVBLL paper, on the UCI cases of both."""
    theirs = published("hvbll_scores").query("metric == 'nll'")
    theirs = theirs[theirs["dataset"].isin(UCI)]
    ours = (
        scores.groupby([*CASE_AXES, "label"], sort=False)["nll"].agg(["mean", "std"]).reset_index()
    )
    both = ours.merge(
        theirs.rename(columns={"model": "label"}),
        on=[*CASE_AXES, "label"],
        suffixes=("", "_published"),
    )
    if both.empty:
        return
    summary = both.groupby("label", sort=False).agg(
        Cases=("mean", "size"), Ours=("mean", "mean"), Published=("mean_published", "mean")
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
        both[[*CASE_AXES, *columns]].rename(columns=HEADINGS | columns),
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


def by_size(scores: pd.DataFrame, paper_dataset: str | None) -> Iterator[Block]:
    """Tables of NLL, MAE and CRPS by sample size, as Tables 14 to 19 of the HVBLL paper.

    `paper_dataset` is "era5" or "laminate". The paper's scale is unknown, so only ranks are
    compared. With None, the paper has nothing like these scores and is left out.
    """
    for metric in ("nll", "mae", "crps"):
        means = scores.pivot_table(metric, "label", "n_samples", sort=False).sort_index(axis=1)
        spread = scores.pivot_table(metric, "label", "n_samples", "std", sort=False)
        tied = pd.DataFrame(False, means.index, means.columns)
        for size, rows in scores.groupby("n_samples"):
            tied.loc[_tied(rows, metric), size] = True
        names = {size: f"{size:,} rows" for size in means}
        frame = means.rename(columns=names)
        caption = (
            f"Test {theme.METRICS[metric]} by size on {listing(list(scores['dataset'].unique()))}. "
            "Means over seeds; the best is bold, and unsettled gaps are shaded."
        )
        theirs = published("hvbll_scores").query("dataset == @paper_dataset and metric == @metric")
        if len(theirs):
            ranks = theirs.pivot_table("mean", "model", "n_samples").rank().mean(axis=1)
            frame["Rank here"] = means[means.index.isin(ranks.index)].rank().mean(axis=1)
            frame["Rank in the paper"] = ranks
            caption += (
                f" The HVBLL paper's Table {theirs['table'].iloc[0]} does not state its scale, so "
                "only ranks among its models are compared, averaged over sizes."
            )
        frame.insert(0, "Model", frame.index)
        yield table(
            frame,
            caption,
            means.eq(means.min()).rename(columns=names),
            tied.rename(columns=names),
            folded=metric != "nll",
            spread=spread.rename(columns=names),
        )

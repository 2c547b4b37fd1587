"""The default model against the published scores, and on rows that copy none."""

from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.comparison import paired
from aleator.evaluation.intervals import case_means
from aleator.report.page.blocks import Block, counted, finding
from aleator.report.page.tables import CASE_AXES, table
from aleator.report.published import UCI, published


def findings(scores: pd.DataFrame) -> Iterator[Block]:
    theirs = published("hvbll_scores").query("metric == 'nll' and model == 'hvbll'")
    ours = scores[(scores["label"] == "auto") & scores["dataset"].isin(UCI)]
    both = ours.groupby(CASE_AXES, as_index=False)["nll"].mean().merge(theirs, on=CASE_AXES)
    if not both.empty:
        wins = (both["nll"] < both["mean"]).sum()
        yield finding(
            f"auto has a lower NLL than the published HVBLL in {wins} "
            f"of {counted(len(both), 'UCI case')}.",
            f"The means are {both['nll'].mean():.3f} and {both['mean'].mean():.3f}, on different "
            "splits.",
            lead=False,
        )


def largest_sizes(scores: pd.DataFrame) -> Iterator[Block]:
    """Large samples of a table share copies of rows, which rewards models that memorise."""
    largest = scores["n_samples"] == scores.groupby("dataset")["n_samples"].transform("max")
    wide = paired(scores[largest], "nll_no_copies")
    if wide.empty:
        return
    cases = case_means(wide)
    means = cases.groupby("dataset", sort=False).mean().T.assign(**{"All cases": cases.mean()})
    means = means.sort_values("All cases").reset_index(names="Model")
    values = means.drop(columns="Model")
    yield table(
        means,
        "NLL at each data set's largest size, on test rows that have no copy among the training "
        "rows. Means over variants and seeds; the lowest in each column is bold.",
        best=values.eq(values.min()),
    )

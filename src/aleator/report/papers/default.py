"""The default model against a Gaussian process, the published scores and the best of the rest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import advantage, case_means, difference, paired
from aleator.report.page.blocks import Block, counted, finding
from aleator.report.page.tables import table
from aleator.report.published import UCI, published


def _against_gp(pair: pd.DataFrame, metric: str, rows: str = "") -> Block:
    gap = difference(pair, metric, "gp_matern", "auto")
    lead = advantage(pair, metric, "auto", "gp_matern")
    relation = "beats" if gap.lower > 0 else "loses to" if gap.upper < 0 else "ties with"
    known = gap.lower < gap.upper  # not with one seed
    interval = f" (95 % interval {gap.lower:.3f} to {gap.upper:.3f})" if known else ""
    return finding(
        f"auto {relation} the Gaussian process{rows}.",
        f"Its gain in NLL is {gap.mean:.3f}{interval}, and it is ahead in "
        f"{round(lead.win_rate * lead.cases)} of {counted(lead.cases, 'case')}.",
    )


def findings(scores: pd.DataFrame) -> Iterator[Block]:
    pair = scores[scores["label"].isin(["auto", "gp_matern"])]
    if paired(pair, "nll").shape[1] == 2:
        yield _against_gp(pair, "nll")
        new = pair.dropna(subset="nll_no_copies")
        if not np.allclose(new["nll"], new["nll_no_copies"]):
            yield _against_gp(pair, "nll_no_copies", " on test rows that copy no training row")
    axes = ["dataset", "omitted", "n_samples"]
    theirs = published("hvbll_scores").query("metric == 'nll' and model == 'hvbll'")
    ours = scores[(scores["label"] == "auto") & scores["dataset"].isin(UCI)]
    both = ours.groupby(axes, as_index=False)["nll"].mean().merge(theirs, on=axes)
    if not both.empty:
        wins = (both["nll"] < both["mean"]).sum()
        yield finding(
            f"auto has a lower NLL than the published HVBLL in {wins} "
            f"of {counted(len(both), 'UCI case')}.",
            f"The means are {both['nll'].mean():.3f} and {both['mean'].mean():.3f}, on different "
            "splits.",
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

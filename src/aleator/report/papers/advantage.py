"""HVBLL's advantage over the other models: Tables 1 and 2 of its paper, and its fourth claim."""

from collections.abc import Iterator

import pandas as pd

from aleator.evaluation.comparison import advantage, difference, paired, smallest_size
from aleator.report.page import theme
from aleator.report.page.blocks import Block, listing
from aleator.report.page.tables import table
from aleator.report.papers.claims import verdict
from aleator.report.published import published

_CLAIM = "HVBLL paper, claim 4 (HVBLL beats VBLL and six baselines on real data)"


def _rivals(scores: pd.DataFrame) -> list[str]:
    """The labels that share a finished cell with hvbll."""
    return [
        label
        for label in scores["label"].unique()
        if label != "hvbll"
        and paired(scores[scores["label"].isin(["hvbll", label])], "nll").shape[1] == 2
    ]


def claim(scores: pd.DataFrame) -> Block:
    baselines = set(published("hvbll_advantage")["model"])
    gaps = {r: difference(scores, "nll", r, "hvbll") for r in _rivals(scores) if r in baselines}
    groups = {
        "better than": [name for name, gap in gaps.items() if gap.lower > 0],
        "not distinguishable from": [name for name, gap in gaps.items() if not gap.excludes_zero],
        "worse than": [name for name, gap in gaps.items() if gap.upper < 0],
    }
    parts = [f"{relation} {listing(names)}" for relation, names in groups.items() if names]
    evidence = f"By test NLL and paired 95 % intervals, it is {'; '.join(parts)}." if parts else ""
    return verdict(_CLAIM, [gap.lower > 0 for gap in gaps.values()], evidence)


def tables(scores: pd.DataFrame) -> Iterator[Block]:
    small = smallest_size(scores)
    yield from _table(small, "small", "each data set's smallest size (Table 1 of the paper)")
    if len(small) < len(scores):
        yield from _table(scores, "all", "all sizes (Table 2 of the paper)")


def _table(scores: pd.DataFrame, sizes: str, title: str) -> Iterator[Block]:
    theirs = published("hvbll_advantage").query("sizes == @sizes").set_index("model")
    records = []
    for rival in _rivals(scores):
        gap = difference(scores, "nll", rival, "hvbll")
        record: dict[str, object] = {"Against": rival}
        for metric in ("nll", "mae", "crps"):
            name, ours = theme.METRICS[metric], advantage(scores, metric, "hvbll", rival)
            record[f"{name} gain"] = ours.improvement
            if metric == "nll":
                record |= {"95 % from": gap.lower, "95 % to": gap.upper}
            record[f"{name} wins"] = ours.win_rate
        record["Cases"] = ours.cases
        record["Paper's NLL gain"] = theirs["nll_improvement"].get(rival)
        record["Paper's NLL wins"] = theirs["nll_wins"].get(rival)
        records.append(record)
    if not records:
        return
    frame = pd.DataFrame(records)
    overall = frame[frame["Against"].isin(theirs.index)].filter(regex=" (gain|wins)$").mean()
    if overall.notna().any():
        frame = pd.DataFrame([*records, {"Against": "mean of the paper's baselines", **overall}])
    yield table(
        frame.astype({"Cases": "Int64"}),
        f"HVBLL's advantage at {title}. A positive gain favours HVBLL: for NLL it is a difference "
        "in nats, and for MAE and CRPS a share of the other model's score. Wins is the share of "
        "cases in which HVBLL's mean is lower.",
    )

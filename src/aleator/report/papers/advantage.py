"""HVBLL's advantage over the other models: Tables 1 and 2 of its paper, and its fourth claim."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import (
    advantage,
    difference,
    paired,
    smallest_size,
)
from aleator.evaluation.verdicts import judge
from aleator.report.page import theme
from aleator.report.page.blocks import Block, counted
from aleator.report.page.tables import table
from aleator.report.papers.claims import NLL_MARGIN, Claim, beats
from aleator.report.published import published
from aleator.report.results import StudyResults

BASELINES = ("ldbll", "mc_dropout", "pnn", "swag", "dvi", "mdn")


def _rivals(scores: pd.DataFrame) -> list[str]:
    """The labels that share a finished cell with hvbll."""
    return [
        label
        for label in scores["label"].unique()
        if label != "hvbll"
        and paired(scores[scores["label"].isin(["hvbll", label])], "nll").shape[1] == 2
    ]


def claims(results: StudyResults) -> Iterator[Block]:
    """Each says how hvbll was trained, since the verdict depends on it."""
    scores, training = results.scores, ""
    for key in scores.loc[scores["label"] == "hvbll", "key"][:1]:
        settings = results.cell(key).method.settings
        layers = counted(len(settings["hidden"]), "hidden layer")
        training = f" with {layers} and up to {settings['epochs']:,} epochs"
    for size, rows in _by_size(scores):
        yield claim(rows, training, size)
        yield baselines_claim(rows, training, size)


def _by_size(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The paper's claim is about small samples, which larger ones must not drown."""
    sizes = scores.groupby("dataset")["n_samples"]
    ends = [scores["n_samples"] == sizes.transform(end) for end in ("min", "max")]
    names = np.select(ends, ["smallest", "largest"], "middle")
    for name in ("smallest", "middle", "largest"):
        if (names == name).any():
            yield "" if ends[0].all() else f" at the {name} sizes", scores[names == name]


def claim(scores: pd.DataFrame, training: str = "", size: str = "") -> Block:
    return _beats(scores, ("vbll",), f"VBLL on real data{size}", training)


def baselines_claim(scores: pd.DataFrame, training: str = "", size: str = "") -> Block:
    return _beats(scores, BASELINES, f"each of six baselines on real data{size}", training)


def _beats(scores: pd.DataFrame, labels: tuple[str, ...], name: str, training: str) -> Block:
    statement, gain = f"HVBLL beats {name}", f"Its gain in NLL{training}"
    stated = Claim(statement, gain, paper="HVBLL", section="§4.4", within=NLL_MARGIN)
    return beats(stated, scores, "nll", "hvbll", labels)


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
                record["HVBLL is better"] = judge(gap, within=NLL_MARGIN).value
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

"""A claim, and the wording of its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import contrast, difference, effect, paired
from aleator.evaluation.intervals import MIN_SEEDS, Estimate
from aleator.evaluation.verdicts import Verdict, judge, seeds_to_settle
from aleator.report.page.blocks import Block, counted, finding, listing, rounded, with_interval
from aleator.report.page.glossary import PAPERS
from aleator.report.published import paper_name

# No material difference: in nats of NLL, and as a factor in an error.
NLL_MARGIN, ERROR_MARGIN = (-0.05, 0.05), (1 / 1.1, 1.1)
_MAX_TABLES = 8


class Claim(NamedTuple):
    """A statement to test, which holds if its `effect` lies between `above` and `below`.

    The claims that name a `paper` make up the table at the report's top. An effect that lies
    `within` those ends is no material difference.
    """

    statement: str
    effect: str
    above: float = 0
    below: float = inf
    paper: str = ""
    section: str = ""
    within: tuple[float, float] | None = None

    def judge(self, found: Estimate) -> Verdict:
        return judge(found, self.above, self.below, self.within)

    def range(self) -> str:
        ends = {"above": self.above, "below": self.below}
        return " and ".join(f"{side} {end:g}" for side, end in ends.items() if abs(end) < inf)


def factor(rows: pd.DataFrame, metric: str) -> Estimate | None:
    """The geometric mean of ratios, from their logarithms.

    Two forms of one table are not independent, so they count as one data set. It keeps their own
    names, which say if it is a stand-in.
    """
    tables = rows["dataset"].map(lambda name: paper_name(name).removesuffix("_adjusted"))
    contents = rows.get("table", tables).groupby(tables).transform("first")
    names = rows["dataset"].groupby(tables).transform(lambda each: " and ".join(each.unique()))
    mean = effect(rows.assign(dataset=names, table=contents), metric)
    return mean and mean.through(np.exp)


def mse_ratio(rows: pd.DataFrame, others: pd.DataFrame, axis: str) -> Estimate | None:
    """The `factor` between two sets of rows that differ in one axis, and hold log MSEs."""
    return factor(contrast(rows, others, "mse", axis), "mse")


def verdict(claim: Claim, found: Estimate | None, detail: str = "", needs: str = "") -> Block:
    """The verdict on the effect that was `found`, or what the claim `needs` if there is none."""
    outcome, evidence = Verdict.NOT_SETTLED, f"It needs {needs}."
    if found is not None:
        outcome = claim.judge(found)
        evidence = f"{claim.effect}: {with_interval(found)}. The claim needs it {claim.range()}."
        if outcome == Verdict.IMMATERIAL and claim.within:
            evidence += " Anything from {:.3g} to {:.3g} is no material difference.".format(
                *claim.within
            )
        if found.by_table:
            evidence += f" {_by_table(found)}"
        if outcome == Verdict.NOT_SETTLED:
            evidence += f" {_prospect(claim, found)}"
    where = ", ".join(filter(None, [f"{claim.paper} paper", claim.section]))
    source = f" ({where})" if claim.paper in PAPERS else ""
    headline = f"{claim.statement}{source}: {outcome}."
    text = evidence if found is None else f"{evidence} {detail}".strip()
    block = finding(headline, text, lead=not claim.paper)
    if not claim.paper:
        return block
    row = {"Paper": claim.paper, "Section": claim.section, "Claim": claim.statement}
    return replace(block, claim=row | {"Verdict": outcome.value, "Evidence": evidence})


def _by_table(found: Estimate) -> str:
    """Of many tables, the lowest and the highest."""
    ordered = sorted(found.by_table.items(), key=lambda each: each[1])
    named = [f"{name} {rounded(value)}" for name, value in ordered]
    if len(named) > _MAX_TABLES:
        named[_MAX_TABLES // 2 : -_MAX_TABLES // 2] = [f"{len(named) - _MAX_TABLES} in between"]
    return f"By table: {', '.join(named)}."


def _prospect(claim: Claim, found: Estimate) -> str:
    if np.isnan(found.lower):
        return f"It would take at least {MIN_SEEDS} seeds for every model and case."
    more = seeds_to_settle(found, lambda each: claim.judge(each) != Verdict.NOT_SETTLED)
    if more is None:
        return "More seeds cannot settle an effect of this size. More tables or rows might."
    return f"If the effect stays as it is, about {counted(more, 'more seed')} would settle it."


def beats(
    claim: Claim,
    scores: pd.DataFrame,
    metric: str,
    ours: str,
    rivals: Sequence[str],
    ratio: bool = False,
) -> Block:
    """The verdict that `ours` beats every rival, which is as good as its weakest gain.

    The intervals hold together, so that the worst of many is not mistaken for a loss.
    """

    def has_pairs(rival: str) -> bool:
        wide = paired(scores[scores["label"].isin([ours, rival])], metric)
        return wide.shape[1] == 2 and not wide.empty

    if absent := [rival for rival in rivals if not has_pairs(rival)]:
        return verdict(claim, None, needs=f"fits of {listing([ours, *absent])} with that score")
    gains = {}
    for rival in rivals:
        higher, lower = (ours, rival) if metric == "r2" else (rival, ours)
        gains[rival] = difference(scores, metric, higher, lower, len(rivals), ratio)
    order = [Verdict.CONTRADICTED, Verdict.NOT_SETTLED, Verdict.IMMATERIAL, Verdict.SUPPORTED]
    weakest = min(
        gains, key=lambda rival: (order.index(claim.judge(gains[rival])), gains[rival].mean)
    )
    if len(rivals) > 1:
        together = f"with intervals that hold for all {len(rivals)} at once"
        claim = claim._replace(effect=f"{claim.effect}, at its weakest, over {weakest}, {together}")
    return verdict(claim, gains[weakest])

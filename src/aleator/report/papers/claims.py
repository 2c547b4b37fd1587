"""A claim, and the wording of its verdict."""

from dataclasses import replace
from math import inf
from typing import NamedTuple

import pandas as pd

from aleator.evaluation.comparison import Estimate, contrast, effect
from aleator.evaluation.verdicts import Verdict, judge
from aleator.report.page.blocks import Block, finding, with_interval
from aleator.report.published import paper_name


class Claim(NamedTuple):
    """A statement to test, which holds if its `effect` lies between `above` and `below`.

    The claims of a `paper`, which is a key of the glossary, make up the table at the report's top.
    """

    statement: str
    effect: str
    above: float = 0
    below: float = inf
    paper: str = ""
    section: str = ""

    def range(self) -> str:
        ends = {"above": self.above, "below": self.below}
        return " and ".join(f"{side} {end:g}" for side, end in ends.items() if abs(end) < inf)


def factor(rows: pd.DataFrame, metric: str) -> Estimate | None:
    """The geometric mean of ratios, from their logarithms.

    Two forms of one table are not independent, so they count as one data set.
    """
    tables = rows["dataset"].map(lambda name: paper_name(name).removesuffix("_adjusted"))
    mean = effect(rows.assign(dataset=tables), metric)
    return mean and mean.exp()


def mse_ratio(rows: pd.DataFrame, others: pd.DataFrame, axis: str) -> Estimate | None:
    """The `factor` between two sets of rows that differ in one axis, and hold log MSEs."""
    return factor(contrast(rows, others, "mse", axis), "mse")


def verdict(claim: Claim, found: Estimate | None, detail: str = "", needs: str = "") -> Block:
    """The verdict on the effect that was `found`, or what the claim `needs` if there is none."""
    outcome, evidence = Verdict.NOT_SETTLED, f"It needs {needs}."
    if found is not None:
        outcome = judge(found, claim.above, claim.below)
        evidence = f"{claim.effect}: {with_interval(found)}. The claim needs it {claim.range()}."
    source = f" ({claim.paper} paper, {claim.section})" if claim.paper else ""
    headline = f"{claim.statement}{source}: {outcome}."
    text = evidence if found is None else f"{evidence} {detail}".strip()
    block = finding(headline, text, lead=not claim.paper)
    if not claim.paper:
        return block
    row = {"Paper": claim.paper, "Section": claim.section, "Claim": claim.statement}
    return replace(block, claim=row | {"Verdict": outcome.value, "Evidence": evidence})

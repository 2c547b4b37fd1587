"""A claim, and the wording of its verdict."""

from html import escape
from math import inf
from typing import NamedTuple

import pandas as pd

from aleator.evaluation.comparison import Estimate, effect
from aleator.evaluation.verdicts import Verdict, judge
from aleator.report.page.blocks import Block, with_interval
from aleator.report.published import paper_name


class Claim(NamedTuple):
    """It holds if the `effect` lies between `above` and `below`.

    The claims of a `paper`, which is a key of the glossary, make up the table at the report's top.
    """

    statement: str
    effect: str
    above: float = 0
    below: float = inf
    paper: str = ""
    section: str = ""

    def needs(self) -> str:
        ends = {"above": self.above, "below": self.below}
        return " and ".join(f"{side} {end:g}" for side, end in ends.items() if abs(end) < inf)


def factor(rows: pd.DataFrame, metric: str) -> Estimate | None:
    """The geometric mean of ratios, from their logarithms.

    Two forms of one table are not independent, so they count as one data set.
    """
    tables = rows["dataset"].map(lambda name: paper_name(name).removesuffix("_adjusted"))
    mean = effect(rows.assign(dataset=tables), metric)
    return mean and mean.exp()


def verdict(claim: Claim, found: Estimate | None, detail: str = "") -> Block:
    """If no effect was found, the detail says what the run lacks."""
    outcome, evidence = Verdict.NOT_SETTLED, detail
    if found is not None:
        outcome = judge(found, claim.above, claim.below)
        evidence = f"{claim.effect}: {with_interval(found)}. The claim needs it {claim.needs()}."
    source = f" ({claim.paper} paper, {claim.section})" if claim.paper else ""
    headline = f"{claim.statement}{source}: {outcome}."
    text = evidence if found is None else f"{evidence} {detail}".strip()
    html = f'<p class="finding"><strong>{escape(headline)}</strong> {escape(text)}</p>'
    if not claim.paper:
        return Block(html, finding=True)
    row = {"Paper": claim.paper, "Section": claim.section, "Claim": claim.statement}
    return Block(html, claim=row | {"Verdict": outcome.value, "Evidence": evidence})

"""The one rule by which every claim is judged."""

from enum import StrEnum
from math import inf

from aleator.evaluation.comparison import Estimate


class Verdict(StrEnum):
    """What a run says of a claim."""

    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    NOT_SETTLED = "not settled by this run"


def judge(effect: Estimate, above: float = 0, below: float = inf) -> Verdict:
    """The claim is that the effect lies in this range. So must all of its interval, or none of it.

    An effect without an interval settles nothing, however large it is.
    """
    if above < effect.lower and effect.upper < below:
        return Verdict.SUPPORTED
    if effect.upper < above or effect.lower > below:
        return Verdict.CONTRADICTED
    return Verdict.NOT_SETTLED

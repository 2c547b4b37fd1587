"""The one rule by which every claim is judged."""

from bisect import bisect_left
from collections.abc import Callable
from enum import StrEnum
from math import inf

from aleator.evaluation.intervals import Estimate

_MOST_SEEDS = 10_000


class Verdict(StrEnum):
    """What a run says of a claim."""

    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    NOT_SETTLED = "not settled by this run"
    IMMATERIAL = "no material difference"


def judge(
    effect: Estimate,
    above: float = 0,
    below: float = inf,
    within: tuple[float, float] | None = None,
) -> Verdict:
    """The claim is that the effect lies in this range. So must all of its interval, or none of it.

    An interval that does neither, and lies `within` these ends, shows no material difference. An
    effect without an interval settles nothing, however large it is.
    """
    if above < effect.lower and effect.upper < below:
        return Verdict.SUPPORTED
    if effect.upper < above or effect.lower > below:
        return Verdict.CONTRADICTED
    if within and within[0] <= effect.lower and effect.upper <= within[1]:
        return Verdict.IMMATERIAL
    return Verdict.NOT_SETTLED


def seeds_to_settle(effect: Estimate, settles: Callable[[Estimate], bool]) -> int | None:
    """How many more would, if the mean and the spread stayed. None if no number would."""
    more = effect.with_more_seeds
    if more is None or not settles(more(_MOST_SEEDS)):
        return None
    return bisect_left(range(_MOST_SEEDS), True, key=lambda count: settles(more(count)))

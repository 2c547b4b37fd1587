"""The wording of a verdict on a paper's claim."""

from collections.abc import Iterable

from aleator.report.page.blocks import Block, finding


def verdict(claim: str, checks: Iterable[bool], evidence: str) -> Block:
    """A claim holds if all of its checks pass, and holds in part if some do."""
    results = list(checks)
    if not results:
        outcome = "not tested by this run"
    else:
        outcome = "held" if all(results) else "held in part" if any(results) else "did not hold"
    return finding(f"{claim}: {outcome}.", evidence)

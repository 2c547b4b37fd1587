"""The value of one input at which a tolerance bound meets a limit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.fitting.trend.laws import Law

# The search goes so far beyond each end of the tested range, as a share of that range.
_BEYOND = 0.25
_GRID_POINTS, _HALVINGS = 25, 28


class Solution(NamedTuple):
    """For each row the input, or NaN and the reason why there is none."""

    values: Array
    reasons: Array


def solve(
    bound: Callable[[Array], Array], rows: int, grid: Array, limit: float, sign: int
) -> Solution:
    """`bound` takes a value of the input for each row. The `sign` is 1 for a lower bound.

    The search starts where the bound is best, and follows its trend to the first value that
    fails. So all values on the way meet the limit, however the bound bends further out.
    """
    bounds = np.column_stack([bound(np.full(rows, value)) for value in grid])
    spare = sign * (bounds - limit)
    inside = slice(1, -1)
    trend = spare[:, inside] @ (grid[inside] - grid[inside].mean())
    onwards = np.where(trend < 0, 1, -1)
    best = spare.argmax(axis=1)
    steps = onwards[:, None] * (np.arange(len(grid)) - best[:, None])
    first_failure = np.where((steps > 0) & (spare < 0), steps, len(grid)).min(axis=1)
    is_met, ever_fails = spare.max(axis=1) >= 0, first_failure < len(grid)
    failing = np.where(ever_fails, best + onwards * first_failure, best)
    good, bad = grid[np.where(ever_fails, failing - onwards, best)], grid[failing]
    for _ in range(_HALVINGS):
        middle = (good + bad) / 2
        meets = sign * (bound(middle) - limit) >= 0
        good, bad = np.where(meets, middle, good), np.where(meets, bad, middle)

    def reason(row: int) -> str:
        at = grid[best[row]]
        if not is_met[row]:
            return (
                f"No value from {grid[0]:.4g} to {grid[-1]:.4g} meets the limit. At best the "
                f"bound is {bounds[row, best[row]]:.4g}, at {at:.4g}."
            )
        low, high = sorted([at, grid[-1 if onwards[row] > 0 else 0]])
        return "" if ever_fails[row] else f"Every value from {low:.4g} to {high:.4g} meets it."

    reasons = np.array([reason(row) for row in range(rows)])
    return Solution(np.where(is_met & ever_fails, good, np.nan), reasons)


def search_grid(low: float, high: float, law: Law | None) -> Array:
    """The tested range, and a point beyond each end. An input keeps its sign, but for a law."""
    first, last = low - _BEYOND * (high - low), high + _BEYOND * (high - low)
    first, last = (
        max(first, low / 2) if low >= 0 else first,
        min(last, high / 2) if high <= 0 else last,
    )
    first, last = law.reach(low, high) if law else (first, last)
    return np.array([first, *np.linspace(low, high, _GRID_POINTS), last])

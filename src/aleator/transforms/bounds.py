"""What the training targets say of their bounds, and of values at which they pile up."""

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError

# Rows that make a pile: where a bound is known or natural, at any other end, and in between.
_AT_BOUND, _AT_END, _BETWEEN = (3, 0.01), (5, 0.015), (10, 0.15)
_MIN_ROWS = 10


def given_bounds(bounds: tuple[float | None, float | None], y: Array) -> tuple[float, float]:
    first, second = bounds
    low, high = -np.inf if first is None else first, np.inf if second is None else second
    if low >= high:
        raise InputError(
            f"The bounds are (lowest, highest), such as (0, 100), not ({low}, {high})."
        )
    if outside := np.count_nonzero((y < low) | (y > high)):
        raise InputError(
            f"Training targets outside the bounds {low:g} and {high:g}: {outside:,}. They run from "
            f"{y.min():g} to {y.max():g}. Correct those rows, or widen the bounds."
        )
    return low, high


def infer_bounds(y: Array) -> tuple[float, float]:
    """Only where the data presses against one: zero, the 1 or 100 of a share, or a pile."""
    if len(y) < _MIN_ROWS or np.ptp(y) == 0:
        return -np.inf, np.inf
    low, high = _lower_bound(np.sort(y)), -_lower_bound(np.sort(-y)) + 0.0
    for whole in (1.0, 100.0):
        if high == np.inf and y.min() >= 0 and _crowds(np.sort(whole - y), whole):
            high = whole
    return low, high


def _lower_bound(ordered: Array) -> float:
    values, counts = np.unique(ordered, return_counts=True)
    if _is_many(counts[0], len(ordered), _AT_END) and counts[0] >= _needed(counts):
        return float(values[0])
    # Zero is no further from the lowest value than that is from the lowest sixth of the rest.
    if 0 <= ordered[0] <= np.quantile(ordered, 1 / 6) - ordered[0]:
        return 0.0
    return -np.inf


def _needed(counts: Array) -> float:
    """Rounded values repeat anyway. An end is a pile if it stands out from the values beside it."""
    beside = counts[1:4]
    return float(beside.max() if beside.max() >= 0.1 * counts.sum() else 3 * beside.mean())


def _crowds(distances: Array, whole: float) -> bool:
    """A tail that happens to end near a round number thins out, and a share does not."""
    near = distances[max(4, len(distances) // 40)]
    return bool(0 <= distances[0] <= min(0.02 * whole, near - distances[0]) and near < 0.1 * whole)


def find_piles(y: Array, low: float, high: float) -> Array:
    """Values that are too common for a density."""
    values, counts = np.unique(y, return_counts=True)
    piled = np.isin(values, [low, high]) & _is_many(counts, len(y), _AT_BOUND)
    # Among scores or counts every value is common, and none of those in between is special.
    if (counts[~piled] <= 2).sum() >= max(5, 0.5 * (~piled).sum()):
        piled |= _is_many(counts, len(y), _BETWEEN) & (counts >= 5 * np.sort(counts)[-3])
    return values[piled].astype(float)


def _is_many(count: Array, rows: int, least: tuple[int, float]) -> Array:
    return count >= max(least[0], least[1] * rows)

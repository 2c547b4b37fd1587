"""Holding rows out of a training set, with each group of rows on one side."""

import numpy as np

from aleator.core.arrays import Array


def _shuffled(rows: int, rng: np.random.Generator, groups: Array | None) -> tuple[Array, Array]:
    """Rows in random order with groups together, and the positions at which a group begins."""
    if groups is None or len(np.unique(groups)) < 2:
        return rng.permutation(rows), np.arange(1, rows)
    labels, group = np.unique(groups, return_inverse=True)
    rank = rng.permutation(len(labels))[group]
    return np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1]


def hold_out(
    rows: int, fraction: float, rng: np.random.Generator, groups: Array | None = None
) -> tuple[Array, Array]:
    """The rows that are kept and those that are held out. Neither part is empty."""
    order, borders = _shuffled(rows, rng, groups)
    cut = borders[np.abs(borders - round(fraction * rows)).argmin()]
    return order[cut:], order[:cut]


def make_folds(
    rows: int, count: int, rng: np.random.Generator, groups: Array | None = None
) -> list[Array]:
    """Two to `count` folds of about equal size."""
    order, borders = _shuffled(rows, rng, groups)
    cuts = {borders[np.abs(borders - rows * k / count).argmin()] for k in range(1, count)}
    return np.split(order, sorted(cuts))

"""A label with many levels, from one input for each level to one input for its effect.

Among hundreds of indicators, a kernel or a network sees every pair of levels as equally far apart.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.models.folds import Fold, cross_fit

# A label is encoded if it has more levels than the first. The second many keep their indicators.
_MANY_LEVELS, _KEPT_LEVELS = 30, 8


class LabelEffects(NamedTuple):
    """Labels as their effects. `kept` indexes the inputs that stay.

    An input above its `threshold` adds its row of `effects`.
    """

    kept: Array
    threshold: Array
    effects: Array

    @classmethod
    def learn(cls, folds: list[Fold]) -> tuple[Self, Array] | None:
        """Also the inputs for these rows, each of which has its effects from the other folds."""
        rows = folds[0].rows
        threshold = (rows.x.min(axis=0) + rows.x.max(axis=0)) / 2
        marks = rows.x > threshold
        blocks = [block for block in _exclusive(rows.x, marks) if len(block) > _MANY_LEVELS]
        if not blocks:
            return None
        everything = np.arange(len(threshold))
        others = np.setdiff1d(everything, np.concatenate(blocks))
        common = [b[np.argsort(-marks[:, b].sum(axis=0), kind="stable")] for b in blocks]
        kept = np.sort(np.concatenate([others, *(block[:_KEPT_LEVELS] for block in common)]))

        def effects(index: Array) -> Array:
            return _effects(rows[index], marks[index], others, blocks)

        held = cross_fit(
            folds, lambda fold: marks[fold.held_at] @ effects(fold.training_at)
        ).predicted
        scale = held.std(axis=0) + 1e-9
        learned = cls(kept, threshold, effects(np.arange(len(rows))) / scale)
        return learned, np.hstack([rows.x[:, kept], held / scale])

    def apply(self, x: Array) -> Array:
        return np.hstack([x[:, self.kept], (x > self.threshold) @ self.effects])


def _exclusive(x: Array, marks: Array) -> Iterator[Array]:
    """Runs of indicators of which no row has two. A filled gap is an indicator's third value."""
    starts, taken = [], np.ones(len(x), bool)
    for index, (column, mark) in enumerate(zip(x.T, marks.T, strict=True)):
        is_indicator = len(np.unique(column)) <= 3
        if not is_indicator or (taken & mark).any():
            starts.append(index)
            taken = np.full(len(x), not is_indicator)
        taken |= mark
    return (np.arange(*run) for run in pairwise([*starts, x.shape[1]]))


def _effects(rows: Observations, marks: Array, others: Array, blocks: list[Array]) -> Array:
    """Each level's mean of what a line in the other inputs leaves, shrunk as a random effect."""
    x = np.column_stack([rows.x[:, others], np.ones(len(rows))])
    gram = x.T @ (rows.counts[:, None] * x) + np.diag([*np.full(len(others), 10.0), 0])
    left = rows.y - x @ np.linalg.solve(gram, x.T @ (rows.counts * rows.y))
    result = np.zeros((marks.shape[1], len(blocks)))
    for index, block in enumerate(blocks):
        levels = marks[:, block]
        counts, sums = rows.counts @ levels, (rows.counts * left) @ levels
        within = left - levels @ (sums / np.maximum(counts, 1e-9))
        noise = rows.counts @ within**2 / max(len(rows) - np.count_nonzero(counts), 1)
        between = max(np.average(left**2, weights=rows.counts) - noise, 0.02 * noise) + 1e-12
        result[block, index] = sums / (counts + noise / between + 1e-9)
        left = left - levels @ result[block, index]
    return result

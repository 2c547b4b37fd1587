"""How the errors of several targets go together: over all rows, and for each level of a label."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array
from aleator.fitting.errors.effects import label_blocks
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out

# So many rows without any dependence are added to those that two targets share.
_PRIOR_ROWS, _LEAST_EIGENVALUE = 3, 0.005
# A level with fewer rows has the correlation of all rows.
_LEVEL_ROWS = 10


class _Pair(NamedTuple):
    """The rows that two targets share: their inputs, their weights and both normal scores."""

    x: Array
    counts: Array
    scores: Array

    @classmethod
    def of(cls, one: FittedModel, other: FittedModel) -> Self:
        ours, theirs = (each.sample.rows.table_positions for each in (one, other))
        _, first, second = np.intersect1d(ours, theirs, return_indices=True)
        a, b = (held_out(each).normal_scores()[0] for each in (one, other))
        rows = one.sample.rows[first]
        return cls(rows.x, rows.counts, np.array([a[first], b[second]]))

    def correlation(self, rows: Array | slice = slice(None)) -> float:
        scores = self.scores[:, rows]
        moments = (scores * self.counts[rows]) @ scores.T + 1e-9 * np.eye(2)
        cosine, count = moments[0, 1] / np.sqrt(moments[0, 0] * moments[1, 1]), scores.shape[1]
        return float(cosine * count / (count + _PRIOR_ROWS * (1 - cosine**2)))

    def by_level(self, columns: Array) -> tuple[list[float], float]:
        """The correlation of each level and then of all rows, and the levels' gain in BIC."""
        whole, found, gain = self.correlation(), [], 0.0
        for rows in (self.x[:, columns] == 1).T:
            found.append(self.correlation(rows) if rows.sum() >= _LEVEL_ROWS else whole)
            # Fisher's z of a correlation has the variance 1 / (rows - 3).
            apart = np.subtract(*np.arctanh(np.clip([found[-1], whole], -0.995, 0.995)))
            gain += (self.counts[rows].sum() - 3) * apart**2 / 2
        return [*found, whole], gain - max(len(columns) - 1, 1) * np.log(len(self.x) + 1) / 2 - 2


class Dependence(NamedTuple):
    """Correlations of the normal scores of the targets' errors.

    There is a matrix for each of the indicators `columns`, and a last one for any other row.
    """

    columns: Array
    correlations: Array

    @classmethod
    def of(cls, targets: Sequence[FittedModel]) -> Self:
        pairs = {
            (i, j): _Pair.of(targets[i], targets[j])
            for i, j in combinations(range(len(targets)), 2)
        }
        labels = [np.empty(0, int), *(label_blocks(targets[0].sample.rows.x) if pairs else ())]
        gains = [sum(pair.by_level(label)[1] for pair in pairs.values()) for label in labels[1:]]
        columns = labels[np.argmax([0, *gains])]
        matrices = np.tile(np.eye(len(targets)), (len(columns) + 1, 1, 1))
        for (i, j), pair in pairs.items():
            matrices[:, i, j] = matrices[:, j, i] = pair.by_level(columns)[0]
        return cls(columns, np.array([_valid(matrix) for matrix in matrices]))

    def at(self, x: Array) -> Array:
        """The index of each row's matrix."""
        return np.column_stack([x[:, self.columns] == 1, np.ones(len(x), bool)]).argmax(axis=1)


def _valid(matrix: Array) -> Array:
    """Pairs from different rows need not agree with each other."""
    values, vectors = np.linalg.eigh(matrix)
    matrix = vectors * np.maximum(values, _LEAST_EIGENVALUE) @ vectors.T
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))

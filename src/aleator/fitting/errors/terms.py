"""What the width of the errors may follow: inputs, labels, the prediction and the distance."""

from typing import NamedTuple, Self

import numpy as np
from scipy.stats import rankdata

from aleator.core.arrays import Array
from aleator.models.gp.multiscale import ranks
from aleator.models.gp.posterior import distances_to

_KNOTS, _MAX_INPUTS = 21, 40
# How far the rank of a uniform input lies from its middle at either end, in standard deviations.
_END = 3**0.5
# Rows this close have the same inputs, up to rounding.
_SAME = 1e-4


class Placed(NamedTuple):
    """Rows as the error model sees them.

    `terms` has the inputs, the prediction's rank, the log of its spread, that of the distance to
    the nearest training row, and whether the inputs are new. `beyond` is how far each row lies
    outside the training ranges.
    """

    terms: Array
    beyond: Array


class Terms(NamedTuple):
    """The training rows' layout.

    Attributes
    ----------
    columns, relevance
        The inputs that are used, and how much the prediction follows each.
    knots
        Quantiles of those inputs, and last of the predictions.
    points
        Training rows, at their ranks times the relevance.
    usual
        The typical distance of a held-out row from the rows that predicted it, if it has any.
    lowest, highest
        Of each term among the held-out rows. No term is followed further.
    """

    columns: Array
    relevance: Array
    is_binary: Array
    knots: Array
    points: Array
    usual: float
    lowest: Array
    highest: Array

    @classmethod
    def learn(
        cls,
        x: Array,
        centre: Array,
        spread: Array,
        errors: Array,
        fold: Array,
        are_conditions: bool,
    ) -> tuple[Self, Placed]:
        """Also the held-out rows themselves, each at its distance from the other folds.

        A specimen at a tested condition is as new as any other.
        """
        varying = np.flatnonzero(np.ptp(x, axis=0) > 0)
        ranked = _standard(rankdata(x[:, varying], axis=0))
        follows = np.abs(_standard(rankdata([centre, np.abs(errors)], axis=1).T).T @ ranked) / len(
            x
        )
        kept = np.sort(np.argsort(-follows.max(axis=0), kind="stable")[:_MAX_INPUTS])
        columns, relevance = varying[kept], follows[0, kept] + 0.05
        is_binary = np.array([len(np.unique(x[:, column])) == 2 for column in columns], bool)
        knots = np.quantile(
            np.column_stack([x[:, columns], centre]), np.linspace(0, 1, _KNOTS), axis=0
        )
        relevance /= np.linalg.norm(relevance) or 1
        endless = np.full(len(columns) + 4, np.inf)
        terms = cls(columns, relevance, is_binary, knots, np.empty(0), 1.0, -endless, endless)
        points, distance = terms._positions(x, centre)[0][:, :-1] * relevance, np.empty(len(x))
        for number in np.unique(fold):
            others = points[fold != number] if np.ptp(fold) else points
            distance[fold == number] = distances_to(others)(points[fold == number]).min(axis=1)
        distinct = np.unique(points, axis=0) if len(columns) else points[:1]
        apart = distance[distance > _SAME]
        terms = terms._replace(
            points=distinct, usual=float(apart.sum() / max(len(apart), 1)) + 0.02
        )
        if are_conditions:
            terms = terms._replace(lowest=np.append(terms.lowest[:-1], 1))
        placed = terms.place(x, centre, spread, distance)
        return terms._replace(
            lowest=placed.terms.min(axis=0), highest=placed.terms.max(axis=0)
        ), placed

    def place(
        self, x: Array, centre: Array, spread: Array, distance: Array | None = None
    ) -> Placed:
        position, excess = self._positions(x, centre)
        if distance is None:
            distance = distances_to(self.points)(position[:, :-1] * self.relevance).min(axis=1)
        distance, is_new = distance / self.usual, distance > _SAME
        terms = np.column_stack([position, np.log(spread), np.log(distance + 0.5), is_new])
        # Chance alone gives every input a little relevance.
        weights = self.relevance * (self.relevance / self.relevance.max(initial=0)) ** 1.5
        beyond = np.linalg.norm(excess * weights, axis=1)
        return Placed(np.clip(terms, self.lowest, self.highest), beyond)

    def _positions(self, x: Array, centre: Array) -> tuple[Array, Array]:
        """Ranks, or 0 and 1 for an indicator; and the excess over the range, in like units."""
        values = np.column_stack([x[:, self.columns], centre])
        low, median, high = self.knots[[0, _KNOTS // 2, -1], :-1]
        position, inputs = ranks(values, self.knots), values[:, :-1]
        position[:, :-1] = np.where(self.is_binary, inputs > (low + high) / 2, position[:, :-1])
        least = (high - low) / 4
        above, below = (
            (inputs - high) / np.maximum(high - median, least),
            (low - inputs) / np.maximum(median - low, least),
        )
        return position, _END * np.maximum(np.maximum(above, below), 0)


def _standard(values: Array) -> Array:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)

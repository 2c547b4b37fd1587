"""Made-up rows on which a fit is asked, so that a network can learn its answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import rankdata

from aleator.core.arrays import Array, in_chunks
from aleator.fitting.compact import REACH
from aleator.fitting.model import FittedModel
from aleator.models.gp.multiscale import ranks
from aleator.models.gp.posterior import distances_to
from aleator.transforms.scaling import Scaling

_MAX_ROWS, _NEIGHBOURS = 2000, 16
# So many of the near probes may lie at any distance from the training rows.
_ANY_DISTANCE = 0.25
# The shares of the probes that join unrelated rows, that leave the ranges, and that have a new
# label. The others lie near the training rows.
_UNRELATED, _OUTSIDE, _NEW_LABEL = 0.12, 0.2, 0.04


class Probes(NamedTuple):
    """Inputs in random order, and which of them lie near the training rows."""

    x: Array
    is_near: Array


class Prober(NamedTuple):
    """Training inputs to start from.

    `column` numbers the column that each input belongs to: a label's indicators share theirs.
    `relevance` is how much the fit's mean follows each input.
    """

    x: Array
    column: Array
    is_numeric: Array
    relevance: Array
    rng: np.random.Generator

    @classmethod
    def of(cls, fitted: FittedModel, labels: Sequence[Array], rng: np.random.Generator) -> Self:
        x = _typical_inputs(fitted, labels, rng)
        column = np.arange(x.shape[1])
        for label in labels:
            column[label] = label[0]
        is_numeric = np.any(~np.isin(x, (0, 1)) & ~np.isnan(x), axis=0)
        ranked = rankdata(np.column_stack([_filled(x), fitted.latent_mean(x)]), axis=0)
        ranked = Scaling.standard(ranked).apply(ranked)
        relevance = np.abs(ranked[:, -1] @ ranked[:, :-1]) / len(x) + 0.1
        return cls(x, column, is_numeric, relevance, rng)

    @property
    def ends(self) -> Array:
        """Each input's lowest and highest value."""
        return np.array([_filled(self.x).min(axis=0), _filled(self.x).max(axis=0)])

    def probes(self, count: int, labels: Sequence[Array]) -> Probes:
        x, rng = self._near(count), self.rng
        kind = np.searchsorted(np.cumsum([_UNRELATED, _OUTSIDE, _NEW_LABEL]), rng.random(count))
        x[kind == 0] = self._swapped(x[kind == 0], rng.choice(self.x, (kind == 0).sum()))
        x[kind == 1] = self._outside(x[kind == 1])
        for row in np.flatnonzero(kind == 2) if labels else ():
            x[row, labels[int(rng.integers(len(labels)))]] = 0
        return Probes(x, kind >= (3 if labels else 2))

    def gaps(self, count: int) -> Array:
        """Marks inputs to hide: mostly one column of a row, and sometimes many."""
        columns, rng = np.unique(self.column), self.rng
        chance = (
            np.bincount(self.column, self.relevance)[columns] / np.bincount(self.column)[columns]
        )
        chosen = rng.choice(columns, count, p=chance / chance.sum())
        rate = np.where(rng.random(count) < 0.6, 0, rng.random(count) ** 2)
        return (self.column == chosen[:, None]) | (self._by_column(count) < rate[:, None])

    def _near(self, count: int) -> Array:
        """As far from the training rows as those are from each other, like real new rows.

        A fit is surer right beside its rows. Each probe is the best of a few tries, in which a row
        takes inputs from its neighbours, or moves towards one, or moves as two of them differ.
        """
        x, rng, filled = self.x, self.rng, _filled(self.x)
        knots = np.quantile(filled, np.linspace(0, 1, 21), axis=0)

        def placed(rows: Array) -> Array:
            return (
                ranks(np.where(np.isnan(rows), filled.mean(axis=0), rows), knots) * self.relevance
            )

        to_rows = distances_to(placed(x))
        between = to_rows(placed(x))
        nearest = np.argsort(between, axis=1)[:, 1 : _NEIGHBOURS + 1]
        start = rng.integers(len(x), size=count)
        wanted = between[start, nearest[start, 0]] * rng.uniform(0.6, 1.3, count)
        wanted = np.where(rng.random(count) < _ANY_DISTANCE, np.nan, wanted)

        def neighbour() -> Array:
            return x[nearest[start, rng.integers(nearest.shape[1], size=count)]]

        def moved(step: Array) -> Array:
            return x[start] + np.nan_to_num(step) * self.is_numeric * rng.uniform(
                0.1, 1, (count, 1)
            )

        def mixed() -> Array:
            rows, rate = x[start], rng.uniform(0.1, 0.6, (count, 1))
            for _ in range(3):
                rows = np.where(self._by_column(count) < rate, neighbour(), rows)
            if (numeric := self.is_numeric).sum() > 1:
                rows[:, numeric] = _with_ties(rows[:, numeric], filled[:, numeric], rng)
            return rows

        def tries() -> Iterator[Array]:
            yield mixed()
            yield moved(0.6 * (neighbour() - x[start]))
            yield moved(1.2 * (neighbour() - neighbour())).clip(*self.ends)
            yield mixed()

        best, least = x[start], np.full(count, np.inf)
        for rows in tries():
            distance = in_chunks(lambda some: to_rows(placed(some)).min(axis=1), rows)
            miss = np.where(np.isnan(wanted), rng.random(count), np.abs(distance - wanted))
            best, least = np.where((miss < least)[:, None], rows, best), np.minimum(miss, least)
        return best

    def _swapped(self, rows: Array, donors: Array) -> Array:
        return np.where(self._by_column(len(rows)) < 0.35, donors, rows)

    def _outside(self, rows: Array) -> Array:
        """One input leaves its range. The others stay, or go with it as they do in the table."""
        rng, (low, high), count = self.rng, self.ends, len(rows)
        chance = self.relevance**2 * self.is_numeric * (high > low)
        if not chance.any():
            return rows
        pushed, sign = (
            rng.choice(len(low), count, p=chance / chance.sum()),
            rng.choice([-1, 1], count),
        )
        # From the one of three rows that lies furthest that way.
        three = rng.integers(count, size=(3, count))
        rows = rows[
            three[np.nan_to_num(sign * rows[three, pushed]).argmax(axis=0), np.arange(count)]
        ]
        excess = (high - low)[pushed] * REACH * rng.random(count) ** 3
        goal = np.where(sign > 0, high[pushed], low[pushed]) + sign * excess
        centred = (_filled(self.x) - _filled(self.x).mean(axis=0)) * self.is_numeric
        slopes = (centred.T @ centred)[pushed] / (centred**2).sum(axis=0)[pushed, None]
        distance = np.nan_to_num(goal - rows[np.arange(count), pushed])
        rows = rows + slopes * (distance * rng.uniform(-1, 2, count).clip(0, 1))[:, None]
        rows[np.arange(count), pushed] = goal
        return rows.clip(low - REACH * (high - low), high + REACH * (high - low))

    def _by_column(self, count: int) -> Array:
        """Uniform numbers, of which a label's indicators share one."""
        return self.rng.random((count, len(self.column)))[:, self.column]


def _typical_inputs(
    fitted: FittedModel, labels: Sequence[Array], rng: np.random.Generator
) -> Array:
    """Training inputs whose open gaps are filled. A fit without rows gives its means and scales."""
    if fitted.private is None:
        imputation, scaling = fitted.preprocessing.imputation, fitted.preprocessing.inputs
        count = len(imputation.flagged)
        x = scaling.centre[:count] + scaling.scale[:count] * rng.uniform(-2, 2, (_MAX_ROWS, count))
        for label in labels:
            x[:, label] = np.eye(len(label))[rng.integers(len(label), size=_MAX_ROWS)]
        return x
    x = fitted.sample.rows.sampled(_MAX_ROWS, fitted.sample.seed, "probes").x.copy()
    for row in np.flatnonzero(fitted.open_gaps(x).any(axis=1)):
        drawn = rng.choice(fitted.sample.reference.completions(x[[row]])[0])
        x[row] = np.where(fitted.open_gaps(x[row]), drawn, x[row])
    return x


def _with_ties(mixed: Array, x: Array, rng: np.random.Generator) -> Array:
    """Mend the ties between the inputs `x` that mixing broke, such as those within a spectrum."""
    scaling = Scaling.standard(x)
    rows, z = scaling.apply(x), np.nan_to_num(scaling.apply(mixed))
    # Along axes from all rows, few rows would seem more tied than they are.
    half = rows[rng.random(len(rows)) < 0.5]
    axes = np.linalg.eigh(half.T @ half)[1]
    ratio = (rows @ axes).std(axis=0) / np.maximum((z @ axes).std(axis=0), 1e-9)
    return mixed - (z @ axes * np.where(ratio < 0.6, 1 - ratio, 0)) @ axes.T * scaling.scale


def _filled(x: Array) -> Array:
    known = ~np.isnan(x)
    return np.where(known, x, np.nansum(x, axis=0) / np.maximum(known.sum(axis=0), 1))

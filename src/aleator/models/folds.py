"""Which rows are held out together, and the one loop that predicts each fold from the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.parallel import side_by_side
from aleator.core.seeds import stream, subsample
from aleator.distributions.predictive import Predictive

P = TypeVar("P", Predictive, Array)

FOLDS = 5
# Rows in order of time are held out in this many blocks, as neighbours are too alike to part.
_TIME_BLOCKS = 10
# Rows are readings of specimens if so many inputs differ, and they are at most this share of all.
_MIN_SPECIMENS, _REPEATED = 15, 0.7


@dataclass(frozen=True, eq=False)
class Fold:
    """One round of a cross-fit: `held_at` has the positions in `rows` of those held out."""

    rows: Observations
    held_at: Array
    number: int

    @cached_property
    def training_at(self) -> Array:
        return np.setdiff1d(np.arange(len(self.rows)), self.held_at)

    @property
    def training(self) -> Observations:
        return self.rows[self.training_at]

    @property
    def held(self) -> Observations:
        return self.rows[self.held_at]

    def without_held(self, positions: Array) -> Array:
        """Those of the positions that are not held out; or all, if none would be left."""
        is_held = np.isin(positions, self.held_at)
        return positions if is_held.all() else positions[~is_held]


@dataclass(frozen=True)
class HeldOut(Generic[P]):
    """Rows, the number of each one's fold, and what was predicted for it without that fold."""

    rows: Observations
    fold: Array
    predicted: P

    def __getitem__(self, some: Array) -> Self:
        return replace(
            self, rows=self.rows[some], fold=self.fold[some], predicted=self.predicted[some]
        )


def cross_fit(folds: Sequence[Fold], predict: Callable[[Fold], P]) -> HeldOut[P]:
    """`predict` answers for a fold's held rows, from its training rows alone."""
    parts = side_by_side(predict, folds)
    joined = (
        Predictive.concatenate(parts) if isinstance(parts[0], Predictive) else np.concatenate(parts)
    )
    numbers = np.concatenate([np.full(len(fold.held_at), fold.number) for fold in folds])
    order = np.argsort(np.concatenate([fold.held_at for fold in folds]))
    return HeldOut(folds[0].rows, numbers[order], joined[order])


def make_folds(
    rows: Observations, seed: int, count: int = FOLDS, join_copies: bool = True
) -> list[Fold]:
    """Two to `count` folds of about equal size. A group is never parted.

    Without groups, neither are copies of a row, which would reward a model for memorising them.
    """
    groups = _inseparable(rows, seed) if rows.groups is None and join_copies else rows.groups
    order, borders = _shuffled(len(rows), stream(seed, "folds"), groups)
    cuts = {borders[np.abs(borders - len(rows) * k / count).argmin()] for k in range(1, count)}
    return [Fold(rows, held, number) for number, held in enumerate(np.split(order, sorted(cuts)))]


def hold_out(rows: Observations, fraction: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The positions of the rows that are kept and of those held out. Neither part is empty."""
    order, borders = _shuffled(len(rows), rng, rows.groups)
    cut = borders[np.abs(borders - round(fraction * len(rows))).argmin()]
    return order[cut:], order[:cut]


def time_blocks(time: Array) -> Array:
    """Groups of rows that follow each other in time. Rows of one moment share theirs."""
    return np.searchsorted(np.sort(time), time) * _TIME_BLOCKS // len(time)


def are_conditions(rows: Observations) -> bool:
    """Whether equal inputs mean one test condition, and not readings of one specimen.

    Conditions are combinations of a few levels.
    """
    levels = max((len(np.unique(column)) for column in rows.x.T), default=0)
    return bool(levels < max(_MIN_SPECIMENS, (rows.specimens().max() + 1) / 2))


def _inseparable(rows: Observations, seed: int) -> Array:
    """Labels that join the copies of a row, and all readings of every second specimen.

    Held-out errors are then of both kinds: for inputs that were seen, and for new ones.
    """
    specimen, copies = rows.specimens(), rows.copies()
    count = specimen.max() + 1
    if are_conditions(rows) or count > _REPEATED * (copies.max() + 1):
        return copies
    is_whole = np.isin(specimen, subsample(count, count // 2, seed, "specimens"))
    return np.where(is_whole, len(rows) + specimen, copies)


def _shuffled(rows: int, rng: np.random.Generator, groups: Array | None) -> tuple[Array, Array]:
    """Rows in random order with groups together, and the positions at which a group begins."""
    if groups is None or len(np.unique(groups)) < 2:
        return rng.permutation(rows), np.arange(1, rows)
    labels, group = np.unique(groups, return_inverse=True)
    rank = rng.permutation(len(labels))[group]
    return np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1]

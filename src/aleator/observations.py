"""Rows of a table, with all that is known about each."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from aleator.arrays import Array, Arrays
from aleator.errors import InputError


@dataclass(frozen=True, eq=False)
class Observations:
    """Every field has one entry for each row, or is None. Indexing takes all of them along.

    Attributes
    ----------
    groups
        Rows with the same value must be held out together.
    weights
        How many rows each one counts for.
    censored
        0 for a measured value; 1 if the true value is above `y`, and -1 if it is below.
    original
        The targets before their link, for a model that is fitted behind one.
    """

    x: Array
    y: Array
    groups: Array | None = None
    weights: Array | None = None
    censored: Array | None = None
    original: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(**{name: array[rows] for name, array in self.arrays().items()})

    def arrays(self) -> Arrays:
        """The fields that are given, by name."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in given.items() if array is not None}

    @property
    def counts(self) -> Array:
        """The weights, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def size(self) -> float:
        """How many rows they count for together."""
        return float(self.counts.sum())

    def weighted(self, weights: Array) -> Self:
        """Without the rows of weight zero. The others count for Kish's effective number of rows."""
        if weights.shape not in ((), (len(self),)):
            raise InputError(f"Give one weight for each of {len(self)} rows, not {weights.shape}.")
        weights = np.broadcast_to(weights, len(self))
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("Weights must be numbers of at least zero. Correct the others.")
        if np.count_nonzero(weights) < 2:
            raise InputError("All weights are zero, or all but one. At least two rows must count.")
        rows, shares = self[weights > 0], weights[weights > 0] / weights.max()
        if np.ptp(shares) == 0:
            return rows
        return replace(rows, weights=np.maximum(shares * shares.sum() / (shares @ shares), 1e-12))

    def thinned(self) -> Self:
        """Without the share of light rows that their weights lack, for steps that take none."""
        if self.weights is None:
            return self
        total = np.cumsum(np.minimum(self.weights, 1))
        kept = np.diff(np.floor(total + 0.5), prepend=0) > 0
        kept[np.argsort(self.weights)[-2:]] = True
        return self[kept]

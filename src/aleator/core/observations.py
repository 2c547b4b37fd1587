"""Rows of a table, with all that is known about each."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.core.seeds import subsample

MAX_RECORDED = 2000
_MIN_MEASURED = 3
_MAX_UNITS, _MAX_UNIT_CELLS = 1_000_000, 50_000_000


@dataclass(frozen=True, eq=False)
class Observations:
    """Every field has one entry for each row, or is None. Indexing takes all of them along.

    Attributes
    ----------
    groups
        Rows with the same value must be held out together: a batch, or a block of time.
    weights
        How many rows each one counts for.
    censored
        0 for a measured value; 1 if the true value is above `y`, and -1 if it is below.
    positions
        Of each row in its table.
    time
        When each row was measured. It is one of the inputs, or else only orders the rows.
    original
        The targets before their link, for a model that is fitted behind one.
    recorded
        Whether the fit keeps this row, with its held-out prediction. All targets keep the same.
    """

    x: Array
    y: Array
    groups: Array | None = None
    weights: Array | None = None
    censored: Array | None = None
    positions: Array | None = None
    time: Array | None = None
    original: Array | None = None
    recorded: Array | None = None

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
    def sides(self) -> Array:
        """`censored`, or zeros."""
        return np.zeros(len(self), int) if self.censored is None else self.censored

    @property
    def table_positions(self) -> Array:
        """`positions`, or the rows' own."""
        return np.arange(len(self)) if self.positions is None else self.positions

    @property
    def size(self) -> float:
        """How many rows they count for together."""
        return float(self.counts.sum())

    def copies(self) -> Array:
        """A label that copies of a row share. Run-outs that stopped alike are no copies."""
        unit = np.arange(1, len(self) + 1) * (self.sides != 0)
        # NaN equals nothing, so that no row with a gap would be a copy.
        cells = np.column_stack([np.nan_to_num(self.x, nan=np.inf), self.y, unit])
        return np.unique(cells, axis=0, return_inverse=True)[1]

    def specimens(self) -> Array:
        """A label that rows with the same inputs share."""
        return np.unique(np.nan_to_num(self.x, nan=np.inf), axis=0, return_inverse=True)[1]

    def distinct(self) -> Array:
        """The positions of the rows that copy no earlier one."""
        return np.sort(np.unique(self.copies(), return_index=True)[1])

    def sampled(self, most: int, seed: int, purpose: str) -> Self:
        """At most so many of the rows, in their order."""
        return self[np.sort(subsample(len(self), most, seed, purpose))]

    def recording(self, turns: Array) -> Self:
        """With those rows marked as `recorded` whose turn comes first."""
        return replace(self, recorded=np.argsort(np.argsort(turns)) < MAX_RECORDED)

    @property
    def recorded_rows(self) -> Array:
        """The positions of those that are `recorded`; all, if none are marked."""
        return np.arange(len(self)) if self.recorded is None else np.flatnonzero(self.recorded)

    def with_censoring(self, censored: Array) -> Self:
        if not np.isin(censored, (-1, 0, 1)).all():
            raise InputError(
                "censored must be 0 for a measured value, 1 if the true value is above it and -1 "
                f"if it is below, not {censored[~np.isin(censored, (-1, 0, 1))][0]}."
            )
        if censored.any() and len(np.unique(self.y[censored == 0])) < _MIN_MEASURED:
            raise InputError(
                f"At least {_MIN_MEASURED} different values must be measured and not censored. "
                "Check that 0 marks the measured rows."
            )
        return replace(self, censored=censored.astype(int))

    def for_fitting(self) -> Self:
        """From a table's rows: with weights that count rows, and no censoring if none has any."""
        plain = replace(self, weights=None, censored=self.censored if self.sides.any() else None)
        return plain if self.weights is None or len(self) < 2 else plain.weighted(self.weights)

    def weighted(self, weights: Array) -> Self:
        """Without the rows of weight zero. The others count for Kish's effective number of rows."""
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


def units_of(counts: Array, inputs: int) -> Array:
    """Each row's position, as many times as it has units."""
    if not ((counts >= 0) & (counts % 1 == 0)).all():
        raise InputError("Counts must be whole numbers of at least zero. Correct the others.")
    if not 2 <= counts.sum() <= (most := min(_MAX_UNITS, _MAX_UNIT_CELLS // inputs)):
        raise InputError(
            f"The counts add up to {counts.sum():,.0f} units, and a fit to these inputs takes 2 to "
            f"{most:,}. Correct them, or use a sample of the units."
        )
    return np.repeat(np.arange(len(counts)), counts.astype(int))

"""What a fit's training rows span and count, without the rows themselves."""

from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations


class Extent(NamedTuple):
    """All that the cautions about an answer need to know of the rows.

    Attributes
    ----------
    low, high
        Of each input.
    measured
        The lowest and highest measured value, or infinity on a side where no row is censored.
    batches
        The number of groups, or 0 if the rows have none.
    """

    low: Array
    high: Array
    measured: Array
    rows: int
    measured_rows: int
    batches: int

    @classmethod
    def of(cls, rows: Observations, measured: Array) -> Self:
        batches = 0 if rows.groups is None else len(np.unique(rows.groups))
        low, high = np.fmin.reduce(rows.x), np.fmax.reduce(rows.x)
        return cls(low, high, measured, len(rows), int((rows.sides == 0).sum()), batches)

    def is_beyond_measured(self, values: Array) -> Array:
        """Past every measured value, on a side where rows were censored."""
        return (values < self.measured[0]) | (values > self.measured[1])

    def is_outside(self, x: Array) -> Array:
        """Further beyond the range of the rows' inputs than a few of their spacings."""
        slack = 3 * (self.high - self.low) / self.rows
        return ((x < self.low - slack) | (x > self.high + slack)).any(axis=1)


def without_rows() -> InputError:
    return InputError("This model was saved without its training rows. Fit it again.")

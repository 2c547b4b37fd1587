"""Centring and scaling, learned on training rows."""

from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array


class Scaling(NamedTuple):
    """What is subtracted from each column, and what it is then divided by."""

    centre: Array
    scale: Array

    @classmethod
    def standard(cls, values: Array, weights: Array | None = None) -> Self:
        """Mean and standard deviation of each column. A constant column is only centred."""
        centre = np.average(values, axis=0, weights=weights)
        scale = np.sqrt(np.average((values - centre) ** 2, axis=0, weights=weights))
        # Rounding gives a constant column a tiny spread, which must not be blown up to one.
        varies = (np.ptp(values, axis=0) > 8 * np.spacing(np.abs(centre))) & (scale > 0)
        return cls(np.asarray(centre), np.where(varies, scale, 1.0))

    def apply(self, values: Array) -> Array:
        return (values - self.centre) / self.scale

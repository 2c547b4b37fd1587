"""Winsorization's limits: Eq. 18 and 19 of its paper."""

from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError


class Limits(NamedTuple):
    """The lowest and highest value of each column, to which it is clipped."""

    lower: Array
    upper: Array

    @classmethod
    def learn(cls, values: Array, limit: float) -> Self:
        """The order statistics that leave the share `limit` of each column beyond them.

        A limit of zero clips nothing, even in new data. Missing values are passed over.
        """
        if not 0 <= limit < 0.5:
            raise InputError(
                f"The limit is the share clipped in each tail: from 0 to under 0.5, "
                f"such as 0.05, not {limit}."
            )
        if limit == 0:
            return cls(np.full(values.shape[1:], -np.inf), np.full(values.shape[1:], np.inf))
        ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
        beyond = (limit * count).astype(int)
        lower, upper = (np.take_along_axis(ordered, i, 0)[0] for i in (beyond, count - beyond - 1))
        return cls(np.asarray(np.fmax(lower, -np.inf)), np.asarray(np.fmin(upper, np.inf)))

    def apply(self, values: Array) -> Array:
        return np.clip(values, self.lower, self.upper)

"""Missing inputs: filled with the training median, and flagged in a further input."""

from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array


class Imputation(NamedTuple):
    """The value that fills each input's gaps.

    `flagged` marks the columns that had missing values in training.
    """

    fill: Array
    flagged: Array

    @classmethod
    def learn(cls, x: Array) -> Self:
        missing = np.isnan(x)
        return cls(
            np.nanmedian(np.where(missing.all(axis=0), 0, x), axis=0), missing.sum(axis=0) > 0
        )

    def apply(self, x: Array) -> Array:
        missing = np.isnan(x)
        if not (self.flagged.any() or missing.any()):
            return x
        return np.hstack([np.where(missing, self.fill, x), missing[:, self.flagged]])

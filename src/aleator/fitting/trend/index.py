"""The one index that stands for the inputs of which something is known."""

from typing import NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.fitting.trend.laws import to_coordinates


class Index(NamedTuple):
    """A sum of broken lines, one for each of those inputs. All fields have a row for each.

    Attributes
    ----------
    kinds, zeros, signs
        How an input becomes a coordinate with which the target rises.
    corners
        The coordinates at which a line bends. The first and the last end the tested range.
    slopes
        Of the pieces between the corners. All are positive.
    """

    columns: Array
    kinds: Array
    zeros: Array
    signs: Array
    corners: Array
    slopes: Array

    def coordinates(self, x: Array) -> Array:
        return self.signs * to_coordinates(x[:, self.columns], self.kinds, self.zeros)

    def within(self, x: Array) -> Array:
        """The index, with each input held within its tested range. NaN for a row with a gap."""
        passed = self.coordinates(x)[..., None] - self.corners[:, :-1]
        return (self.slopes * passed.clip(0, np.diff(self.corners))).sum(axis=(1, 2))

    def excess(self, x: Array) -> Array:
        """How far each coordinate lies above its tested range, or with a minus sign below it."""
        coordinates = self.coordinates(x)
        return coordinates - coordinates.clip(self.corners[:, 0], self.corners[:, -1])

    def apply(self, x: Array) -> Array:
        """The inputs of the model: the first of those columns has the index, and the rest zeros."""
        inputs = x.copy()
        inputs[:, self.columns] = 0
        inputs[:, self.columns[0]] = self.within(x) + self.excess(x) @ self.slopes.mean(axis=1)
        return inputs

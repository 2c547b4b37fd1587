"""A target that takes few values, such as a grade or a small count: its scale of even steps."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array, chunks
from aleator.core.observations import Observations
from aleator.distributions.link import Link
from aleator.distributions.linked import Linked
from aleator.distributions.predictive import Predictive
from aleator.fitting.trend.ordering import Trend

# A scale needs so many different rows, so many of them for each value, and at most so many steps
# between its deciles.
_MIN_ROWS, _ROWS_PER_VALUE, _MAX_STEPS = 15, 3, 15
_DECIMALS = 6
# Each step near a row's median has a probability, and further out only these many steps beyond.
_NEAR_STEPS, _FAR_STEPS = (6, 30), np.array([2, 5, 10, 25, 60, 150])
# What is left to all other values, so that none is impossible.
_OFF_THE_SCALE = 1e-10


class Steps(NamedTuple):
    """The values `origin + k × size`. `near` of them on each side of a median are told apart."""

    origin: float
    size: float
    near: int
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def of(cls, rows: Observations) -> Self | None:
        """None unless the targets show such a scale."""
        values = np.unique(rows.y)
        if rows.censored is not None or not 2 <= len(values) <= len(rows) / _ROWS_PER_VALUE:
            return None
        units = np.rint(values * 10**_DECIMALS)
        if np.abs(units).max() > 2**53 or (units / 10**_DECIMALS != values).any():
            return None
        step = int(np.gcd.reduce(np.diff(units).astype(np.int64)))
        size = step / 10**_DECIMALS
        if np.subtract(*np.quantile(rows.y, [0.9, 0.1])) > _MAX_STEPS * size:
            return None
        # Last, as it sorts the whole table.
        if len(rows.distinct()) < max(_MIN_ROWS, _ROWS_PER_VALUE * len(values)):
            return None
        near = np.clip(round(np.ptp(values) / size), *_NEAR_STEPS)
        return cls(int(units[0]) % step / 10**_DECIMALS, size, int(near))

    def nearest(self, y: Array) -> Array:
        """The step that each value rounds to, within the bounds."""
        first, last = self.ends
        return self._value(np.rint((y - self.origin) / self.size).clip(first, last))

    @property
    def ends(self) -> tuple[float, float]:
        """The numbers of the lowest and the highest step."""
        low, high = (np.array([self.low, self.high]) - self.origin) / self.size
        return np.ceil(low - 1e-9), np.floor(high + 1e-9)

    def rounded(self, free: Predictive) -> Predictive:
        """Each step gets the probability of the values that round to it."""
        nothing = np.empty((len(free), 0, 2))
        linked = free.linked or Linked.of(free.arrays(), Link.of(), nothing)
        far, (first, last) = self.near + _FAR_STEPS, self.ends
        offsets = np.concatenate([-far[::-1], np.arange(-self.near, self.near + 1), far])
        middle = np.rint((free.median - self.origin) / self.size).clip(first, last)
        numbers = middle[:, None] + offsets
        below = linked.cdfs(self.origin + self.size * (numbers[:, 1:] + numbers[:, :-1]) / 2)
        below = np.select([numbers[:, :-1] < first, numbers[:, 1:] > last], [0, 1], below)
        masses = np.diff(below, prepend=0, append=1).clip(0) * (1 - _OFF_THE_SCALE)
        atoms = np.stack([self._value(numbers), masses], axis=-1)[:, masses.any(axis=0)]
        rounded = Predictive.from_linked(linked._replace(atoms=atoms))
        unknown = np.minimum(free.epistemic_variance, rounded.std**2)[:, None, None]
        return replace(rounded, model_variance=np.broadcast_to(unknown, rounded.loc.shape))

    def _value(self, numbers: Array) -> Array:
        """To the last digit as the table has it."""
        return np.round(self.origin + self.size * numbers, _DECIMALS) + 0.0


def kept_to(
    trend: Trend | None,
    steps: Steps | None,
    free: Callable[[Array, Array | None], Predictive],
    x: Array,
    ranges: Array | None,
) -> Predictive:
    """A model's `free` answers, put in order and then rounded."""
    found = trend.predict(free, x, ranges) if trend else free(x, ranges)
    if not steps:
        return found
    return Predictive.concatenate(
        [steps.rounded(found[rows]) for rows in chunks(np.arange(len(x)))]
    )

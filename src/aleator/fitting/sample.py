"""The private part of a fit: some of its training rows, and how it predicts them out of fold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.distributions.censoring import levels
from aleator.distributions.predictive import Predictive
from aleator.fitting.extent import Extent
from aleator.fitting.reference import Reference, sample_reference

# A normal score goes no further than about 4.75.
_RAREST = 1e-6


class HeldOutSummary(NamedTuple):
    """What is kept of each row's held-out prediction.

    Its value lies between the quantile levels `low` and `high`, which are one level unless it is
    censored or in a pile. `lower` and `upper` are the ends of the 90 % interval.
    """

    low: Array
    high: Array
    median: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, predictive: Predictive, rows: Observations) -> Self:
        quantiles = predictive.quantiles([0.5, 0.05, 0.95]).T
        return cls(*levels(predictive, rows.y, rows.censored), *quantiles)

    def normal_scores(self) -> tuple[Array, Array]:
        """The mean and variance of Φ⁻¹(level). The variance is zero for a level that is known."""
        low, high = (np.clip(end, _RAREST, 1 - _RAREST) for end in (self.low, self.high))
        a, b, mass = ndtri(low), ndtri(high), np.maximum(high - low, 1e-9)
        at_a, at_b = (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) for z in (a, b))
        mean = np.where(mass > 1e-9, (at_a - at_b) / mass, a)
        variance = np.where(mass > 1e-9, 1 + (a * at_a - b * at_b) / mass - mean**2, 0)
        return mean, np.clip(variance, 0, 1)


@dataclass
class TrainingSample:
    """All of a fit that holds training rows, beside its model's state.

    Attributes
    ----------
    rows
        The training rows that were marked as recorded.
    inputs
        A smaller sample of the inputs, for gaps, novelty and importance.
    measured
        The lowest and highest measured value, or infinity on a side where no row is censored.
    held_out
        Of `rows`. None until `path.held_out` is first asked for it.
    """

    rows: Observations
    inputs: Array
    measured: Array
    seed: int
    held_out: HeldOutSummary | None = None

    @classmethod
    def of(cls, rows: Observations, seed: int) -> Self:
        values = rows.y[rows.sides == 0]
        is_censored = np.isin([-1, 1], rows.sides)
        measured = np.where(is_censored, [values.min(), values.max()], [-np.inf, np.inf])
        kept = replace(rows[rows.recorded_rows], recorded=None)
        return cls(kept, sample_reference(rows.thinned().x, seed), measured, seed)

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.inputs)

    @cached_property
    def extent(self) -> Extent:
        return Extent.of(self.rows, self.measured)

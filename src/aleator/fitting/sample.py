"""A fitted model with a sample of its training rows, and how it predicts them out of fold."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.distributions.censoring import levels
from aleator.distributions.predictive import Predictive
from aleator.fitting.path import FittedModel, TrainingSet, fit_models
from aleator.models.folds import make_folds
from aleator.transforms.clipping import Clipping

FOLDS = 5
# A normal score goes no further than about 4.75.
_RAREST = 1e-6


class HeldOut(NamedTuple):
    """For each row: the levels between which its value lies, the median and the 90 % interval."""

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
class Record:
    """`positions` are those of `rows` in the table. `measured` has the lowest and highest
    measured value, or infinity on a side where no row is censored.

    A model that does not cross-fit is fitted again on folds, when `held_out` is first asked for.
    """

    fitted: FittedModel
    rows: Observations
    positions: Array
    measured: Array
    seed: int
    clipping: Clipping
    known: HeldOut | None = None

    @classmethod
    def of(cls, fitted: FittedModel, given: TrainingSet, positions: Array) -> Self:
        rows, known = given.training, None
        some = rows.recorded_rows
        if own := fitted.held_out(rows):
            some, known = own[0], HeldOut.of(own[1], rows[own[0]])
        fitted = replace(fitted, fit=replace(fitted.fit, held_out=None))
        values = rows.y[rows.sides == 0]
        ends = np.where(
            np.isin([-1, 1], rows.sides), [values.min(), values.max()], [-np.inf, np.inf]
        )
        return cls(fitted, rows[some], positions[some], ends, given.seed, given.clipping, known)

    @classmethod
    def from_arrays(cls, fitted: FittedModel, clipping: Clipping, arrays: Arrays) -> Self:
        rows, known = Observations(**unnest("rows", arrays)), unnest("known", arrays)
        own = arrays["positions"], arrays["measured"], int(arrays["seed"])
        return cls(fitted, rows, *own, clipping, HeldOut(**known) if known else None)

    def arrays(self) -> Arrays:
        own = {"positions": self.positions, "measured": self.measured, "seed": np.array(self.seed)}
        known = self.known._asdict() if self.known else {}
        return own | nest("rows", self.rows.arrays()) | nest("known", known)

    @property
    def held_out(self) -> HeldOut:
        if self.known is None:
            rows, everything = self.rows, np.arange(len(self.rows))
            groups = rows.copies() if rows.groups is None else rows.groups
            folds = make_folds(len(rows), FOLDS, stream(self.seed, "folds"), groups)
            rests = (rows[np.setdiff1d(everything, fold)] for fold in folds)
            sets = [TrainingSet(rest, self.seed, None, self.clipping) for rest in rests]
            fits = fit_models(self.fitted.model, sets)
            parts = [
                HeldOut.of(f.predict(rows.x[i]), rows[i]) for f, i in zip(fits, folds, strict=True)
            ]
            self.known = HeldOut(*np.hstack(parts)[:, np.argsort(np.concatenate(folds))])
        return self.known

    def is_beyond_measured(self, values: Array) -> Array:
        """Past every measured value, on a side where rows were censored."""
        return (values < self.measured[0]) | (values > self.measured[1])

    def is_outside(self, x: Array) -> Array:
        """Further beyond the range of the rows' inputs than a few of their spacings."""
        low, high = np.fmin.reduce(self.rows.x), np.fmax.reduce(self.rows.x)
        slack = 3 * (high - low) / len(self.rows)
        return ((x < low - slack) | (x > high + slack)).any(axis=1)

"""From rows in their own units to the task that a model sees."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.fitting.trend.index import Index
from aleator.fitting.trend.laws import Known
from aleator.models.interface import Task
from aleator.transforms.clipping import NO_CLIPPING, Clipping
from aleator.transforms.imputation import Imputation
from aleator.transforms.limits import Limits
from aleator.transforms.scaling import Scaling

# Inputs further out than this many standard deviations would overflow single precision.
_MAX_INPUT = 1e6


@dataclass(frozen=True)
class TrainingSet:
    """Everything that a fit may see. Test rows are no part of it."""

    training: Observations
    seed: int
    validation: Observations | None = None
    clipping: Clipping = NO_CLIPPING
    known: tuple[Known, ...] = ()


@dataclass(frozen=True)
class Preprocessing:
    """Clipping, filling gaps and scaling. New inputs are clipped too; a test target never is."""

    input_limits: Limits
    target_limits: Limits
    imputation: Imputation
    inputs: Scaling
    target: Scaling
    index: Index | None = None

    @classmethod
    def learn(cls, given: TrainingSet, index: Index | None = None) -> Self:
        rows = replace(given.training, x=index.apply(given.training.x)) if index else given.training
        typical = rows.thinned()
        x_limits = Limits.learn(typical.x, given.clipping.inputs)
        y_limits = Limits.learn(typical.y, given.clipping.target)
        x, y = x_limits.apply(rows.x), y_limits.apply(rows.y)
        gaps = Imputation.learn(x)
        inputs, target = (Scaling.standard(values, rows.weights) for values in (gaps.apply(x), y))
        return cls(x_limits, y_limits, gaps, inputs, target, index)

    def with_target(self, given: TrainingSet) -> Self:
        """The same for the inputs, and learned again for these targets."""
        limits = Limits.learn(given.training.thinned().y, given.clipping.target)
        target = Scaling.standard(limits.apply(given.training.y), given.training.weights)
        return replace(self, target_limits=limits, target=target)

    def apply(self, x: Array) -> Array:
        x = self.index.apply(x) if self.index else x
        filled = self.imputation.apply(self.input_limits.apply(x))
        return np.clip(self.inputs.apply(filled), -_MAX_INPUT, _MAX_INPUT)

    def task(self, given: TrainingSet) -> Task:
        def standardised(rows: Observations) -> Observations:
            y = self.target.apply(self.target_limits.apply(rows.y))
            return replace(rows, x=self.apply(rows.x), y=y)

        return Task(
            training=standardised(given.training),
            validation=standardised(given.validation) if given.validation else None,
            seed=given.seed,
            target_scale=float(self.target.scale),
        )

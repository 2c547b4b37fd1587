"""The one path from rows in their own units to a fitted model, for the workflow and Regressor."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from aleator.arrays import Array, Arrays, nest, unnest
from aleator.distributions.predictive import Predictive
from aleator.errors import DivergedError
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.registry import refuse_untaken
from aleator.observations import Observations
from aleator.preprocessing.clipping import NO_CLIPPING, Clipping
from aleator.preprocessing.imputation import Imputation
from aleator.preprocessing.limits import Limits
from aleator.preprocessing.scaling import Scaling

# Inputs further out than this many standard deviations would overflow single precision.
_MAX_INPUT = 1e6
_CHUNK_ROWS = 2048


@dataclass(frozen=True)
class TrainingSet:
    """Everything that a fit may see. Test rows are no part of it."""

    training: Observations
    seed: int
    validation: Observations | None = None
    clipping: Clipping = NO_CLIPPING


@dataclass(frozen=True)
class Preprocessing:
    """Clipping, filling gaps and scaling. New inputs are clipped too; a test target never is."""

    input_limits: Limits
    target_limits: Limits
    imputation: Imputation
    inputs: Scaling
    target: Scaling

    @classmethod
    def learn(cls, given: TrainingSet) -> Self:
        rows, typical = given.training, given.training.thinned()
        x_limits = Limits.learn(typical.x, given.clipping.inputs)
        y_limits = Limits.learn(typical.y, given.clipping.target)
        x, y = x_limits.apply(rows.x), y_limits.apply(rows.y)
        gaps = Imputation.learn(x)
        scalings = (Scaling.standard(values, rows.weights) for values in (gaps.apply(x), y))
        return cls(x_limits, y_limits, gaps, *scalings)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        x_limits, y_limits, gaps, x, y = (unnest(field.name, arrays) for field in fields(cls))
        return cls(
            Limits(**x_limits), Limits(**y_limits), Imputation(**gaps), Scaling(**x), Scaling(**y)
        )

    def arrays(self) -> Arrays:
        parts = [nest(name, step._asdict()) for name, step in vars(self).items()]
        return {name: array for part in parts for name, array in part.items()}

    def apply(self, x: Array) -> Array:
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


@dataclass(frozen=True)
class FittedModel:
    model: Model[Any]
    preprocessing: Preprocessing
    fit: Fit

    @classmethod
    def from_arrays(cls, model: Model[Any], arrays: Arrays) -> Self:
        preprocessing = Preprocessing.from_arrays(unnest("preprocessing", arrays))
        return cls(model, preprocessing, Fit(unnest("state", arrays)))

    def arrays(self) -> Arrays:
        """All that prediction needs besides the model's name and settings."""
        return nest("preprocessing", self.preprocessing.arrays()) | nest("state", self.state)

    @property
    def state(self) -> Arrays:
        if self.fit.state is None:
            raise DivergedError("Training diverged. Lower the model's learning_rate setting.")
        return self.fit.state

    def predict(self, x: Array) -> Predictive:
        chunks = (x[start : start + _CHUNK_ROWS] for start in range(0, len(x), _CHUNK_ROWS))
        parts = [self._predictor(self.preprocessing.apply(chunk)) for chunk in chunks]
        target = self.preprocessing.target
        predictive = Predictive.concatenate(parts).affine(float(target.scale), target.centre)
        if not predictive.is_finite():
            raise DivergedError(
                "The model's predictions are not finite. Check the inputs for extreme values."
            )
        return predictive

    def get_ready(self) -> None:
        """Do now what the first prediction would: a Gaussian process factorises its kernel."""
        if self.fit.state is not None:
            _ = self._predictor

    @cached_property
    def _predictor(self) -> Predictor:
        return self.model.predictor(self.state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_predictor"}


def fit_models(model: Model[Any], sets: Sequence[TrainingSet]) -> list[FittedModel]:
    """Fit the model to each set, learning all preprocessing from that set's training rows."""
    for each in sets:
        refuse_untaken(model, each.training.arrays())
    steps = [Preprocessing.learn(rows) for rows in sets]
    fits = model.fit([step.task(rows) for step, rows in zip(steps, sets, strict=True)])
    return [FittedModel(model, step, fit) for step, fit in zip(steps, fits, strict=True)]

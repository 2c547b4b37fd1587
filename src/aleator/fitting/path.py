"""The one path from rows in their own units to a fitted model, for the workflow and Regressor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.errors import DivergedError
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.fitting.gaps import merge_draws
from aleator.fitting.reference import DRAWS, Reference, sample_reference
from aleator.fitting.standardising import Preprocessing, TrainingSet
from aleator.fitting.target_scale import TargetScale
from aleator.models.interface import Fit, Model, Predictor
from aleator.models.predictors import means
from aleator.models.registry import refuse_untaken

_CHUNK_ROWS = 2048
# A model has learned what a gap in an input means if this many training rows have one, and if its
# 90 % intervals cover this share of them.
_GAPS_TO_LEARN, _GAP_COVERAGE = 10, 0.8


@dataclass(frozen=True)
class FittedModel:
    """`inputs` is a sample of the training inputs, which a model saved in format 1 lacks.

    `learned_gaps` marks the inputs whose gaps are left to the model. Any other is averaged over.
    """

    model: Model[Any]
    preprocessing: Preprocessing
    fit: Fit
    scale: TargetScale | None = None
    inputs: Array | None = None
    learned_gaps: Array | None = None

    @classmethod
    def from_arrays(cls, model: Model[Any], arrays: Arrays) -> Self:
        preprocessing = Preprocessing.from_arrays(unnest("preprocessing", arrays))
        scale = TargetScale.from_arrays(unnest("scale", arrays)) if "scale/span" in arrays else None
        fit = Fit(unnest("state", arrays))
        return cls(
            model, preprocessing, fit, scale, arrays.get("inputs"), arrays.get("learned_gaps")
        )

    def arrays(self) -> Arrays:
        """All that prediction needs besides the model's name and settings."""
        arrays = nest("preprocessing", self.preprocessing.arrays()) | nest("state", self.state)
        if self.inputs is not None and self.learned_gaps is not None:
            arrays |= {"inputs": self.inputs, "learned_gaps": self.learned_gaps}
        return arrays | (nest("scale", self.scale.arrays()) if self.scale else {})

    @property
    def state(self) -> Arrays:
        if self.fit.state is None:
            raise DivergedError("Training diverged. Lower the model's learning_rate setting.")
        return self.fit.state

    def explain(self) -> str:
        scale = self.scale.explain(self.model.target) if self.scale else ""
        return f"{self.model.explain(self.state)} {scale}".strip()

    def predict(self, x: Array) -> Predictive:
        open_gaps = np.zeros(x.shape, bool) if self.learned_gaps is None else ~self.learned_gaps
        gappy = (np.isnan(x) & open_gaps).any(axis=1)
        whole, others = np.flatnonzero(~gappy), np.flatnonzero(gappy)
        parts = [self._in_units(*self._latent(x[rows])) for rows in _chunks(whole, _CHUNK_ROWS)]
        parts += [self._with_gaps(x[rows]) for rows in _chunks(others, _CHUNK_ROWS // DRAWS)]
        predictive = Predictive.concatenate(parts)
        if not predictive.is_finite():
            raise DivergedError(
                "The model's predictions are not finite. Check the inputs for extreme values."
            )
        return (
            predictive[np.argsort(np.concatenate([whole, others]))] if len(others) else predictive
        )

    def mean(self, x: Array) -> Array:
        """Behind a link or bounds, and with gaps, it takes the whole distribution."""
        if self.scale or np.isnan(x).any():
            return self.predict(x).mean
        chunks = (
            self.preprocessing.apply(x[rows]) for rows in _chunks(np.arange(len(x)), _CHUNK_ROWS)
        )
        mean = np.concatenate([means(self._predictor, chunk) for chunk in chunks])
        mean = self.preprocessing.target.centre + self.preprocessing.target.scale * mean
        return mean if np.isfinite(mean).all() else self.predict(x).mean

    def held_out(self, rows: Observations) -> tuple[Array, Predictive] | None:
        """Positions among the training rows, and the model's own held-out predictions for them."""
        if self.fit.held_out is None:
            return None
        piled = np.isin(rows.y, self.scale.piles if self.scale else ())
        body, (some, latent) = np.flatnonzero(~piled), self.fit.held_out
        seen, target = body[some], self.preprocessing.target
        unseen = np.setdiff1d(rows.recorded_rows, seen)
        masses = self._masses(self.preprocessing.apply(rows.x[seen]))
        parts = [self._in_units(latent.affine(float(target.scale), target.centre), masses)]
        parts += [self.predict(rows.x[unseen])] if len(unseen) else []
        positions = np.concatenate([seen, unseen])
        return np.sort(positions), Predictive.concatenate(parts)[np.argsort(positions)]

    def is_novel(self, x: Array) -> Array:
        return np.concatenate([self._reference.is_novel(part) for part in _chunks(x, _CHUNK_ROWS)])

    def get_ready(self) -> None:
        """Do now what the first prediction would: a Gaussian process factorises its kernel."""
        if self.fit.state is not None:
            _ = self._predictor

    def _latent(self, x: Array) -> tuple[Predictive, Array]:
        """The model's distribution on the link's scale, and the probability of each pile."""
        inputs, target = self.preprocessing.apply(x), self.preprocessing.target
        latent = self._predictor(inputs).affine(float(target.scale), target.centre)
        return latent, self._masses(inputs)

    def _masses(self, inputs: Array) -> Array:
        return self.scale.masses(inputs) if self.scale else np.empty((len(inputs), 0))

    def _in_units(self, latent: Predictive, masses: Array) -> Predictive:
        return self.scale.undo(latent, masses) if self.scale and latent.is_finite() else latent

    def _with_gaps(self, x: Array) -> Predictive:
        left = (np.isnan(x) & self.learned_gaps)[:, None]
        completed = np.where(left, np.nan, self._reference.completions(x))
        latent, masses = self._latent(completed.reshape(-1, x.shape[1]))
        masses = masses.reshape(len(x), DRAWS, -1)
        merged = merge_draws(latent, np.maximum(1 - masses.sum(axis=2), 1e-12))
        return self._in_units(merged, masses.mean(axis=1))

    @cached_property
    def _predictor(self) -> Predictor:
        return self.model.predictor(self.state)

    @cached_property
    def _reference(self) -> Reference:
        assert self.inputs is not None
        return Reference(self.inputs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def fit_models(model: Model[Any], sets: Sequence[TrainingSet]) -> list[FittedModel]:
    """Fit the model to each set, learning all preprocessing from that set's training rows."""
    unfitted, tasks = [], []
    for given in sets:
        refuse_untaken(model, given.training.arrays())
        step, rows = Preprocessing.learn(given), given.training
        if rows.recorded is None:
            rows = rows.recording(subsample(len(rows), None, given.seed, "record"))
            given = replace(given, training=rows)
        scale = None
        if model.target.target_link != "none" or model.target.target_bounds is not None:
            scale = TargetScale.learn(replace(rows, x=step.apply(rows.x)), model.target, given.seed)
        if scale:
            validation = given.validation and scale.apply(given.validation, given.seed)
            given = replace(given, training=scale.apply(rows, given.seed), validation=validation)
            step = step.with_target(given)
        tasks.append(step.task(given))
        inputs = sample_reference(rows.thinned().x, given.seed)
        unfitted.append(FittedModel(model, step, Fit(None), scale, inputs))
    fitted = [replace(each, fit=fit) for each, fit in zip(unfitted, model.fit(tasks), strict=True)]
    return [
        replace(each, learned_gaps=_learned_gaps(each, given.training))
        for each, given in zip(fitted, sets, strict=True)
    ]


def _learned_gaps(fitted: FittedModel, rows: Observations) -> Array:
    learned = np.isnan(rows.x).sum(axis=0) >= _GAPS_TO_LEARN
    if learned.any() and fitted.fit.state is not None:
        gappy = rows[np.isnan(rows.x[:, learned]).any(axis=1)].sampled(_CHUNK_ROWS, 0, "gaps")
        try:
            lower, upper = fitted.predict(gappy.x).interval(0.9)
        except DivergedError:
            return learned
        missing, slack = np.isnan(gappy.x), 1e-3 * rows.y.std()
        covered = (lower - slack <= gappy.y) | (gappy.sides > 0)
        covered &= (gappy.y <= upper + slack) | (gappy.sides < 0)
        learned &= covered @ missing.astype(int) >= _GAP_COVERAGE * missing.sum(axis=0)
    return learned


def _chunks(rows: Array, size: int) -> list[Array]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]

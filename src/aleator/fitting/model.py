"""One target's whole fit, and its predictions in the target's units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aleator.core.arrays import CHUNK_ROWS, Array, Arrays, chunks, in_chunks
from aleator.core.errors import DivergedError, InputError
from aleator.distributions.predictive import Predictive
from aleator.fitting.gaps import merge_draws
from aleator.fitting.reference import DRAWS
from aleator.fitting.sample import TrainingSample
from aleator.fitting.standardising import Preprocessing
from aleator.fitting.target_scale import TargetScale
from aleator.models.interface import Fit, Model, Predictor
from aleator.models.predictors import means
from aleator.transforms.clipping import Clipping


@dataclass(frozen=True)
class FittedModel:
    """A model fitted to one target, with the transforms around it.

    Attributes
    ----------
    scale
        The target's link, bounds and piles, if it has any.
    private
        Some training rows. A file of format 1 has none.
    learned_gaps
        Marks the inputs whose gaps are left to the model. Any other gap is averaged over.
    calibration
        Conformal residuals, if rows were kept back for them.
    """

    model: Model[Any]
    clipping: Clipping
    preprocessing: Preprocessing
    fit: Fit
    scale: TargetScale | None = None
    private: TrainingSample | None = None
    learned_gaps: Array | None = None
    calibration: Array | None = None

    @property
    def state(self) -> Arrays:
        if self.fit.state is None:
            raise DivergedError("Training diverged. Lower the model's learning_rate setting.")
        return self.fit.state

    @property
    def sample(self) -> TrainingSample:
        """`private`, for an answer that cannot do without it."""
        if self.private is None:
            raise InputError("This model was saved without its training rows. Fit it again.")
        return self.private

    def explain(self) -> str:
        scale = self.scale.explain(self.model.target) if self.scale else ""
        return f"{self.model.explain(self.state)} {scale}".strip()

    def predict(self, x: Array) -> Predictive:
        open_gaps = np.zeros(x.shape, bool) if self.learned_gaps is None else ~self.learned_gaps
        gappy = (np.isnan(x) & open_gaps).any(axis=1)
        whole, others = np.flatnonzero(~gappy), np.flatnonzero(gappy)
        parts = [self.in_units(*self._latent(x[rows])) for rows in chunks(whole)]
        parts += [self._with_gaps(x[rows]) for rows in chunks(others, CHUNK_ROWS // DRAWS)]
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
        if not self.scale and not np.isnan(x).any():
            mean = in_chunks(lambda rows: means(self._predictor, self.preprocessing.apply(rows)), x)
            mean = self.preprocessing.target.centre + self.preprocessing.target.scale * mean
            if np.isfinite(mean).all():
                return mean
        return in_chunks(lambda rows: self.predict(rows).mean, x)

    def get_ready(self) -> None:
        """Do now what the first prediction would: a Gaussian process factorises its kernel."""
        if self.fit.state is not None:
            _ = self._predictor

    def masses(self, inputs: Array) -> Array:
        """The probability of each pile, shape (rows, piles), for standardised inputs."""
        return self.scale.masses(inputs) if self.scale else np.empty((len(inputs), 0))

    def in_units(self, standardised: Predictive, masses: Array) -> Predictive:
        """The target's distribution, from the model's for the standardised and linked target."""
        target = self.preprocessing.target
        latent = standardised.affine(float(target.scale), target.centre)
        return self.scale.undo(latent, masses) if self.scale and latent.is_finite() else latent

    def _latent(self, x: Array) -> tuple[Predictive, Array]:
        inputs = self.preprocessing.apply(x)
        return self._predictor(inputs), self.masses(inputs)

    def _with_gaps(self, x: Array) -> Predictive:
        left = (np.isnan(x) & self.learned_gaps)[:, None]
        completed = np.where(left, np.nan, self.sample.reference.completions(x))
        latent, masses = self._latent(completed.reshape(-1, x.shape[1]))
        masses = masses.reshape(len(x), DRAWS, -1)
        merged = merge_draws(latent, np.maximum(1 - masses.sum(axis=2), 1e-12))
        return self.in_units(merged, masses.mean(axis=1))

    @cached_property
    def _predictor(self) -> Predictor:
        return self.model.predictor(self.state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

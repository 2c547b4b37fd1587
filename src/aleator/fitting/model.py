"""One target's whole fit, and its predictions in the target's units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from aleator.core.arrays import CHUNK_ROWS, Array, Arrays, chunks, in_chunks
from aleator.core.errors import DivergedError
from aleator.core.observations import Observations
from aleator.distributions.link import Link
from aleator.distributions.predictive import Predictive
from aleator.fitting import conformal
from aleator.fitting.errors.model import ErrorModel
from aleator.fitting.extent import Extent, without_rows
from aleator.fitting.gaps import merge_draws
from aleator.fitting.reference import DRAWS
from aleator.fitting.sample import TrainingSample
from aleator.fitting.standardising import Preprocessing
from aleator.fitting.steps import Steps, kept_to
from aleator.fitting.target_scale import TargetScale
from aleator.fitting.trend.laws import Known
from aleator.fitting.trend.ordering import Trend
from aleator.models.interface import Fit, Model, Predictor
from aleator.models.predictors import means
from aleator.transforms.clipping import Clipping

# For some rows: the distribution on the link's scale, and each pile's probability.
_Answer = Callable[[Array], tuple[Predictive, Array]]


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
    errors
        The error model, if the fit has the setting for it.
    known, trend
        What the engineer knows of some inputs, and what keeps the answers to that.
    steps
        The values to which the answers are rounded, for a target that takes few.
    """

    model: Model[Any]
    clipping: Clipping
    preprocessing: Preprocessing
    fit: Fit
    scale: TargetScale | None = None
    private: TrainingSample | None = None
    learned_gaps: Array | None = None
    calibration: Array | None = None
    errors: ErrorModel | None = None
    known: tuple[Known, ...] = ()
    trend: Trend | None = None
    steps: Steps | None = None

    @property
    def state(self) -> Arrays:
        if self.fit.state is None:
            raise DivergedError("Training diverged. Lower the model's learning_rate setting.")
        return self.fit.state

    @property
    def sample(self) -> TrainingSample:
        """`private`, for an answer that cannot do without it."""
        if self.private is None:
            raise without_rows()
        return self.private

    @property
    def extent(self) -> Extent | None:
        return self.private.extent if self.private else None

    @property
    def link(self) -> Link:
        return self.scale.link if self.scale else Link.of()

    @property
    def piles(self) -> Array:
        return self.scale.piles if self.scale else np.empty(0)

    def changed(self, **fields: Any) -> Self:
        """With other fields around the same fit, whose predictor need not be made again."""
        other = replace(self, **fields)
        vars(other).update({name: v for name, v in vars(self).items() if name == "_predictor"})
        return other

    @cached_property
    def derived(self) -> dict[str, Any]:
        """What questions have worked out, for the next ones. It is not saved."""
        return {}

    def free(self) -> Self:
        """The fit whose own answers are then put in order by the trend, and rounded to steps."""
        if (self.trend or self.steps) and "free" not in self.derived:
            self.get_ready()
            self.derived["free"] = self.changed(trend=None, steps=None)
        free: Self = self.derived.get("free", self)
        return free

    def explain(self, with_parts: bool = True) -> str:
        parts = self.model.explain(self.state) if with_parts else ""
        has_law = any(each.has_law for each in self.known)  # which sets the scale
        scale = self.scale.explain(self.model.target) if self.scale and not has_law else ""
        errors = self.errors.explain() if self.errors else ""
        return " ".join(filter(None, [parts, scale, errors]))

    def predict(self, x: Array, ranges: Array | None = None) -> Predictive:
        """`ranges` has the lowest and highest value that each gap can have: (rows, inputs, 2)."""
        if self.trend or self.steps:
            return kept_to(self.trend, self.steps, self.free().predict, x, ranges)
        parts = []
        for rows in chunks(np.arange(len(x))):
            limits = None if ranges is None else ranges[rows]
            parts.append(self.in_units(*self._over_inputs(self._with_errors, x[rows], limits)))
        predictive = Predictive.concatenate(parts)
        if not predictive.is_finite():
            raise DivergedError(
                "The model's predictions are not finite. Check the inputs for extreme values."
            )
        return predictive

    def mean(self, x: Array) -> Array:
        """Behind a link or bounds, and with gaps, it takes the whole distribution."""
        is_moved = self.scale or self.trend or (self.errors and self.errors.moves_mean)
        if not (is_moved or np.isnan(x).any()):
            known, shift = self.errors.with_known_labels(x) if self.errors else (x, 0)
            target = self.preprocessing.target
            mean = target.centre + target.scale * (self.latent_mean(known) + shift)
            if np.isfinite(mean).all():
                return mean
        return in_chunks(lambda rows: self.predict(rows).mean, x)

    def interval(
        self, x: Array, level: float, side: str, predicted: Predictive | None = None
    ) -> tuple[Array, Array]:
        """`predicted` spares the work if the rows' distributions are at hand."""
        predicted = self.predict(x) if predicted is None else predicted
        return conformal.interval(predicted, self.calibration, level, side)

    def is_novel(self, x: Array) -> Array:
        return self.sample.reference.unlikeness(x) > 1

    def allows_for_unknown(self, label: Array) -> bool:
        """Whether the error bars hold for an unseen level of the label with these indicators."""
        effects = self.errors.labels.values() if self.errors else ()
        if any(label[0] in effect.columns for effect in effects):
            return True
        # Rare levels in training, which have no indicator, show what to expect of one.
        return bool(self.private and (self.private.rows.x[:, label].sum(axis=1) == 0).any())

    def latent(self, x: Array, ranges: Array | None = None) -> tuple[Predictive, Array]:
        """The model's distribution of the standardised, linked target, and each pile's probability.

        It is without the error model, but for unseen labels, which get the mean of the known ones.
        """
        return self._over_inputs(self._as_given, x, ranges)

    def open_gaps(self, x: Array) -> Array:
        """Marks the gaps that are averaged over, and not left to the model."""
        return np.isnan(x) & (False if self.learned_gaps is None else ~self.learned_gaps)

    def latent_mean(self, x: Array) -> Array:
        """The mean of `latent`, with each gap filled as in training."""
        return in_chunks(lambda rows: means(self._predictor, self.preprocessing.apply(rows)), x)

    def linked(self, rows: Observations) -> Observations:
        """Those that are in no pile, with their targets on the scale of `latent`."""
        rows = self.scale.apply(rows, self.sample.seed) if self.scale else rows
        return replace(rows, y=self.preprocessing.target.apply(rows.y))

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

    def _as_given(self, x: Array) -> tuple[Predictive, Array]:
        x, shift = self.errors.with_known_labels(x) if self.errors else (x, np.zeros(1))
        inputs = self.preprocessing.apply(x)
        latent = self._predictor(inputs)
        return latent.affine(1, shift) if shift.any() else latent, self.masses(inputs)

    def _with_errors(self, x: Array) -> tuple[Predictive, Array]:
        latent, masses = self._as_given(x)
        if self.errors and latent.is_finite():
            return self.errors.distribution(x, latent), masses
        return latent, masses

    def _over_inputs(
        self, answer: _Answer, x: Array, ranges: Array | None
    ) -> tuple[Predictive, Array]:
        """The `answer` for each row, mixed over what its open gaps could be."""
        is_open = self.open_gaps(x)
        if ranges is not None and self.private:
            is_open |= np.isnan(x) & np.isfinite(ranges).any(axis=2)
        whole, gappy = np.flatnonzero(~is_open.any(axis=1)), np.flatnonzero(is_open.any(axis=1))
        parts = [answer(x[rows]) for rows in chunks(whole)]
        for rows in chunks(gappy, CHUNK_ROWS // DRAWS):
            drawn = self.sample.reference.completions(
                x[rows], None if ranges is None else ranges[rows]
            )
            completed = np.where(is_open[rows, None], drawn, x[rows, None])
            latent, masses = answer(completed.reshape(-1, x.shape[1]))
            masses = masses.reshape(len(rows), DRAWS, -1)
            in_no_pile = np.maximum(1 - masses.sum(axis=2), 1e-12)
            parts.append((merge_draws(latent, in_no_pile), masses.mean(axis=1)))
        latent = Predictive.concatenate([each for each, _ in parts])
        masses = np.vstack([each for _, each in parts])
        order = np.argsort(np.concatenate([whole, gappy]))
        return (latent[order], masses[order]) if len(gappy) else (latent, masses)

    @cached_property
    def _predictor(self) -> Predictor:
        return self.model.predictor(self.state)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_predictor", "derived")
        }

"""A small network that answers in a fit's place, and holds none of its rows.

`saving.imitation` trains it. The exports repeat its sums in other languages.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, ndtri, softmax

from aleator.core.arrays import Array, Arrays, chunks, in_chunks
from aleator.core.errors import InputError
from aleator.distributions.link import Link
from aleator.distributions.linked import Linked
from aleator.distributions.predictive import Predictive
from aleator.fitting.conformal import model_interval
from aleator.fitting.extent import Extent, without_rows
from aleator.fitting.steps import Steps, kept_to
from aleator.fitting.trend.ordering import Trend
from aleator.training.backend import silu

COMPONENTS = 5
# The network's outputs, all on the link's scale. `DEPTHS` are the logarithms of how many spreads
# the B- and A-basis lie from the centre, below it and then above. Each component of the shape has a
# logit, the asinh of its mean and the log of its width, in spreads. Each pile has a logit.
CENTRE, LOG_SPREAD, EPISTEMIC, NOVELTY = range(4)
DEPTHS, SHAPE, PILES = slice(4, 8), slice(8, 8 + 3 * COMPONENTS), slice(8 + 3 * COMPONENTS, None)
# Other tolerance bounds are tabulated at these shares beyond the bound, and at these confidences.
SHARES = np.array([1e-4, 1e-3, 0.01, 0.03, 0.06, 0.1, 0.25, 0.5])
CONFIDENCES = np.array([0.5, 0.75, 0.9, 0.95, 0.99, 0.999])
# Which of the two bases each of those shares is reckoned from.
BASIS_OF_SHARE = (SHARES < 0.05).astype(int)
# The network is taught as far as this many training ranges beyond each end.
REACH = 3.0
MAX_EXPONENT = 12.0
_WITHIN_RANGE = (np.arange(8) + 0.5) / 8


class Ramps(NamedTuple):
    """The network's features. Each rises from 0 to 1 along a part of one input's axis.

    `at_gap` is its value where the input is missing. One without a slope marks just that.
    """

    column: Array
    start: Array
    slope: Array
    at_gap: Array

    def apply(self, x: Array) -> Array:
        values = x.take(self.column, axis=1)
        values -= self.start
        features = np.multiply(values, self.slope, out=np.empty(values.shape, np.float32))
        features.clip(0, 1, out=features)
        return (
            np.where(np.isnan(features), self.at_gap, features) if np.isnan(x).any() else features
        )


class Imitator(NamedTuple):
    """A SiLU network on the ramps. `line` adds a linear term to its centre.

    `origin` and `unit` take the centre and the spread to the link's scale.
    """

    ramps: Ramps
    weights: Arrays
    biases: Arrays
    line: Array
    origin: float
    unit: float

    @property
    def layers(self) -> list[tuple[Array, Array]]:
        return [(self.weights[name], self.biases[name]) for name in sorted(self.weights)]

    def outputs(self, x: Array) -> Array:
        hidden = features = self.ramps.apply(x)
        *inner, (weights, biases) = self.layers
        for matrix, offsets in inner:
            hidden = hidden @ matrix
            hidden += offsets
            hidden = silu(hidden)
        outputs = (hidden @ weights + biases).astype(float)
        outputs[:, CENTRE] = self.origin + self.unit * (outputs[:, CENTRE] + features @ self.line)
        outputs[:, 1:] = outputs[:, 1:].clip(-MAX_EXPONENT, MAX_EXPONENT)
        outputs[:, LOG_SPREAD] += np.log(self.unit)
        return outputs


@dataclass(frozen=True)
class CompactModel:
    """One target of a saved model whose companion is absent.

    Attributes
    ----------
    taught
        The middle of each input's range, and one over the distance from it to which the network was
        taught. Further out, the spread grows with the distance.
    reins
        Behind a logarithm, one stray component would be the mean. These are the lowest and highest
        location of a component and its largest width, unless the row's own centre or spread goes
        further; and the largest spread.
    depths
        Shape (sides, SHARES, CONFIDENCES): a bound's depth over that of its basis. None if the fit
        gave no tolerance bounds.
    extent
        None if the fit had no training rows.
    takes_unknown
        Marks the indicators of labels whose unseen levels the fit allows for.
    error
        How far the centre lies from the fit's: the root mean square, in the fit's spreads.
    is_conformal
        Whether the fit's intervals rest on calibration rows.
    trend, steps
        The fit's own, which put the network's answers in order and round them.
    """

    network: Imitator
    link: Link
    piles: Array
    taught: Array
    reins: Array
    depths: Array | None
    extent: Extent | None
    takes_unknown: Array
    error: float
    is_conformal: bool
    trend: Trend | None = None
    steps: Steps | None = None

    def free(self) -> Self:
        return replace(self, trend=None, steps=None)

    def predict(self, x: Array, ranges: Array | None = None) -> Predictive:
        if self.trend or self.steps:
            return kept_to(self.trend, self.steps, self.free().predict, x, ranges)
        outputs = self._outputs(x, ranges)
        if (
            self.link.anchors
            or len(self.piles)
            or np.isfinite([self.link.low, self.link.high]).any()
        ):
            return Predictive.from_linked(self._linked(outputs))
        return Predictive(**self._mixture(outputs))

    def mean(self, x: Array) -> Array:
        return in_chunks(lambda rows: self.predict(rows).mean, x)

    def interval(
        self, x: Array, level: float, side: str, predicted: Predictive | None = None
    ) -> tuple[Array, Array]:
        if self.is_conformal:
            raise needs_companion("Conformal intervals")
        if predicted is None and (self.trend or self.steps):
            predicted = self.predict(x)
        # Without the moments, which a whole distribution would work out.
        found = self._linked(self._outputs(x)) if predicted is None else predicted
        return model_interval(lambda p: found.quantile(np.full(len(x), p)), level, side)

    def is_novel(self, x: Array) -> Array:
        if self.extent is None:
            raise without_rows()
        return self._outputs(x)[:, NOVELTY] > 0

    def allows_for_unknown(self, label: Array) -> bool:
        return bool(self.takes_unknown[label[0]])

    def body_bounds(
        self, x: Array, ranges: Array | None, confidence: float, sign: int
    ) -> tuple[Callable[[Array], Array], Array]:
        """Bounds on the link's scale as a function of the share beyond; and the piles' masses."""
        factors, outputs = self.depth_factors(confidence, sign), self._outputs(x, ranges)
        bases = outputs[:, DEPTHS].reshape(-1, 2, 2)[:, int(sign < 0), BASIS_OF_SHARE]
        depths = np.exp(bases) * factors
        depths = np.maximum.accumulate(depths[:, ::-1], axis=1)[:, ::-1]

        def bounds(share: Array) -> Array:
            knots = np.log(SHARES)
            passed = np.clip((np.log(share)[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
            depth = depths[:, 0] + (passed * np.diff(depths)).sum(axis=1) + self.error
            return outputs[:, CENTRE] - sign * np.exp(outputs[:, LOG_SPREAD]) * depth

        return bounds, _masses(outputs)

    def depth_factors(self, confidence: float, sign: int) -> Array:
        """For each of SHARES, the depth of the bound over that of its basis."""
        if self.depths is None:
            raise without_rows()
        between = partial(np.interp, ndtri(confidence), ndtri(CONFIDENCES))
        return np.array([between(of_share) for of_share in self.depths[int(sign < 0)]])

    def _outputs(self, x: Array, ranges: Array | None = None) -> Array:
        outputs = np.vstack([self.network.outputs(rows) for rows in chunks(x, 512)])
        middle, per_reach = self.taught
        further = np.fmax.reduce(np.abs(x - middle) * per_reach, axis=1, initial=1)
        outputs[:, LOG_SPREAD] += np.log(further)
        if ranges is not None and self.extent:
            limited = np.isnan(x) & np.isfinite(ranges).any(axis=2)
            if (rows := limited.any(axis=1)).any():
                ends = ranges[rows].clip(self.extent.low[:, None], self.extent.high[:, None])
                values = ends[..., 0] + np.multiply.outer(_WITHIN_RANGE, np.diff(ends)[..., 0])
                drawn = np.where(limited[rows], values, x[rows])
                outputs[rows] = _merged(np.array([self._outputs(each) for each in drawn]))
        outputs[:, LOG_SPREAD] = np.minimum(outputs[:, LOG_SPREAD], np.log(self.reins[3]))
        return outputs

    def _mixture(self, outputs: Array) -> Arrays:
        centre, spread = outputs[:, CENTRE, None], np.exp(outputs[:, LOG_SPREAD, None])
        logits, offsets, log_widths = np.split(outputs[:, SHAPE], 3, axis=1)
        first, last, widest, _ = self.reins
        loc = (centre + spread * np.sinh(offsets)).clip(
            np.minimum(first, centre - 2 * spread), np.maximum(last, centre + 2 * spread)
        )
        scale = np.minimum(spread * np.exp(log_widths), np.maximum(widest, 1.5 * spread))
        fields = {"loc": loc, "scale": scale, "weight": softmax(logits, axis=1)}
        fields["df"] = np.full(loc.shape, np.inf)
        fields["model_variance"] = expit(outputs[:, EPISTEMIC, None]) * scale**2
        return {name: field[:, None] for name, field in fields.items()}

    def _linked(self, outputs: Array) -> Linked:
        atoms = np.stack(np.broadcast_arrays(self.piles, _masses(outputs)), axis=-1)
        return Linked.of(self._mixture(outputs), self.link, atoms)


def needs_companion(what: str) -> InputError:
    return InputError(
        f"{what} cannot come from the shared file of a model alone. Put its companion beside it: "
        "the file of the same name that ends in .private."
    )


def _masses(outputs: Array) -> Array:
    odds = np.exp(outputs[:, PILES])
    return odds / (1 + odds.sum(axis=1, keepdims=True))


def _merged(drawn: Array) -> Array:
    """The outputs of a row that could be any of these, shape (draws, rows, outputs)."""
    merged = drawn.mean(axis=0)
    variance = np.exp(2 * drawn[..., LOG_SPREAD]).mean(axis=0) + drawn[..., CENTRE].var(axis=0)
    merged[:, LOG_SPREAD] = np.log(variance) / 2
    masses = np.mean([_masses(each) for each in drawn], axis=0)
    merged[:, PILES] = np.log(masses / (1 - masses.sum(axis=1, keepdims=True)))
    return merged

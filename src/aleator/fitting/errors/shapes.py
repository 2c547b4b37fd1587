"""The noise: its centre, its scale and its shape, none of which is known for certain.

The body is one of a few usual laws, alone or mixed with the shape that the fitted model gave the
row. Beside it, a small share of values may be wild. The posterior is worked out on a grid.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri, softmax

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.distributions.censoring import log_likelihood
from aleator.distributions.predictive import Predictive
from aleator.fitting.errors import draws

_GUMBEL = 6**0.5 / np.pi
# So many scales of a logistic law hold as much of it as one standard deviation does of a normal.
LOGISTIC_SCALES = 1.66
# Each has mean 0 and variance 1, and a prior probability.
BODIES = {
    "normal": (stats.norm(), 0.42),
    "long lower tail": (stats.gumbel_l(np.euler_gamma * _GUMBEL, _GUMBEL), 0.26),
    "long upper tail": (stats.gumbel_r(-np.euler_gamma * _GUMBEL, _GUMBEL), 0.12),
    "heavy tails": (stats.t(5, scale=0.6**0.5), 0.18),
    "a sharp peak": (stats.laplace(scale=0.5**0.5), 0.02),
}
# The prior probability of each share that the model's own shape may have in the body.
_MODEL_SHARES = {0.0: 0.5, 0.5: 0.25, 0.9: 0.25}
# Wild values: their prior probability, and given that, their rate, their side, and their distance
# in robust standard deviations. A larger prior probability would alone set every A-basis.
_WILD = 0.04
_RATES = {0.005: 0.25, 0.02: 0.3, 0.05: 0.3, 0.12: 0.15}
_LOW_SHARES = {1.0: 0.4, 0.5: 0.3, 0.0: 0.3}
_REACHES = {5.0: 0.17, 7.5: 0.25, 11.0: 0.2, 18.0: 0.13, 35.0: 0.1, 100.0: 0.1, 400.0: 0.05}
# The law of wild values is only assumed, so their reach stays in doubt by this share.
_REACH_DOUBT = 0.15
# A row may be wild from this many robust standard deviations on.
_FAR, _MOST_FAR = 2.5, 120

# Densities are tabulated at these values, evenly spaced in asinh, and quantiles at these scores.
_STEP = 0.08
_VALUES, _SCORES = np.sinh(np.arange(-62, 63) * _STEP), np.linspace(-5, 5, 101)
_QUANTILES = np.array([law.ppf(ndtr(_SCORES)) for law, _ in BODIES.values()])
_GRID, _ZOOMS = np.linspace(-1, 1, 11), 3


class Noise(NamedTuple):
    """The posterior of the noise.

    Attributes
    ----------
    offset, scale, body, model_share, wild_rates, reach
        One entry for each draw. `body` indexes BODIES, and `wild_rates` has a column for each side.
    components
        The mean of the bodies over draws: the weights, means and widths of a few Gaussians.
    wild
        The same for wild values: a rate and a signed distance for each side.
    """

    offset: Array
    scale: Array
    body: Array
    model_share: Array
    wild_rates: Array
    reach: Array
    components: Array
    wild: Array

    @classmethod
    def fit(
        cls,
        errors: Observations,
        model_shape: Predictive | None,
        rng: np.random.Generator,
        only: str | None = None,
    ) -> Self:
        """To the errors in `y`, under flat priors on their centre and on the log of their scale.

        `only` names the one body to consider, and rules out wild values.
        """
        shares = _MODEL_SHARES if model_shape else {0.0: 1.0}
        bodies = [i for i, name in enumerate(BODIES) if only in (None, name)]
        body, share = np.array(list(product(bodies, shares))).T
        chances = [chance for _, chance in BODIES.values()]
        prior = np.log([chances[b] * shares[s] for b, s in product(bodies, shares)])
        rates, reach, wild_prior = _wild_variants(are_possible=not only)
        centre, unit = robust_spread(errors)
        likelihood = _Likelihood(errors, model_shape, centre, unit, rates, reach)
        middle, half = np.array([centre, np.log(unit)]), np.array([1.5 * unit, 1.5])
        for zoom in range(_ZOOMS):
            offsets, logs = middle[:, None] + half[:, None] * _GRID
            grid = np.array(np.meshgrid(offsets, logs)).reshape(2, -1)
            posterior = (
                likelihood(grid[0], grid[1], body.astype(int), share) + prior[:, None] + wild_prior
            )
            if zoom < _ZOOMS - 1:
                marginal = softmax(posterior).sum(axis=(1, 2))
                middle = grid @ marginal
                spread = np.sqrt((grid - middle[:, None]) ** 2 @ marginal)
                half = np.maximum(4.2 * spread, 1.2 * half * np.diff(_GRID)[0])
        point, family, variant = draws.from_grid(posterior, rng)
        jitter = np.array([draws.levels(rng) - 0.5 for _ in half]) * np.diff(_GRID)[0]
        offset, log_scale = grid[:, point] + 0.7 * half[:, None] * jitter
        chance = softmax(posterior)
        by_body = np.bincount(body.astype(int), chance.sum(axis=(0, 2)) * (1 - share), len(BODIES))
        by_side = chance.sum(axis=(0, 1))[:, None] * rates + 1e-300
        distance = np.exp(np.log(reach) @ by_side / by_side.sum(axis=0)) * unit * [-1, 1]
        return cls(
            offset,
            np.exp(log_scale),
            body[family].astype(int),
            share[family],
            rates[variant],
            reach[variant] * unit * np.exp(_REACH_DOUBT * draws.normals(rng)),
            _as_gaussians(by_body / by_body.sum()),
            np.array([by_side.sum(axis=0), distance]),
        )

    def without_wild(self) -> Self:
        return self._replace(wild_rates=0 * self.wild_rates, wild=self.wild * [[0], [1]])

    def depth(self, share: Array, sign: int) -> Array:
        """Shape (rows, draws): how far out each draw has this `share` of values beyond it.

        The `sign` is 1 for the lower tail, and -1 for the upper.
        """
        rate, share = self.wild_rates[:, int(sign < 0)], share[:, None]
        score = ndtri(np.clip((share - rate) / (1 - self.wild_rates.sum(axis=1)), 1e-4, 0.5))
        usual = np.empty(score.shape)
        for index, table in enumerate(_QUANTILES):
            of_body = self.body == index
            usual[:, of_body] = -sign * np.interp(sign * score[:, of_body], _SCORES, table)
        among_wild = ndtri(np.minimum(share / np.maximum(rate, 1e-9), 1))
        return np.maximum(usual * self.scale, self.reach * (1 - among_wild / 2))


def robust_spread(errors: Observations) -> tuple[float, float]:
    """The median, and the standard deviation that the distances from it imply."""
    rows = errors[errors.sides == 0] if (errors.sides == 0).sum() > 2 else errors
    quantile = {"weights": rows.counts, "method": "inverted_cdf"}
    centre = float(np.quantile(rows.y, 0.5, **quantile))  # type: ignore[call-overload]
    distances = np.abs(rows.y - centre)
    usual = float(np.quantile(distances, 0.68, **quantile))  # type: ignore[call-overload]
    unit = max(usual, 0.05 * float(np.mean(np.minimum(distances, 20))), 1e-3)
    return _with_censored(errors, centre, unit) if errors.sides.any() else (centre, unit)


def _with_censored(errors: Observations, centre: float, unit: float) -> tuple[float, float]:
    """The same from a logistic law, as the measured rows alone all lie to one side."""
    y, sides = np.clip((errors.y - centre) / unit, -12, 12), errors.sides

    def loss(values: Array) -> float:
        z = (y - values[0]) / np.exp(values[1])
        measured = np.logaddexp(0, z) + np.logaddexp(0, -z) + values[1]
        rows = np.where(sides == 0, measured, np.logaddexp(0, sides * z))
        return float(errors.counts @ rows + values @ values / 8)

    middle, log_scale = minimize(loss, [0, -0.5], bounds=[(-12, 12), (-5, 3)]).x
    return centre + unit * middle, unit * LOGISTIC_SCALES * np.exp(log_scale)


class _Likelihood:
    """Of the errors, for each point of a grid, each body and each kind of wild values."""

    def __init__(
        self,
        errors: Observations,
        model_shape: Predictive | None,
        centre: float,
        unit: float,
        rates: Array,
        reach: Array,
    ) -> None:
        self.errors, sides = errors, errors.sides
        with np.errstate(all="ignore"):
            laws = [[law.logcdf, law.logpdf, law.logsf] for law, _ in BODIES.values()]
            self.tables = [np.array([f(_VALUES) for f in law])[sides + 1] for law in laws]
            if model_shape:
                columns = [log_likelihood(model_shape, value, errors.censored) for value in _VALUES]
                self.tables.append(np.column_stack(columns))
        self.tables = [np.maximum(table, -300) for table in self.tables]
        distance = np.abs(errors.y - centre) / unit
        self.far = np.argsort(-distance)[: min(np.count_nonzero(distance > _FAR), _MOST_FAR)]
        y, side = errors.y[self.far, None, None] - centre, sides[self.far, None, None]
        wild = stats.norm(unit * np.outer(reach, [-1, 1]), unit * reach[:, None] / 2)
        of_side = np.select([side == 0, side > 0], [wild.pdf(y), wild.sf(y)], wild.cdf(y))
        self.wild, self.rate = (of_side * rates).sum(axis=2), rates.sum(axis=1)

    def __call__(self, offsets: Array, log_scales: Array, bodies: Array, shares: Array) -> Array:
        """The logarithms, shape (points, bodies, kinds of wild values)."""
        errors, counts = self.errors, self.errors.counts
        standard = (errors.y - offsets[:, None]) / np.exp(log_scales)[:, None]
        place = np.arcsinh(standard) / _STEP + len(_VALUES) // 2
        left = np.clip(place.astype(int), 0, len(_VALUES) - 2)
        at, jacobian = (
            left + len(_VALUES) * np.arange(len(errors)),
            np.outer(log_scales, errors.sides == 0),
        )
        densities = [
            np.exp(
                np.clip(t.take(at) + (place - left) * (t.take(at + 1) - t.take(at)), -300, 50)
                - jacobian
            )
            for t in self.tables
        ]
        near = np.delete(np.arange(len(errors)), self.far)
        result = np.empty((len(offsets), len(bodies), len(self.rate)))
        for index, (body, share) in enumerate(zip(bodies, shares, strict=True)):
            density = (1 - share) * densities[body] + share * densities[-1]
            far = np.log(density[:, self.far, None] * (1 - self.rate) + self.wild)
            result[:, index] = (
                counts[self.far] @ far + (np.log(density[:, near]) @ counts[near])[:, None]
            )
        return result + counts[near].sum() * np.log1p(-self.rate)


def _wild_variants(are_possible: bool) -> tuple[Array, Array, Array]:
    """Each one's rates on the two sides, its reach and its log prior. The first has none."""
    kinds: Sequence[tuple[float, ...]] = list(product(_RATES, _LOW_SHARES, _REACHES)) * are_possible
    rates = [(0.0, 0.0), *((rate * low, rate * (1 - low)) for rate, low, _ in kinds)]
    prior = [1 - _WILD, *(_WILD * _RATES[a] * _LOW_SHARES[b] * _REACHES[c] for a, b, c in kinds)]
    return np.array(rates), np.array([1.0, *(kind[2] for kind in kinds)]), np.log(prior)


def _as_gaussians(chances: Array) -> Array:
    """Four Gaussians close to this mixture of the bodies, by EM on its quantiles."""
    y, mass = _QUANTILES.ravel()[:, None], np.outer(chances, softmax(-(_SCORES**2) / 2)).ravel()
    weight, mean, variance = np.array(
        [[0.46, 0.46, 0.04, 0.04], [-0.4, 0.4, -1, 1], [0.6, 0.6, 3, 3]]
    )
    for _ in range(60):
        logs = np.log(weight) - 0.5 * (np.log(variance) + (y - mean) ** 2 / variance)
        owned = mass[:, None] * softmax(logs, axis=1) + 1e-300
        weight = owned.sum(axis=0)
        mean = (owned * y).sum(axis=0) / weight
        variance = (owned * (y - mean) ** 2).sum(axis=0) / weight
    return np.array([weight, mean - weight @ mean, np.sqrt(variance)])

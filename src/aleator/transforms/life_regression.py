"""Accelerated life regression: a smooth location, a smooth scale and noise of a fixed shape.

Behind a logarithm the shapes are the lognormal, Weibull, Fréchet and log-logistic models. Each is
fitted to measured and censored rows alike, and they are averaged by their Laplace evidence. Besides
being a part of `auto`, it stands in wherever a step of preprocessing cannot take censored rows.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, softmax

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.distributions.censoring import levels
from aleator.distributions.predictive import Predictive
from aleator.transforms.limits import Limits
from aleator.transforms.scaling import Scaling

# Each shape has mean 0 and variance 1, as the weights, means and widths of four Gaussians.
_SMALLEST = np.array(
    [[0.04, 0.239, 0.454, 0.267], [-2.173, -0.837, 0.126, 0.862], [1.364, 0.837, 0.571, 0.418]]
)
_LOGISTIC = np.array([[0.152, 0.289, 0.297, 0.262], [0.0] * 4, [1.531, 0.99, 0.941, 0.612]])
_NORMAL = np.array([[0.25] * 4, [0.0] * 4, [1.0] * 4])
SHAPES = np.array([_NORMAL, _SMALLEST, _SMALLEST * [[1], [-1], [1]], _LOGISTIC])
# Prior standard deviations: of a slope, of all curvature together, and of the log scale's slopes.
_PRIORS = ((0.15, 0.03, 0.1), (0.8, 0.1, 0.25), (0.8, 0.35, 0.25), (0.8, 0.25, 0.6))
_KEPT, _MAX_ROWS, _MAX_CURVED, _MAX_CROSSED = 4, 3000, 20, 6
# Gauss and Hermite's rule, over the uncertain log scale.
_NODES, _NODE_WEIGHTS = np.array([-(3**0.5), 0, 3**0.5]), np.array([1, 4, 1]) / 6
_STEP = 1e-3


def fit_life(rows: Observations, seed: int) -> Arrays:
    """`rows.x` is standardised. The state's `evidence` is that of the targets in their units."""
    rows = rows.sampled(_MAX_ROWS, seed, "life rows")
    target, seen = Scaling.standard(rows.y), np.array([rows.x.min(axis=0), rows.x.max(axis=0)])
    rows, inputs = replace(rows, y=target.apply(rows.y)), rows.x.shape[1]
    location, scale = _terms(rows.x, seen)
    curved = location.shape[1] - 1 - inputs
    fits = []
    for (slope, curve, noise), shape in product(_PRIORS, range(len(SHAPES))):
        widths = [5.0, slope, curve / max(curved, 1) ** 0.25, 3.0, noise / inputs**0.5]
        prior = np.repeat(widths, [1, inputs, curved, 1, scale.shape[1] - 1])
        fits.append((*laplace(rows, location, scale, SHAPES[shape], prior), shape))
    best = sorted(fits, key=lambda fit: -fit[0])[:_KEPT]
    evidence, mean, covariance, shapes = map(np.array, zip(*best, strict=True))
    jacobian = (rows.counts @ (rows.sides == 0)) * np.log(target.scale)
    return {
        "mean": mean,
        "covariance": covariance,
        "shape": SHAPES[shapes],
        "evidence": evidence - jacobian,
        "seen": seen,
        "target": np.array(target),
    }


def life_predictor(state: Arrays) -> Callable[[Array], Predictive]:
    # Tempered, since none of the models is true.
    shares = softmax(state["evidence"] / 2)[:, None] * _NODE_WEIGHTS
    weight, offset, width = np.repeat(state["shape"], len(_NODES), axis=0).swapaxes(0, 1)

    def predict(x: Array) -> Predictive:
        location, scale = _terms(x, state["seen"])
        a, b = np.pad(location, [(0, 0), (0, scale.shape[1])]), _after(location, scale)
        aa, ab, bb = (
            ((left @ state["covariance"]) * right).sum(axis=2).T[..., None]
            for left, right in ((a, a), (a, b), (b, b))
        )
        centre = (a @ state["mean"].T)[..., None] + ab / np.sqrt(bb) * _NODES
        log_noise = (b @ state["mean"].T)[..., None] + np.sqrt(np.minimum(bb, 1)) * _NODES
        unknown = np.maximum(aa - ab**2 / bb, 0) + 0 * _NODES
        centre, noise, unknown = (
            each.reshape(len(x), -1, 1) for each in (centre, np.exp(log_noise), unknown)
        )
        return Predictive.mixture(
            centre + noise * offset,
            np.sqrt((noise * width) ** 2 + unknown),
            shares.reshape(-1, 1) * weight,
            model_variance=unknown,
        ).affine(float(state["target"][1]), state["target"][0])

    return predict


def completed(rows: Observations, seed: int) -> Observations:
    """With a plausible true value in place of each censored one. `rows.x` is standardised."""
    if rows.censored is None:
        return rows
    hidden, y = np.flatnonzero(rows.censored), rows.y.copy()
    predict, draws = life_predictor(fit_life(rows, seed)), stream(seed, "completion").random(len(y))
    for some in np.array_split(hidden, -(-len(hidden) // _MAX_ROWS)) if len(hidden) else ():
        predictive = predict(rows.x[some])
        low, high = levels(predictive, y[some], rows.censored[some])
        drawn = predictive.quantile(np.clip(low + (high - low) * draws[some], 1e-6, 1 - 1e-6))
        y[some] = np.where(rows.censored[some] * (drawn - y[some]) > 0, drawn, y[some])
    return replace(rows, y=y, censored=None)


def _after(first: Array, second: Array) -> Array:
    return np.pad(second, [(0, 0), (first.shape[1], 0)])


def _terms(x: Array, seen: Array) -> tuple[Array, Array]:
    """Of the location and of the log scale. Beyond the rows that were seen, curves go straight."""
    inside, one = Limits(*seen).apply(x), np.ones((len(x), 1))
    x = Limits(*(seen + [[-1], [1]] * np.ptp(seen, axis=0))).apply(x)
    if x.shape[1] > _MAX_CURVED:
        return np.hstack([one, x]), one
    i, j = np.triu_indices(x.shape[1]) if x.shape[1] <= _MAX_CROSSED else np.diag_indices(len(x.T))
    products = inside[:, i] * x[:, j] + (x - inside)[:, i] * inside[:, j] - (i == j)
    return np.hstack([one, x, products]), np.hstack([one, inside])


def _row_nll(z: Array, sides: Array, shape: Array) -> Array:
    weight, offset, width = shape
    u = (z[..., None] - offset) / width
    terms = -0.5 * u**2 - np.log(width * np.sqrt(2 * np.pi))
    terms[:, sides != 0] = log_ndtr(-sides[sides != 0, None] * u[:, sides != 0])
    return -np.logaddexp.reduce(terms + np.log(weight), axis=-1)


def laplace(
    rows: Observations, location: Array, scale: Array, shape: Array, prior: Array
) -> tuple[float, Array, Array]:
    """The log evidence, and the posterior's mean and covariance. A prior of zero drops its term."""
    used, counts, sides = prior > 0, rows.counts, rows.sides
    a = (np.pad(location, [(0, 0), (0, scale.shape[1])]) * prior)[:, used]
    b = (_after(location, scale) * prior)[:, used]
    hessians: dict[bytes, Array] = {}

    def loss(theta: Array) -> tuple[float, Array]:
        log_noise = np.clip(b @ theta, -9, 9)
        unit = np.exp(-log_noise)
        z = (rows.y - a @ theta) * unit
        before, at, after = counts * _row_nll(z + _STEP * np.c_[[-1, 0, 1]], sides, shape)
        first, second = (after - before) / (2 * _STEP), (after - 2 * at + before) / _STEP**2
        measured, mixed = counts * (sides == 0), second * z + first
        cross = a.T * (unit * mixed) @ b
        hessian = a.T * (second * unit**2) @ a + cross + cross.T + b.T * (z * mixed) @ b
        hessians[theta.tobytes()] = hessian + np.eye(len(theta))
        gradient = theta - (first * unit) @ a + (measured - first * z) @ b
        return at.sum() + measured @ log_noise + theta @ theta / 2, gradient

    def hessian(theta: Array) -> Array:
        if theta.tobytes() not in hessians:
            loss(theta)
        return hessians.pop(theta.tobytes())

    options = {"maxiter": 40, "gtol": 1e-2}
    start = np.zeros(used.sum())
    best = minimize(loss, start, jac=True, hess=hessian, method="trust-exact", options=options)
    values, vectors = np.linalg.eigh(hessian(best.x))
    values = np.maximum(values, 1)
    back = np.diag(prior)[:, used]
    root = back @ vectors / np.sqrt(values)
    return -best.fun - np.log(values).sum() / 2, back @ best.x, root @ root.T

"""A Gaussian process that sums Matérn kernels at several scales, with noise that follows the input.

Engineering tables are families of runs, and one kernel cannot be smooth across the families and
sharp between them. Each kernel has its own length for every input, and sees each input as a learned
blend of its value and its rank. Adam climbs the marginal likelihood of a batch of rows.
"""

from collections.abc import Callable
from itertools import product
from math import cos, pi, sqrt

import numpy as np
from scipy.special import expit

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.models.gp.posterior import conditioned, distances_to
from aleator.models.gp.propagation import propagate
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import MultiscaleGpSettings
from aleator.training.backend import torch
from aleator.transforms.outliers import outskirts

# Logarithms at the start, for the first and the last of three kernels: of the inverse length per
# root of the inputs, and of the variance. More kernels reach further, and differ more at the start.
_REACH, _VARIANCE = (-0.8, 1.2), (0.0, -3.0)
# The standard deviation of each parameter's Gaussian prior about its start, and Adam's rate for it.
_PRIOR = {"reach": 2.0, "rank": 2.0, "variance": 3.0, "linear": 3.0, "noise": 5.0, "slopes": 0.5}
_RATE = {"reach": 0.2, "rank": 0.25, "variance": 0.08, "linear": 0.3, "noise": 0.6, "slopes": 0.05}
# Kernels that start alike in every input end alike, and miss structure that is additive.
_JITTER = 0.6
_MIN_NOISE, _KNOTS, _STRIP_ROWS = 1e-7, 41, 96
# Single precision, which is twice as fast, will do where the noise is this share of the signal.
_SINGLE_NOISE = 3e-4
# Beyond this distance a kernel is nothing, and its products would be denormal numbers.
_FURTHEST = 35.0
# The spread of a uniform variable.
_RANK_STD = 12**-0.5


def ranker(knots: Array) -> Callable[[Array], Array]:
    """Gives each input's place among its training quantiles, centred and scaled. Ties share one."""
    levels, tables = np.linspace(-0.5, 0.5, len(knots)) / _RANK_STD, []
    for column in knots.T:
        values, tie = np.unique(column, return_inverse=True)
        tables.append((values, np.bincount(tie, levels) / np.bincount(tie)))
    return lambda x: np.column_stack([np.interp(x[:, i], *table) for i, table in enumerate(tables)])


def ranks(x: Array, knots: Array) -> Array:
    return ranker(knots)(x)


def embed(theta: Arrays, x: Array, rank: Array) -> Array:
    """Shape (kernels, rows, inputs)."""
    return (x + expit(theta["rank"])[:, None] * (rank - x)) * np.exp(theta["reach"])[:, None]


def known_rows(rows: Observations) -> Arrays:
    """The part of the state that holds the rows which are conditioned on."""
    censored = {} if rows.censored is None else {"censored": rows.censored}
    return {"x": rows.x, "y": rows.y, "weights": rows.counts} | censored


def _noise_terms(rank: Array) -> Array:
    return np.hstack([rank, 0.5 * (rank**2 - 1)])


def noise(theta: Arrays, rank: Array) -> Array:
    return np.exp(theta["noise"] + _noise_terms(rank) @ theta["slopes"]) + _MIN_NOISE


def _matern(a: Array, b: Array, log_variance: float) -> tuple[Array, Array]:
    left = np.column_stack([-2 * a, np.vecdot(a, a), np.ones(len(a), a.dtype)])
    r = left @ np.column_stack([b, np.ones(len(b), b.dtype), np.vecdot(b, b)]).T
    return _matern_at(np.sqrt(r.clip(0, _FURTHEST**2, out=r), out=r), float(log_variance))


def _matern_at(r: Array, log_variance: float) -> tuple[Array, Array]:
    """σ² (1 + r) exp(-r) in place of r, and σ² exp(-r): minus twice its derivative in r²."""
    decay = np.subtract(log_variance, r)
    np.exp(decay, out=decay)
    r += 1
    r *= decay
    return r, decay


def marginal_nll(
    theta: Arrays, rows: Observations, rank: Array, kind: type = np.float64
) -> tuple[float, Arrays]:
    """-log p(y | x) up to a constant, and its gradient (Rasmussen and Williams 2006, Eq. 5.9).

    A row's likelihood is raised to the power of its weight. With censored rows only the gradient
    is that of their evidence. The matrices have numbers of this `kind`.
    """
    x: Array = rows.x.astype(kind)
    points: Array = embed(theta, rows.x, rank).astype(kind)
    weights, row_noise = rows.counts, noise(theta, rank)
    slope = float(np.exp(theta["linear"]) / x.shape[1])
    # Only the lower triangle is computed, in strips that fit the processor's cache.
    strips = [slice(at, min(at + _STRIP_ROWS, len(x))) for at in range(0, len(x), _STRIP_ROWS)]
    matrix, kernels = (slope * x) @ x.T, []
    for strip, (index, u) in product(strips, enumerate(points)):
        kernel, decay = _matern(u[strip], u[: strip.stop], theta["variance"][index])
        matrix[strip, : strip.stop] += kernel
        kernels.append((strip, index, kernel, decay))
    y, hidden = rows.y, rows.sides != 0
    if hidden.any():
        y, weights, _, hidden_by_noise = propagate(matrix, row_noise, rows)
    matrix[np.diag_indices_from(matrix)] += row_noise / weights
    # Unlike SciPy's, torch's routines let other threads run meanwhile.
    factor, failure = torch.linalg.cholesky_ex(torch.from_numpy(matrix).T, upper=True)
    if failure:
        return np.inf, {name: np.zeros_like(a) - (name == "noise") for name, a in theta.items()}
    # The derivative in each entry of the lower triangle, which stands for its mirror image too.
    pairs = torch.cholesky_inverse(factor, upper=True).numpy().T
    log_determinant, alpha = np.log(factor.diagonal().numpy()).sum(), pairs @ y.astype(kind)
    for strip in strips:
        pairs[strip, : strip.stop] -= np.outer(alpha[strip], alpha[: strip.stop])
        pairs[strip, strip] = np.tril(pairs[strip, strip])
        pairs[strip, strip.stop :] = 0
    pairs[np.diag_indices_from(pairs)] /= 2
    by_noise = (pairs.diagonal() / weights + 0.5 * (weights - 1) / row_noise) * (
        row_noise - _MIN_NOISE
    )
    if hidden.any():
        by_noise[hidden] = -hidden_by_noise * (1 - _MIN_NOISE / row_noise[hidden])
    gradient = {
        "variance": np.zeros(len(points)),
        "linear": slope * np.vdot(pairs @ x, x),
        "noise": by_noise.sum(),
        "slopes": by_noise @ _noise_terms(rank),
    }
    by_points = np.zeros_like(points)
    for strip, index, kernel, decay in kernels:
        here, u = pairs[strip, : strip.stop], points[index, : strip.stop]
        gradient["variance"][index] += np.einsum("ij,ij->", here, kernel)
        decay *= here
        by_points[index, strip] += decay @ u - decay.sum(axis=1)[:, None] * u[strip]
        by_points[index, : strip.stop] += decay.T @ u[strip] - decay.sum(axis=0)[:, None] * u
    share = expit(theta["rank"])
    gradient["reach"] = (by_points * points).sum(axis=1)
    gradient["rank"] = (
        (by_points * (rank - x)).sum(axis=1) * np.exp(theta["reach"]) * share * (1 - share)
    )
    return 0.5 * (y @ alpha + (weights - 1) @ np.log(row_noise)) + log_determinant, gradient


def joint_posterior(state: Arrays, x: Array) -> tuple[Array, Array]:
    """The mean and the covariance of the function at these rows. No known row is censored."""
    known = len(state["x"])
    x = outskirts(state["knots"]).apply(np.vstack([state["x"], x]))
    rank = ranks(x, state["knots"])
    prior = np.exp(state["linear"]) / x.shape[1] * x @ x.T
    for points, log_variance in zip(embed(state, x, rank), state["variance"], strict=True):
        prior += _matern(points, points, log_variance)[0]
    observed = prior[:known, :known] + np.diag(noise(state, rank[:known]) / state["weights"])
    gain = np.linalg.solve(observed, prior[:known, known:]).T
    return gain @ state["y"], prior[known:, known:] - gain @ prior[:known, known:]


class MultiscaleGp(SequentialModel[MultiscaleGpSettings]):
    def fit_one(self, task: Task) -> Fit:
        if len(task.y) > self.settings.max_rows:
            raise InputError(
                f"gp_multiscale takes at most {self.settings.max_rows:,} training rows, and got "
                f"{len(task.y):,}. Use fewer rows or another model, or raise its max_rows setting."
            )
        # Copies of a row would have it believe that there is no noise.
        rows = task.training[task.training.distinct()]
        knots = np.quantile(rows.x, np.linspace(0, 1, _KNOTS), axis=0)
        theta, curve = self._climb(rows, ranks(rows.x, knots), stream(task.seed, "gp"))
        state = theta | {"knots": knots} | known_rows(rows)
        return Fit(state, sum(array.size for array in theta.values()), curve)

    def predictor(self, state: Arrays) -> Predictor:
        ranked, limits = ranker(state["knots"]), outskirts(state["knots"])
        slope, variance = np.exp(state["linear"]) / state["x"].shape[1], np.exp(state["variance"])

        def points(x: Array) -> Array:
            """Shape (rows, 2 + kernels, inputs): the inputs, their ranks and each embedding."""
            x, rank = limits.apply(x), ranked(x)
            return np.stack([x, rank, *embed(state, x, rank)], axis=1)

        known = points(state["x"]).swapaxes(0, 1)
        distances, sloped = [distances_to(each) for each in known[2:]], slope * known[0].T

        def kernel(rows: Array) -> Array:
            result = rows[:, 0] @ sloped
            for index, (to_known, log) in enumerate(zip(distances, state["variance"], strict=True)):
                result += _matern_at(to_known(rows[:, 2 + index]), log)[0]
            return result

        def variances(rows: Array) -> tuple[Array, Array]:
            return variance.sum() + slope * (rows[:, 0] ** 2).sum(axis=1), noise(state, rows[:, 1])

        return conditioned(state, points, kernel, variances, jitter=1e-10)

    def _climb(
        self, rows: Observations, rank: Array, rng: np.random.Generator
    ) -> tuple[Arrays, Array]:
        inputs, steps = rows.x.shape[1], self.settings.iterations
        kernels = self.settings.kernels
        reach = np.linspace(*_REACH, kernels) * (kernels / 3) ** 0.75
        start = {
            "reach": np.tile(reach[:, None] - np.log(sqrt(inputs)), inputs),
            "rank": np.zeros((kernels, inputs)),
            "variance": np.linspace(*_VARIANCE, kernels),
            "linear": np.array(-2.0),
            "noise": np.array(-2.5),
            "slopes": np.zeros(2 * inputs),
        }
        # With many inputs, few rows cannot tell noise that varies from a mean that was overfitted.
        prior = _PRIOR | {"slopes": _PRIOR["slopes"] / sqrt(inputs)}
        # Many lengths share the rows' evidence, so each moves less.
        prior["reach"] *= min(1, sqrt(rows.size / (20 * inputs)))
        spread = _JITTER * kernels / 3 * prior["reach"] / _PRIOR["reach"]
        jitter = rng.normal(0, spread, start["reach"].shape)
        theta = start | {"reach": start["reach"] + jitter}
        mean, square = ({name: np.zeros_like(a) for name, a in start.items()} for _ in range(2))
        curve = []
        for step in range(1, steps + 1):
            batch = self._batch(embed(theta, rows.x, rank)[1], rng)
            signal = np.exp(theta["variance"]).sum() + np.exp(theta["linear"])
            is_noisy = noise(theta, rank).min() > _SINGLE_NOISE * signal * rows.counts.max()
            kind = np.float32 if is_noisy and rows.censored is None else np.float64
            loss, gradient = marginal_nll(theta, rows[batch], rank[batch], kind)
            decay = 0.55 + 0.45 * cos(pi * step / steps)
            for name, value in gradient.items():
                pull = (theta[name] - start[name]) / prior[name] ** 2
                whole = value + pull * len(batch) / len(rows)
                mean[name] = 0.8 * mean[name] + 0.2 * whole
                square[name] = 0.95 * square[name] + 0.05 * whole**2
                size = np.sqrt(square[name] / (1 - 0.95**step)) + 1e-8
                theta[name] = (
                    theta[name] - decay * _RATE[name] * mean[name] / (1 - 0.8**step) / size
                )
            curve.append((step, loss / len(batch), np.nan))
        return {name: np.asarray(value) for name, value in theta.items()}, np.array(curve)

    def _batch(self, points: Array, rng: np.random.Generator) -> Array:
        """Half are one row's neighbours, since random rows are too far apart for short scales."""
        size = self.settings.hyperparameter_rows
        if len(points) <= size:
            return np.arange(len(points))
        order = np.argsort(((points - rng.choice(points)) ** 2).sum(axis=1))
        near = size // 2
        return np.concatenate([order[:near], rng.permutation(order[near:])[: size - near]])

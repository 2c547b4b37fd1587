"""A Gaussian process conditioned on its training rows (Rasmussen and Williams 2006, Alg. 2.1)."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack

from aleator.core.arrays import Array, Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.gp.propagation import stand_ins
from aleator.models.predictors import WithMeans, quickest

# This many covariances stay in the processor's cache.
_BLOCK = 2**15
# Beyond this many training rows, a second factor in single precision is not worth its memory.
_MAX_SINGLE_ROWS = 5000


def conditioned(
    state: Arrays,
    points: Callable[[Array], Array],
    kernel: Callable[[Array], Array],
    variances: Callable[[Array], tuple[Array | float, Array | float]],
    jitter: float = 0.0,
) -> WithMeans:
    """`points` turns inputs into a row each for the other two.

    `kernel` gives their covariance with the training rows, and `variances` their prior variance and
    their noise.
    """
    known = points(state["x"])
    step = max(16, _BLOCK // len(known))

    def blocks(rows: Array) -> list[slice]:
        return [slice(start, start + step) for start in range(0, len(rows), step)]

    matrix, noise = np.empty((len(known), len(known)), order="F"), variances(known)[1]
    for block in blocks(known):
        matrix.T[block] = kernel(known[block])
    y, weights = stand_ins(matrix, noise, state)
    matrix[np.diag_indices_from(matrix)] += noise / weights + jitter * matrix.diagonal()
    factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    alpha = cho_solve((factor, True), y, check_finite=False)

    @cache
    def inverse() -> Array:
        return np.asfortranarray(lapack.dtrtri(factor, lower=True)[0], np.float32)

    def predict(x: Array, single: bool = False) -> Predictive:
        rows, mean = points(x), np.empty(len(x))
        across = np.empty((len(x), len(known)), np.float32 if single else float)
        for block in blocks(rows):
            covariances = kernel(rows[block])
            mean[block], across[block] = covariances @ alpha, covariances
        if single:
            across += 1e-15  # or its products would be denormal numbers, which are slow
            whitened = blas.strmm(1, inverse(), across.T, lower=True, overwrite_b=True)
        else:
            whitened = blas.dtrsm(1, factor, across.T, lower=True, overwrite_b=True)
        prior, noise = variances(rows)
        return Predictive.gaussian(
            mean, noise, np.maximum(prior - np.vecdot(whitened.T, whitened.T), 0)
        )

    def means(x: Array) -> Array:
        rows = points(x)
        return np.concatenate([kernel(rows[block]) @ alpha for block in blocks(rows)])

    if len(known) > _MAX_SINGLE_ROWS:
        return WithMeans(predict, means)
    return WithMeans(quickest(predict, partial(predict, single=True)), means)


def distances_to(known: Array) -> Callable[[Array], Array]:
    """The function from points to their distances from these, shape (points, known)."""
    right = np.vstack([-2 * known.T, np.ones(len(known)), (known**2).sum(axis=1)])

    def distances(points: Array) -> Array:
        squares = np.column_stack([points, np.vecdot(points, points), np.ones(len(points))]) @ right
        return np.sqrt(np.abs(squares, out=squares), out=squares)

    return distances

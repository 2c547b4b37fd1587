"""How the width of the errors departs from the spread that the fitted model gave them.

Its logarithm is linear in the terms. Most slopes are next to nothing and a few are large, so each
has a prior of three Gaussians, which expectation propagation turns into one.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.fitting.errors import draws
from aleator.fitting.errors.shapes import LOGISTIC_SCALES, robust_spread

# Prior standard deviations of a slope that hardly matters, one that does and a large one: for a
# rank, and for an indicator or a logarithm.
_OF_RANK, _OF_STEP = np.array([0.01, 0.12, 0.35]), np.array([0.2, 0.7, 1.4])
# About so many slopes matter, and each does with at most this probability.
_MATTER, _MOST_LIKELY = 3.0, 0.4
_LABEL_LEEWAY = 20
# The errors are taken to be logistic here, and wild beyond so many robust standard deviations.
_INFORMATION, _WILD, _STEPS = 1.43, 8.0, 25


class Width(NamedTuple):
    """Draws of the slopes, shape (terms, draws), and the terms at which they have no effect."""

    slopes: Array
    origin: Array

    @classmethod
    def fit(
        cls, errors: Observations, is_step: Array, inputs: int, rng: np.random.Generator
    ) -> Self:
        """`errors.x` has the terms, which were chosen among so many `inputs`."""
        centre, unit = robust_spread(errors)
        y, sides = (errors.y - centre) / unit, errors.sides
        # A limit that nearly every row would pass says nothing of the width.
        weights = errors.counts * np.where(sides == 0, 1, 0.6 * expit(LOGISTIC_SCALES * sides * y))
        origin = np.average(errors.x, axis=0, weights=weights)
        x = np.column_stack([errors.x - origin, np.ones(len(y))])
        chance = np.full(len(origin), min(_MATTER / max(inputs, 1), _MOST_LIKELY))
        # The last term tells a new specimen from a repeated reading, which nearly always matters.
        chance[-4:] = _MOST_LIKELY, _MOST_LIKELY, _MOST_LIKELY, 0.95
        chances = np.column_stack([1 - chance, 0.7 * chance, 0.3 * chance])
        variances = np.where(is_step[:, None], _OF_STEP, _OF_RANK) ** 2
        # Labels may differ by more, as far as there are few enough of them to tell.
        variances[np.flatnonzero(is_step[:-4])] *= 1 + _LABEL_LEEWAY * chance[0] ** 2
        precision, shift = (
            np.append(1 / (chances * variances).sum(axis=1), 1e-2),
            np.zeros(x.shape[1]),
        )
        slopes = np.append(0 * origin, -0.55)
        for _ in range(_STEPS):
            z = y * np.exp(-x @ slopes)
            score = np.where(sides == 0, z * np.tanh(z / 2) - 1, sides * z * expit(sides * z))
            counted = errors.counts * (np.abs(z) < 1.8 * _WILD)
            information = x.T * (_INFORMATION * weights) @ x
            pull = (
                information @ slopes
                + 0.7 * (counted * np.minimum(score, 6)) @ x
                - 0.3 * (shift - precision * slopes)
            )
            covariance = np.linalg.inv(information + np.diag(precision))
            slopes = covariance @ (pull + shift)
            new = _sites(
                slopes[:-1],
                covariance.diagonal()[:-1],
                precision[:-1],
                shift[:-1],
                chances,
                variances,
            )
            precision[:-1], shift[:-1] = (np.array([precision[:-1], shift[:-1]]) + new) / 2
        normal = np.array([draws.normals(rng) for _ in origin])
        return cls(slopes[:-1, None] + np.linalg.cholesky(covariance[:-1, :-1]) @ normal, origin)

    def logs(self, terms: Array, some: slice = slice(None)) -> Array:
        """Shape (rows, draws)."""
        return (terms - self.origin) @ self.slopes[:, some]

    def fitted(self, terms: Array) -> Array:
        """The widths by which to divide the very errors that the slopes were fitted to.

        Those errors drew the slopes towards them, by about the variance of the draws.
        """
        logs = self.logs(terms)
        return np.exp(logs.mean(axis=1) - logs.var(axis=1))


def _sites(
    mean: Array, variance: Array, precision: Array, shift: Array, chances: Array, variances: Array
) -> Array:
    """The precision and shift of the Gaussian that stands in for each slope's prior."""
    others = np.maximum(1 / variance - precision, 1e-9)[:, None]
    pull = (mean / variance - shift)[:, None]
    each_variance = 1 / (others + 1 / variances)
    each_mean = each_variance * pull
    logs = np.log(chances) + 0.5 * (np.log(each_variance / variances) + each_mean * pull)
    weight = softmax(logs, axis=1)
    first = (weight * each_mean).sum(axis=1)
    second = (weight * (each_variance + each_mean**2)).sum(axis=1) - first**2
    new = np.maximum(1 / second - others[:, 0], 1 / variances[:, -1])
    return np.array([new, first * (new + others[:, 0]) - pull[:, 0]])

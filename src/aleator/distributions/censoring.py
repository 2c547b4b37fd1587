"""What a distribution says of a value that is known only to lie beyond a limit.

`censored` is 0 for a measured value, 1 if the true one is above `y` and -1 if it is below. None
means that all are measured.
"""

import numpy as np
from numpy.typing import ArrayLike

from aleator.core.arrays import Array
from aleator.distributions.predictive import Predictive


def above(predictive: Predictive, y: ArrayLike) -> Array:
    """P(target > y), from the mirrored distribution: 1 - cdf would round a small risk to zero."""
    return predictive.affine(-1, 0).cdf(-np.nextafter(y, np.inf))


def log_likelihood(predictive: Predictive, y: Array, censored: Array | None) -> Array:
    logs = predictive.log_prob(y)
    if censored is None:
        return logs
    beyond = np.where(censored > 0, above(predictive, y), predictive.cdf(y))
    with np.errstate(divide="ignore"):
        return np.where(censored == 0, logs, np.log(beyond))


def levels(predictive: Predictive, y: Array, censored: Array | None) -> tuple[Array, Array]:
    """The range of quantile levels that each row's true value can have.

    It is one level for a measured value, unless that lies in a pile.
    """
    top = predictive.cdf(y)
    bottom = np.maximum(top - predictive.mass(y), 0)
    if censored is None:
        return bottom, top
    sides = [censored > 0, censored < 0]
    return np.select(sides, [top, 0], bottom), np.select(sides, [1, top], top)

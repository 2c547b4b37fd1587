"""A mixture that follows given quantiles."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import ndtr, ndtri

from aleator.core.arrays import Array
from aleator.distributions.predictive import Predictive

_SCORES = np.linspace(-3, 3, 31)
# The levels to ask a model for.
LEVELS = ndtr(_SCORES[2:-2])


def from_quantiles(levels: Array, quantiles: Array) -> Predictive:
    """`quantiles` is (rows, levels), of a standardised target. Beyond them the tails are Gaussian.

    There is a narrow component at each of many quantiles. All of the spread counts as noise.
    """
    line = make_interp_spline(ndtri(np.sort(levels)), np.sort(quantiles, axis=1), k=1, axis=1)
    loc = line(_SCORES)
    weight = np.diff(ndtr([-np.inf, *(_SCORES[1:] + _SCORES[:-1]) / 2, np.inf]))
    # Tied quantiles would make a spike, and a far value must not be ruled out.
    whole = loc[:, -1:] - loc[:, :1]
    scale = np.maximum(0.7 * np.gradient(loc, axis=1), 0.015 * whole + 1e-4)
    scale[:, [0, -1]] = np.maximum(scale[:, [0, -1]], whole / 4)
    return Predictive.mixture(loc[:, None], scale[:, None], weight)

"""Posterior draws that are spread evenly, so that a few hundred give steady quantiles."""

import numpy as np
from scipy.special import ndtri, softmax

from aleator.core.arrays import Array

DRAWS = 500


def levels(rng: np.random.Generator) -> Array:
    """Evenly spaced probabilities in random order."""
    return (rng.permutation(DRAWS) + 0.5) / DRAWS


def normals(rng: np.random.Generator) -> Array:
    return ndtri(levels(rng))


def from_grid(log_posterior: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    """Each draw's index along every axis."""
    total = np.cumsum(softmax(log_posterior))
    return np.unravel_index(np.searchsorted(total, levels(rng) * total[-1]), log_posterior.shape)

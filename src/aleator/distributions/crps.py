"""The continuous ranked probability score of a mixture: the integral of (F(t) - [t ≥ y])²."""

import numpy as np
from scipy import special

from aleator.core.arrays import Array
from aleator.distributions import components

# Panel edges in u, where t = centre + spread × sinh(u). They reach far enough for Cauchy tails.
_OUTWARD = np.array([0.5, 1, 1.5, 2.2, 3, 4, 5.5, 7.5, 10, 14, 20, 30])
_EDGES = np.concatenate([-_OUTWARD, [0], _OUTWARD])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)


def mixture_crps(mixture: components.Mixture, y: Array) -> Array:
    return _quadrature(mixture, y) if np.isfinite(mixture.df).any() else _closed_form(mixture, y)


def _closed_form(mixture: components.Mixture, y: Array) -> Array:
    """E|X - y| - E|X - X'| / 2 for Gaussian components (Grimit et al. 2006)."""
    weight, loc, scale, _ = mixture
    error = (weight * _mean_absolute(y[:, None] - loc, scale)).sum(axis=1)
    pairs = _mean_absolute(
        loc[:, :, None] - loc[:, None, :], np.hypot(scale[:, :, None], scale[:, None, :])
    )
    return error - 0.5 * np.einsum("ri,rij,rj->r", weight, pairs, weight)


def _mean_absolute(mean: Array, std: Array) -> Array:
    """E|X| for X ~ N(mean, std²)."""
    z = mean / std
    return std * np.sqrt(2 / np.pi) * np.exp(-0.5 * z**2) + mean * special.erf(z / np.sqrt(2))


def _quadrature(mixture: components.Mixture, y: Array) -> Array:
    """Gauss-Legendre panels that widen into the tails and break at y and at each component."""
    weight, loc, scale, df = mixture
    centre = (weight * loc).sum(axis=1, keepdims=True)
    spread = (weight * scale).sum(axis=1, keepdims=True)
    breaks = np.hstack([y[:, None], loc - 2 * scale, loc + 2 * scale])
    fixed = np.broadcast_to(_EDGES, (len(y), len(_EDGES)))
    edges = np.sort(np.hstack([fixed, np.arcsinh((breaks - centre) / spread)]), axis=1)
    half = np.diff(edges, axis=1) / 2
    total = np.zeros(len(y))
    for node, node_weight in zip(_NODES, _WEIGHTS, strict=True):
        u = edges[:, :-1] + half * (1 + node)
        t = centre + spread * np.sinh(u)
        z = (t[:, :, None] - loc[:, None, :]) / scale[:, None, :]
        # 1 - F(t) is summed from upper tails, as subtracting from one loses them to rounding.
        z = np.where((t >= y[:, None])[:, :, None], -z, z)
        tail = (weight[:, None, :] * components.cdf(z, df[:, None, :])).sum(axis=2)
        total += node_weight * (half * spread * np.cosh(u) * tail**2).sum(axis=1)
    return total

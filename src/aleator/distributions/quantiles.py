"""Quantiles of a mixture."""

import numpy as np
from scipy import special

from aleator.arrays import Array
from aleator.distributions import components


def mixture_quantile(mixture: components.Mixture, probability: Array) -> Array:
    """Invert the CDF, between the smallest and the largest of the components' own quantiles."""
    weight, loc, scale, df = mixture
    p = np.broadcast_to(probability[:, None], loc.shape)
    z = special.ndtri(p)
    heavy = np.isfinite(df) & np.isfinite(z)
    z[heavy] = special.stdtrit(df[heavy], p[heavy])
    own = loc + scale * z
    lower = np.where(weight > 0, own, np.inf).min(axis=1)
    upper = np.where(weight > 0, own, -np.inf).max(axis=1)
    rows = np.flatnonzero(lower < upper)
    if len(rows) == 0:
        return lower

    from scipy.optimize.elementwise import find_root  # slow to import, and one Gaussian needs none

    def excess(y: Array, row: Array) -> Array:
        below = components.cdf((y[:, None] - loc[row]) / scale[row], df[row])
        return (weight[row] * below).sum(axis=1) - probability[row]

    # Widened, since rounding can put the root just outside components that nearly coincide.
    margin = 1e-3 * scale[rows].max(axis=1)
    bracket = (lower[rows] - margin, upper[rows] + margin)
    lower[rows] = find_root(excess, bracket, args=(rows,), tolerances={"fatol": 1e-13}).x
    return lower

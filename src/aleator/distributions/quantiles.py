"""Quantiles of a mixture."""

import numpy as np
from scipy import special

from aleator.core.arrays import Array
from aleator.distributions import components

# Newton's method doubles the digits, so one more step from here gives all of them.
_CLOSE = 1e-7
_MAX_STEPS, _LOG_ROOT = 300, 0.5 * np.log(2 * np.pi)


def mixture_quantile(mixture: components.Mixture, probability: Array) -> Array:
    """Newton's method on the CDF's normal score, which is a straight line for one Gaussian.

    The root lies among the components' own quantiles. A step that leaves what is known of it, or
    that gains too little, is replaced by halving.
    """
    weight, loc, scale, df = mixture
    score, heavy = special.ndtri(probability), np.isfinite(df)
    z = np.repeat(score[:, None], loc.shape[1], axis=1)
    if is_heavy := heavy.any():
        at = heavy & np.isfinite(z)
        z[at] = special.stdtrit(df[at], probability[np.nonzero(at)[0]])
    of_each = loc + scale * z
    result = np.where(weight > 0, of_each, np.inf).min(axis=1)
    high = np.where(weight > 0, of_each, -np.inf).max(axis=1)
    rows = np.flatnonzero(result < high)
    low, high, miss = result[rows], high[rows], np.full(len(rows), np.inf)
    y = np.clip(np.vecdot(weight[rows], of_each[rows]), low, high)
    for _ in range(_MAX_STEPS):
        if not len(rows):
            break
        shares, widths = weight[rows], scale[rows]
        z = (y[:, None] - loc[rows]) / widths
        with np.errstate(all="ignore"):
            below = components.cdf(z, df[rows]) if is_heavy else special.ndtr(z)
            logs = components.log_pdf(z, df[rows]) if is_heavy else -0.5 * z * z - _LOG_ROOT
            found = special.ndtri(np.minimum(np.vecdot(shares, below), 1))
            excess, density = found - score[rows], np.vecdot(shares / widths, np.exp(logs))
            step = y - excess * np.exp(-0.5 * found**2 - _LOG_ROOT) / density
        low, high = np.where(excess < 0, y, low), np.where(excess > 0, y, high)
        inside, close = (low <= step) & (step <= high), np.abs(excess) < _CLOSE
        middle = np.where(excess == 0, y, (low + high) / 2)
        y = np.where(inside & (close | (np.abs(excess) < miss / 2)), step, middle)
        result[rows] = y
        going = ~(inside & close) & (low < middle) & (middle < high) & (excess != 0)
        rows, y, low, high, miss = (a[going] for a in (rows, y, low, high, np.abs(excess)))
    return result

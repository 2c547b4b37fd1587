"""The handbook's tolerance bounds for one condition, each under one assumed law (CMH-17, §8.3)."""

from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import gammainc, gammaincc, logsumexp, ndtri, softmax

from aleator.core.arrays import Array
from aleator.core.observations import Observations


class Anova(NamedTuple):
    """An analysis of variance by batch: their number and effective size, and the mean squares."""

    batches: int
    size: float
    between: float
    within: float

    @classmethod
    def of(cls, rows: Observations) -> Self | None:
        """None without several batches of several rows."""
        if rows.groups is None or not 1 < len(np.unique(rows.groups)) < len(rows):
            return None
        batch = np.unique(rows.groups, return_inverse=True)[1]
        sizes, total = np.bincount(batch, rows.counts), rows.size
        means, number = np.bincount(batch, rows.counts * rows.y) / sizes, len(sizes)
        between = sizes @ (means - sizes @ means / total) ** 2 / (number - 1)
        within = rows.counts @ (rows.y - means[batch]) ** 2 / (total - number * total / len(rows))
        size = (total - sizes @ sizes / total) / (number - 1)
        return cls(number, float(size), float(between), float(within))

    @property
    def batch_variance(self) -> float:
        return max(self.between - self.within, 0) / self.size


def normal_bound(rows: Observations, content: float, confidence: float, sign: int) -> float:
    """Exact, or with batches Vangel's (1992). The `sign` is 1 for a lower bound."""

    def factor(count: float) -> float:
        return float(stats.nct.ppf(confidence, count - 1, ndtri(content) * count**0.5) / count**0.5)

    mean, anova = np.average(rows.y, weights=rows.counts), Anova.of(rows)
    variance, reach = rows.counts @ (rows.y - mean) ** 2 / (rows.size - 1), factor(rows.size)
    if anova and anova.batch_variance and anova.size > 1 + 1e-6:
        variance, least = anova.batch_variance + anova.within, anova.size**-0.5
        # From the factor for single specimens towards that for the batches' means.
        towards = ((anova.between / anova.size / variance) ** 0.5 - least) / (1 - least)
        reach += towards * (factor(anova.batches) - reach)
    return float(mean - sign * reach * variance**0.5)


def extreme_value_bound(rows: Observations, content: float, confidence: float, sign: int) -> float:
    """For the logarithms of Weibull values, by Lawless's (1975) conditional method."""
    mean = np.average(rows.y, weights=rows.counts)
    unit = np.sqrt(np.average((rows.y - mean) ** 2, weights=rows.counts))
    z, count = (rows.y - mean) / unit, rows.size
    # The shape in these units, on a grid that is even in its logarithm.
    shape = 1.28 * np.exp(np.linspace(-1, 1, 801) * min(4, 0.5 + 12 / count**0.5))
    total = logsumexp(np.outer(shape, z), b=rows.counts, axis=1)
    weights = softmax((count - 1) * np.log(shape) - count * total)
    level = np.log(-np.log(content if sign > 0 else 1 - content))

    def is_safe(bound: float) -> float:
        limit: Array = np.exp(np.minimum(level - shape * bound + total, 300))
        return float(weights @ (gammainc if sign > 0 else gammaincc)(count, limit)) - confidence

    return float(mean + unit * brentq(is_safe, -1e4, 1e4))

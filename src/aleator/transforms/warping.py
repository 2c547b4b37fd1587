"""Evening out inputs that are skewed or heavy-tailed, without losing their order."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array
from aleator.transforms.scaling import Scaling

# A warp must raise a column's correlation with normal scores by this much.
_MIN_GAIN = 0.02
_SAMPLE = 1000


class Warp(NamedTuple):
    """asinh((x - anchor) / width), standardised. A width of zero leaves its column as it is.

    Anchored at one end of a column it acts as a logarithm, and at the median it tames both tails.
    """

    anchor: Array
    width: Array
    centre: Array
    scale: Array

    @classmethod
    def none(cls, inputs: int) -> Self:
        return cls(np.zeros(inputs), np.zeros(inputs), np.zeros(inputs), np.ones(inputs))

    @classmethod
    def learn(cls, x: Array) -> Self:
        probabilities = (np.arange(min(len(x), _SAMPLE)) + 0.5) / min(len(x), _SAMPLE)
        quantiles = np.quantile(x, probabilities, axis=0, method="inverted_cdf")
        anchor, width = np.array(
            [_choose(column, ndtri(probabilities)) for column in quantiles.T]
        ).T
        bent = cls.none(x.shape[1])._replace(anchor=anchor, width=width)
        return cls(anchor, width, *Scaling.standard(bent.apply(x)))

    def apply(self, x: Array) -> Array:
        bent = np.arcsinh((x - self.anchor) / np.where(self.width > 0, self.width, 1))
        return (np.where(self.width > 0, bent, x) - self.centre) / self.scale


def _choose(ordered: Array, normal: Array) -> tuple[float, float]:
    low, median, high = ordered[[0, len(ordered) // 2, -1]]
    spread = np.subtract(*np.quantile(ordered, [0.9, 0.1]))
    if spread <= 0:
        return 0.0, 0.0
    candidates = [(end, spread * share) for end in (low, high) for share in (0.03, 0.1, 0.3)]
    candidates += [(median, spread * share) for share in (0.25, 0.5, 1)]
    fits = [np.corrcoef(np.arcsinh((ordered - a) / w), normal)[0, 1] for a, w in candidates]
    plain = np.corrcoef(ordered, normal)[0, 1]
    return candidates[int(np.argmax(fits))] if max(fits) > plain + _MIN_GAIN else (0.0, 0.0)

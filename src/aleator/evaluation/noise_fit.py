"""How well a model's noise follows the true noise, where that is known."""

from typing import NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.distributions.predictive import Predictive


class NoiseFit(NamedTuple):
    """Learned against true noise, with 90 % coverage in each third of the rows by true noise."""

    correlation: float
    slope: float
    quiet_coverage: float
    middle_coverage: float
    noisy_coverage: float


def noise_fit(predictive: Predictive, y: Array, true_noise: Array) -> NoiseFit:
    """The correlation is between standard deviations, and the slope between their logarithms."""
    learned = np.sqrt(predictive.aleatoric_variance)
    varies = np.ptp(learned) > 1e-6 * learned.mean()
    correlation = np.corrcoef(learned, true_noise)[0, 1] if varies else 0.0
    noisy = true_noise > 0
    slope = np.polyfit(np.log(true_noise[noisy]), np.log(learned[noisy]), 1)[0] if varies else 0.0
    inside = np.abs(predictive.cdf(y) - 0.5) <= 0.45
    thirds = np.array_split(inside[np.argsort(true_noise)], 3)
    return NoiseFit(float(correlation), float(slope), *(float(third.mean()) for third in thirds))

"""Split conformal intervals, scaled by the model's own spread.

They cover at least their level on average, for new rows that are exchangeable with the
calibration rows, whether or not the model is right.
"""

from math import ceil

import numpy as np

from aleator.arrays import Array
from aleator.distributions.predictive import Predictive


def residuals(predictive: Predictive, y: Array) -> Array:
    centre, spread = _centre_and_spread(predictive)
    return (y - centre) / spread


def rows_needed(level: float) -> int:
    """The fewest calibration rows that give a finite bound."""
    return ceil(round(level / (1 - level), 9))


def interval(
    predictive: Predictive, calibration: Array, level: float, side: str
) -> tuple[Array, Array]:
    centre, spread = _centre_and_spread(predictive)
    scores = {"both": np.abs(calibration), "upper": calibration, "lower": -calibration}[side]
    rank = ceil(round((len(scores) + 1) * level, 9))
    reach = spread * np.append(np.sort(scores), np.inf)[rank - 1]
    endless = np.full(len(centre), np.inf)
    return (
        -endless if side == "upper" else centre - reach,
        endless if side == "lower" else centre + reach,
    )


def _centre_and_spread(predictive: Predictive) -> tuple[Array, Array]:
    # From quantiles, since heavy tails may have no standard deviation.
    lower, upper = predictive.interval(0.68)
    return (lower + upper) / 2, (upper - lower) / 2

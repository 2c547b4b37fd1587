"""Split conformal intervals, scaled by the model's own spread on the scale of its link.

They cover at least their level on average, for new rows that are exchangeable with the
calibration rows, whether or not the model is right.
"""

from collections.abc import Callable
from math import ceil

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError, suggestion
from aleator.distributions.link import Link
from aleator.distributions.predictive import Predictive

_SIDES = ("both", "upper", "lower")


def residuals(predictive: Predictive, y: Array) -> Array:
    centre, spread = _centre_and_spread(predictive)
    return (_link(predictive).forward(y) - centre) / spread


def rows_needed(level: float) -> int:
    """The fewest calibration rows that give a finite bound."""
    return ceil(round(level / (1 - level), 9))


def interval(
    predictive: Predictive, calibration: Array | None, level: float, side: str
) -> tuple[Array, Array]:
    """Conformal if there are calibration residuals, and otherwise the model's quantiles."""
    _check(level, side)
    if calibration is not None:
        return _opened(*_calibrated(predictive, calibration, level, side), side)
    if side == "both":
        return predictive.interval(level)
    return model_interval(predictive.quantile, level, side)


def model_interval(
    quantile: Callable[[float], Array], level: float, side: str
) -> tuple[Array, Array]:
    _check(level, side)
    if side == "both":
        return quantile((1 - level) / 2), quantile((1 + level) / 2)
    end = quantile(level if side == "upper" else 1 - level)
    return _opened(end, end, side)


def _check(level: float, side: str) -> None:
    if side not in _SIDES:
        raise InputError(f'The side cannot be "{side}". {suggestion(side, _SIDES)}')
    if not 0 < level < 1:
        raise InputError(f"The level must be between 0 and 1, such as 0.9, not {level}.")


def _opened(lower: Array, upper: Array, side: str) -> tuple[Array, Array]:
    endless = np.full(len(lower), np.inf)
    return -endless if side == "upper" else lower, endless if side == "lower" else upper


def _calibrated(
    predictive: Predictive, calibration: Array, level: float, side: str
) -> tuple[Array, Array]:
    centre, spread = _centre_and_spread(predictive)
    scores = {"both": np.abs(calibration), "upper": calibration, "lower": -calibration}[side]
    rank = ceil(round((len(scores) + 1) * level, 9))
    reach = spread * np.append(np.sort(scores), np.inf)[rank - 1]
    lower, upper = (_link(predictive).inverse(end) for end in (centre - reach, centre + reach))
    if np.isfinite(reach).all():
        lower, upper = _within_bounds(predictive, lower), _within_bounds(predictive, upper)
    return lower, upper


def _centre_and_spread(predictive: Predictive) -> tuple[Array, Array]:
    # From quantiles, since heavy tails may have no standard deviation.
    lower, upper = (_link(predictive).forward(end) for end in predictive.interval(0.68))
    spread = (upper - lower) / 2
    if predictive.latent is not None:
        # Both quantiles may lie in one pile.
        _, scale, weight, _ = np.moveaxis(predictive.latent, -1, 0)
        spread = np.maximum(spread, 0.3 * (weight * scale).sum(axis=(1, 2)))
    return (lower + upper) / 2, spread


def _link(predictive: Predictive) -> Link:
    return Link.of() if predictive.link is None else Link(*predictive.link.T)


def _within_bounds(predictive: Predictive, y: Array) -> Array:
    """An end that only rounding keeps from a pile is put on it."""
    if predictive.atoms is None:
        return y
    y = np.clip(y, predictive.quantile(0), predictive.quantile(1))
    for pile in predictive.atoms[..., 0].T:
        y = np.where(np.abs(y - pile) <= 1e-9 * predictive.std, pile, y)
    return y

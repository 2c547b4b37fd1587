"""Scores of a predictive distribution against observed targets."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.distributions import censoring
from aleator.distributions.predictive import Predictive

# Nominal levels, in per cent, of the central intervals whose coverage is kept.
LEVELS = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95)

SCORES = (
    *("nll", "crps", "mae", "mse", "r2", "median_ae", "coverage_90", "width_90"),
    *("calibration_error", "mean_std", "aleatoric_variance", "epistemic_variance"),
    *(f"coverage_{level}" for level in LEVELS if level != 90),
)
# A value that a model rules out scores as if it had this probability, spread as widely as Cauchy's.
_RULED_OUT = 1e-4


class Event(NamedTuple):
    """A range of targets, above `start` and up to `stop`, scored by probability and not density."""

    start: float
    stop: float


def events_at(piles: Iterable[float], y: Array) -> list[Event]:
    """An interval around each pile, which depends on the targets and on no model.

    It reaches halfway to the next value. At an end of the targets it takes in all that is beyond.
    """
    events = []
    for pile in sorted(set(piles)):
        lower, higher, least = pile - y[y < pile], y[y > pile] - pile, 0.01 * y.std()
        start, stop = (max(gaps.min(initial=np.inf) / 2, least) for gaps in (lower, higher))
        events.append(Event(pile - start, pile + stop))
    return events


def log_scores(
    predictive: Predictive, y: Array, events: Iterable[Event] = (), censored: Array | None = None
) -> Array:
    """Each row's negative log likelihood, which is finite even beyond a model's bounds."""
    logs = censoring.log_likelihood(predictive, y, censored)
    width = y.std() or 1.0
    fallback = _RULED_OUT / (np.pi * width * (1 + ((y - np.median(y)) / width) ** 2))
    if censored is not None:
        fallback = np.where(censored == 0, fallback, _RULED_OUT)
    logs = np.where(np.isneginf(logs), np.log(fallback), logs)
    for start, stop in events:
        rows = np.flatnonzero((start < y) & (y <= stop))
        if len(rows):
            in_event = predictive[rows]
            # From the mirrored distribution too, as the difference of two cdfs near one is lost.
            mirrored = in_event.affine(-1, 0)
            either = (
                in_event.cdf(stop) - in_event.cdf(start),
                mirrored.cdf(-start) - mirrored.cdf(-stop),
            )
            logs[rows] = np.log(np.maximum(np.maximum(*either), 1e-300))
    return -logs


def score(
    predictive: Predictive,
    y: Array,
    events: Iterable[Event] = (),
    weights: Array | None = None,
    censored: Array | None = None,
) -> dict[str, float]:
    """Each of SCORES, as a mean over the rows. R² is NaN for a constant target.

    For a table with censored rows, so is every score that needs the true values.
    """
    mean = partial(np.average, axis=0, weights=weights)
    error = np.abs(y - predictive.mean)
    lower, upper = predictive.interval(0.9)
    observed = mean(covered(predictive, y, np.array(LEVELS) / 100, censored))
    scores = {
        "nll": mean(log_scores(predictive, y, events, censored)),
        "crps": mean(predictive.crps(y)),
        "mae": mean(error),
        "mse": mean(error**2),
        "r2": 1 - mean(error**2) / mean((y - mean(y)) ** 2) if np.ptp(y) > 0 else np.nan,
        "median_ae": np.median(error)
        if weights is None
        else np.quantile(error, 0.5, weights=weights, method="inverted_cdf"),
        "width_90": mean(upper - lower),
        "calibration_error": np.abs(observed - np.array(LEVELS) / 100).mean(),
        "mean_std": mean(predictive.std),
        "aleatoric_variance": mean(predictive.aleatoric_variance),
        "epistemic_variance": mean(predictive.epistemic_variance),
    }
    scores |= {f"coverage_{level}": share for level, share in zip(LEVELS, observed, strict=True)}
    if censored is not None:
        scores |= dict.fromkeys(("crps", "mae", "mse", "r2", "median_ae"), np.nan)
    return {name: float(scores[name]) for name in SCORES}


def covered(
    predictive: Predictive, y: Array, levels: Array, censored: Array | None = None
) -> Array:
    """Shape (rows, levels): whether each target is inside the central interval of each level.

    A target in a pile counts by the share of the pile that is inside. That is the expectation of
    the randomised probability transform, without its noise. So does a censored one, by the share
    of what lies beyond it (Haider et al. 2020).
    """
    return share_inside(*censoring.levels(predictive, y, censored), levels)


def share_inside(bottom: Array, top: Array, levels: Array) -> Array:
    """`covered`, from the lowest and highest quantile level that each row can have."""
    bottom, top = bottom[:, None], top[:, None]
    mass = top - bottom
    overlap = np.minimum(top, (1 + levels) / 2) - np.maximum(top - mass, (1 - levels) / 2)
    share = np.clip(overlap / np.maximum(mass, 1e-12), 0, 1)
    return np.where(mass > 1e-12, share, np.abs(2 * top - 1) <= levels)


def typical_error(errors: Array) -> float:
    """Their median size. For a target in steps that is often 0 or 1, so it gets the mean."""
    sizes = np.abs(errors)
    median = np.median(sizes)
    return float(sizes.mean() if np.mean(sizes == median) > 0.2 else median)

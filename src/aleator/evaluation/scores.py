"""Scores of a predictive distribution against observed targets."""

import numpy as np

from aleator.arrays import Array
from aleator.distributions.predictive import Predictive

# Nominal levels, in per cent, of the central intervals whose coverage is kept.
LEVELS = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95)

SCORES = (
    *("nll", "crps", "mae", "mse", "r2", "median_ae", "coverage_90", "width_90"),
    *("calibration_error", "mean_std", "aleatoric_variance", "epistemic_variance"),
    *(f"coverage_{level}" for level in LEVELS if level != 90),
)


def score(predictive: Predictive, y: Array) -> dict[str, float]:
    """Each of SCORES, as a mean over the rows. R² is NaN for a constant target."""
    error = np.abs(y - predictive.mean)
    lower, upper = predictive.interval(0.9)
    observed = coverage(predictive, y)
    scores = {
        "nll": -predictive.log_prob(y).mean(),
        "crps": predictive.crps(y).mean(),
        "mae": error.mean(),
        "mse": (error**2).mean(),
        "r2": 1 - (error**2).mean() / y.var() if np.ptp(y) > 0 else np.nan,
        "median_ae": np.median(error),
        "width_90": (upper - lower).mean(),
        "calibration_error": np.abs(observed - np.array(LEVELS) / 100).mean(),
        "mean_std": predictive.std.mean(),
        "aleatoric_variance": predictive.aleatoric_variance.mean(),
        "epistemic_variance": predictive.epistemic_variance.mean(),
    }
    scores |= {f"coverage_{level}": share for level, share in zip(LEVELS, observed, strict=True)}
    return {name: float(scores[name]) for name in SCORES}


def coverage(predictive: Predictive, y: Array) -> Array:
    """The share of targets inside the central interval of each of LEVELS."""
    smallest_level = 100 * np.abs(2 * predictive.cdf(y) - 1)
    return (smallest_level[:, None] <= np.array(LEVELS)).mean(axis=0)

"""Choosing the next tests from a table of candidates."""

import numpy as np
from scipy.special import log_ndtr

from aleator.core.arrays import Array, in_chunks
from aleator.core.errors import InputError, suggestion
from aleator.distributions.predictive import Predictive
from aleator.fitting.model import FittedModel
from aleator.transforms.scaling import Scaling

GOALS = ("maximize", "minimize", "learn", "meet")
# As shares of the typical distance between candidates: how far a test informs, and a near copy.
_REACH, _NEAR_COPY = 0.3, 0.06
# What the model does not know is taken to be at least this share of the noise's variance.
_LEAST_IGNORANCE = 0.02
# A candidate waits for those that are so many times as likely to meet the limits.
_LIKELIER = 2


def check_request(count: int, goal: str, candidates: int) -> None:
    if goal not in GOALS:
        raise InputError(f'The goal cannot be "{goal}". {suggestion(str(goal), GOALS)}')
    if not 1 <= count <= candidates:
        raise InputError(f"The count must be from 1 to the {candidates:,} candidates, not {count}.")


def choose(
    fitted: FittedModel, x: Array, count: int, goal: str, feasible: Array, were_feasible: Array
) -> Array:
    """Rows of `x`, best first. The last two are probabilities, for `x` and for the tested rows.

    Each pick lowers the ignorance around it, as if its result had come out as predicted.
    """
    tested, sign = fitted.sample.rows.x, -1 if goal == "minimize" else 1
    mean, ignorance, noise = in_chunks(lambda rows: _moments(fitted.predict(rows)), x)
    known = sign * _moments(fitted.predict(tested))[0]
    passed = were_feasible >= 0.5
    best = known[passed].max() if passed.any() else known.min()
    points = fitted.preprocessing.apply(x)
    points = Scaling.standard(np.vstack([points, fitted.preprocessing.apply(tested)])).apply(points)
    typical = np.sqrt(2 * points.var(axis=0).sum()) or 1.0
    ignorance = np.maximum(ignorance, _LEAST_IGNORANCE * noise)
    # A gap widens the prediction, which would pass for promise, but such a test cannot be run.
    incomplete = (np.isnan(x) & ~fitted.preprocessing.imputation.flagged).any(axis=1)
    known_inputs = {row.tobytes() for row in tested + 0.0}
    is_repeat = np.array([goal != "learn" and row.tobytes() in known_inputs for row in x + 0.0])
    picks: list[int] = []
    nearest = np.full(len(x), np.inf)
    for _ in range(count):
        value = np.log(np.maximum(feasible, 1e-300))
        if goal == "learn":
            value += np.log(np.log1p(ignorance / noise))
        elif goal != "meet":
            # Augmented expected improvement (Huang et al. 2006): noise hides what a test teaches.
            value += _log_improvement(sign * mean - best, np.sqrt(ignorance))
            value += np.log1p(-np.sqrt(noise / (noise + ignorance)))
        is_open = ~(incomplete | is_repeat | (nearest == 0))
        is_unlikely = _LIKELIER * feasible < feasible[is_open].max(initial=0)
        is_near = (nearest < _NEAR_COPY) & (goal != "meet")
        order = np.lexsort((-value, is_near, is_unlikely, nearest == 0, is_repeat, incomplete))
        picks.append(int(order[~np.isin(order, picks)][0]))
        distance = np.linalg.norm(points - points[picks[-1]], axis=1) / typical
        nearest = np.minimum(nearest, distance)
        ignorance = ignorance * (1 - 0.95 * np.exp(-((distance / _REACH) ** 2)))
        ignorance = np.maximum(ignorance, 1e-9 * noise)
    return np.array(picks)


def on_link(predictive: Predictive) -> Predictive:
    """The mixture behind the link, with Gaussians for any heavy tails, so that it has moments."""
    loc, scale, weight, _, model_variance = predictive.plain().arrays().values()
    if predictive.latent is not None:
        loc, scale, weight, model_variance = np.moveaxis(predictive.latent, -1, 0)
    return Predictive.mixture(loc, scale, weight, model_variance=model_variance)


def _moments(predictive: Predictive) -> tuple[Array, Array, Array]:
    """The mean, and the variances of ignorance and of noise. Only piles keep them off the link."""
    has_piles = predictive.atoms is not None and predictive.atoms.size > 0
    kept = predictive if has_piles else on_link(predictive)
    return kept.mean, kept.epistemic_variance, kept.aleatoric_variance + 1e-9 * kept.std**2


def _log_improvement(gain: Array, spread: Array) -> Array:
    """log E max(gain + spread × z, 0), which must still rank candidates far below the best."""
    z = gain / spread
    log_density = -(z**2) / 2 - np.log(2 * np.pi) / 2
    near = np.clip(z, -25, 25)
    ratio = np.exp(log_ndtr(near) + near**2 / 2) * np.sqrt(2 * np.pi)
    cases = [np.log(np.abs(z) + 1e-300), log_density - np.log(z**2 + 3)]
    return np.log(spread) + np.select(
        [z > 25, z < -25], cases, log_density + np.log1p(near * ratio)
    )

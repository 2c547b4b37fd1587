"""Mixing several predictions, with the weights and spread that score best on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.distributions.censoring import log_likelihood
from aleator.distributions.predictive import Predictive

# Each part starts with this many rows to its credit, which keeps few rows from deciding all.
_PRIOR_ROWS = 2.0
_MAX_ROWS, _IMPOSSIBLE = 4000, -700.0


class Pool(NamedTuple):
    """`shares` is how much of the rows each part explains: its weight, without the prior."""

    weights: Array
    spread: float
    shares: Array


def fit_pool(
    parts: Sequence[Predictive], observed: Observations, seed: int, floor: float = 0.0
) -> Pool:
    """Maximise the mixture's log score. No component is taken to be narrower than `floor`."""
    rows = np.sort(subsample(len(observed), _MAX_ROWS, seed, "blend"))
    parts, observed = [part[rows] for part in parts], observed[rows]
    counts = observed.counts

    def terms(values: Array) -> Array:
        widened = (part.widened(np.exp(values[0]), floor) for part in parts)
        logs = np.column_stack([log_likelihood(p, observed.y, observed.censored) for p in widened])
        return np.nan_to_num(logs, neginf=_IMPOSSIBLE) + log_softmax(values[1:])

    def loss(values: Array) -> float:
        prior = _PRIOR_ROWS * (log_softmax(values[1:]).sum() - values[0] ** 2)
        return float(-((counts * logsumexp(terms(values), axis=1)).sum() + prior) / counts.sum())

    bounds = [(-3, 3)] + [(-10, 10)] * len(parts)
    best = minimize(loss, np.zeros(len(parts) + 1), bounds=bounds, options={"maxiter": 30}).x
    shares = np.average(np.exp(log_softmax(terms(best), axis=1)), axis=0, weights=counts)
    return Pool(np.exp(log_softmax(best[1:])), float(np.exp(best[0])), shares)


def mix(parts: Sequence[Predictive], weights: Array) -> Predictive:
    """The parts' members side by side, so that disagreement between parts is epistemic."""
    ends = np.cumsum([part.loc.shape[1] for part in parts])
    fields = np.empty((5, len(parts[0]), ends[-1], max(part.loc.shape[2] for part in parts)))
    for part, weight, end in zip(parts, weights, ends, strict=True):
        _, members, count = part.loc.shape
        own = fields[:, :, end - members : end]
        own[..., :count] = part.loc, part.scale, weight * part.weight, part.df, part.model_variance
        own[..., count:] = own[..., count - 1 : count]
        own[2, ..., count:] = 0
    return Predictive.mixture(*fields)

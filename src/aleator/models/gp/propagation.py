"""Censored rows in a Gaussian process, by expectation propagation (Minka 2001).

Each becomes a Gaussian observation that moves the posterior's mean and variance as it does itself.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_ndtr

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations

_SWEEPS, _DAMPING, _TOLERANCE = 60, 0.7, 1e-3


class Sites(NamedTuple):
    """Targets and weights that stand for the rows. A row's variance is its noise over its weight.

    `surplus` is the log evidence less that of these Gaussian rows, and `by_noise` the derivative of
    the log evidence in each censored row's log noise variance.
    """

    y: Array
    weights: Array
    surplus: float
    by_noise: Array


def propagate(kernel: Array, noise: Array | float, rows: Observations) -> Sites:
    """Only the lower triangle of `kernel` is read."""
    y, weights, hidden = rows.y.copy(), rows.counts.copy(), rows.sides != 0
    noise = np.broadcast_to(noise, len(y))
    if not hidden.any():
        return Sites(y, weights, 0.0, np.empty(0))
    mean, covariance = _given_measured(kernel, noise / weights, y, hidden)
    limit, side, hidden_noise, count = y[hidden], rows.sides[hidden], noise[hidden], weights[hidden]
    # A heavy row is so many copies that share a site, of which one at a time is taken out.
    taken = 1 / np.maximum(count, 1)
    precision = 0.1 / (covariance.diagonal() + hidden_noise)
    shift = precision * mean
    for _ in range(_SWEEPS):
        value, variance = shift / precision, 1 / precision
        factor = cho_factor(covariance + np.diag(variance), lower=True)
        gain = cho_solve(factor, covariance)
        centre = mean + (value - mean) @ gain
        spread = np.maximum(gain.diagonal() * variance, 1e-12)
        rest = 1 / np.maximum(1 / spread - taken * precision, 1e-9)
        cavity = rest * (centre / spread - taken * shift)
        total = np.sqrt(rest + hidden_noise)
        z = np.clip(side * (cavity - limit) / total, -30, 8)
        ratio = np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        wanted = count / (total**2 / (ratio * (z + ratio)) - rest) + 1e-9
        moved = wanted * (cavity + side * total / (z + ratio)) - shift
        precision, shift = precision + _DAMPING * (wanted - precision), shift + _DAMPING * moved
        if np.abs(moved * np.sqrt(spread)).max() < _TOLERANCE:
            break
    y[hidden], weights[hidden] = shift / precision, precision * hidden_noise
    # The expectation, under the cavity, of the share of a site that was taken out.
    wide = rest + 1 / (taken * precision)
    share = -0.5 * (np.log(wide * taken * precision) + (cavity - y[hidden]) ** 2 / wide)
    surplus = count * log_ndtr(z) - share / taken + 0.5 * np.log(2 * np.pi / precision)
    return Sites(
        y, weights, float(surplus.sum()), -0.5 * count * ratio * z * hidden_noise / total**2
    )


def stand_ins(kernel: Array, noise: Array | float, state: Arrays) -> tuple[Array, Array]:
    """The targets and weights on which a fitted state is conditioned."""
    rows = Observations(state["x"], state["y"], None, state.get("weights"), state.get("censored"))
    return propagate(kernel, noise, rows)[:2]


def _given_measured(kernel: Array, variance: Array, y: Array, hidden: Array) -> tuple[Array, Array]:
    """The function at the censored rows."""
    kernel = np.tril(kernel) + np.tril(kernel, -1).T
    kernel[np.diag_indices_from(kernel)] *= 1 + 1e-8
    among_hidden, across = kernel[np.ix_(hidden, hidden)], kernel[np.ix_(~hidden, hidden)]
    if hidden.all():
        return np.zeros(len(y)), among_hidden
    known = kernel[np.ix_(~hidden, ~hidden)] + np.diag(variance[~hidden])
    gain = cho_solve(cho_factor(known, lower=True), across)
    return y[~hidden] @ gain, among_hidden - across.T @ gain

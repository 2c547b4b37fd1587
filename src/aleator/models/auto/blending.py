"""Blending predictions so that the result is as sharp as its best part.

A plain mixture is as wide as its parts disagree. Here the parts' means are averaged first, with one
set of weights. Every member is drawn towards that average, and a second set of weights mixes their
shapes. What is left of their disagreement is epistemic.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.models.auto.pooling import mix
from aleator.models.likelihoods import gaussian_nll, mixture_crps, student_nll
from aleator.training.backend import (
    Tensor,
    torch,
)

# Each part starts with this many rows to its credit, which keeps few rows from deciding all.
_LEAD_ROWS, _WEIGHT_ROWS, _SPREAD_ROWS = 1.0, 1.5, 4.0
# Held-out rows lie among the training rows, and cannot show what disagreement is worth elsewhere.
_LEAST_KEPT = 0.3
_MAX_ROWS = 2500


class Blend(NamedTuple):
    """For each part: its share in the centre, its share in the shape, and the factor on its spread.

    `kept` is the share of their disagreement that the members keep.
    """

    leads: Array
    weights: Array
    spreads: Array
    kept: Array

    @property
    def shares(self) -> Array:
        """Of each part in the blend's mean."""
        return self.leads + self.kept * (self.weights - self.leads)

    def apply(self, parts: Sequence[Predictive], floor: float) -> Predictive:
        centre = (self.leads @ [part.mean for part in parts])[:, None, None]
        moved = []
        for part, spread in zip(parts, self.spreads, strict=True):
            own = part.member_means()
            loc = centre + self.kept * (own - centre) + spread * (part.loc - own)
            moved.append(replace(part.widened(spread, floor), loc=loc))
        return mix(moved, self.weights)


def even_blend(count: int) -> Blend:
    return Blend(np.full(count, 1 / count), np.full(count, 1 / count), np.ones(count), np.ones(()))


def fit_blend(
    parts: Sequence[Predictive], observed: Observations, seed: int, floor: float
) -> Blend:
    """Minimise the sum of the NLL and of the logarithm of the CRPS, on one member for each part.

    With censored rows there is no CRPS.
    """
    rows = np.sort(subsample(len(observed), _MAX_ROWS, seed, "blend"))
    parts, observed, count = [part[rows] for part in parts], observed[rows], len(parts)
    means = np.array([part.mean for part in parts])
    owner = np.repeat(np.arange(count), [part.loc[0].size for part in parts])
    loc, scale, weight, df = (
        np.hstack([getattr(part, name).reshape(len(observed), -1) for part in parts])
        for name in ("loc", "scale", "weight", "df")
    )
    arrays = (observed.y, observed.counts, _stakes(observed, means.mean(axis=0)), means)
    y, counts, stakes, centres = map(_tensor, arrays)
    offsets, scales, log_weight = map(
        _tensor, (loc - means[owner].T, scale, np.log(weight + 1e-30))
    )
    heavy, tails = _tensor(np.isfinite(df)) > 0, _tensor(np.where(np.isfinite(df), df, 1))
    index = _tensor(owner).long()

    def unpacked(values: Tensor) -> tuple[Tensor, ...]:
        leads, weights, spreads = values[1:].view(3, count)
        kept = _LEAST_KEPT + (1 - _LEAST_KEPT) * values[0].sigmoid()
        return leads.log_softmax(0), weights.log_softmax(0), spreads, kept

    def loss(flat: Array) -> tuple[float, Array]:
        values = _tensor(flat).requires_grad_()
        leads, weights, spreads, kept = unpacked(values)
        centre, spread = (leads.exp() @ centres)[:, None], spreads.exp()[index]
        mean = centre + kept * (centres.T[:, index] - centre) + spread * offsets
        variance, shares = (spread * scales).clamp(min=floor).square(), weights[index] + log_weight
        terms = gaussian_nll(y[:, None], mean, variance)
        if heavy.any():
            terms = terms.where(~heavy, student_nll((y[:, None] - mean).square(), variance, tails))
        if observed.censored is None:
            crps = (counts * stakes) @ mixture_crps(y, mean, variance, shares.exp())
        else:
            sides, crps = _tensor(observed.censored[:, None]), _tensor(np.ones(()))
            tail = torch.special.log_ndtr(sides * (mean - y[:, None]) / variance.sqrt())
            terms = terms.where(sides == 0, -tail)
        nll = -(counts @ torch.logsumexp(shares - terms, dim=1))
        prior = _LEAD_ROWS * leads.sum() + _WEIGHT_ROWS * weights.sum()
        prior = prior - _SPREAD_ROWS * count * spreads.var(correction=0) - 2 * spreads.mean() ** 2
        total = (nll - prior + 0.1 * values[0] ** 2) / counts.sum() + crps.log()
        return total.item(), torch.autograd.grad(total, values)[0].cpu().numpy()

    bounds = [(-10, 10)] * (1 + 2 * count) + [(-3, 3)] * count
    options = {"maxiter": 50, "ftol": 1e-7}
    with threadpool_limits(1, "blas"):
        best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options=options).x
    *logs, kept = (each.cpu().numpy() for each in unpacked(_tensor(best)))
    leads, weights, spreads = np.exp(logs)
    return Blend(leads, weights, spreads, kept)


def _stakes(observed: Observations, predicted: Array) -> Array:
    """An error costs more where the link is flat. The root of that keeps many rows in play."""
    if observed.original is None:
        return np.ones(len(observed))
    linked, original = (
        np.quantile(a, np.linspace(0, 1, 9)) for a in (observed.y, observed.original)
    )
    slopes = np.abs(np.diff(original)) / np.maximum(np.diff(linked), 1e-9) + 1e-12 * np.ptp(
        original
    )
    return np.sqrt(np.interp(predicted, (linked[1:] + linked[:-1]) / 2, slopes))


def _tensor(array: Array) -> Tensor:
    return torch.tensor(array, dtype=torch.float64, device="cpu")

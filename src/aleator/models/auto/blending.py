"""Blending predictions so that the result is as sharp as its best part.

A plain mixture is as wide as its parts disagree. Here the parts' means are averaged first, with one
set of weights. Every member is drawn towards that average, and a second set of weights mixes their
shapes. What is left of their disagreement is epistemic.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax
from threadpoolctl import threadpool_limits

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.distributions.censoring import log_likelihood
from aleator.distributions.predictive import Predictive
from aleator.models.likelihoods import gaussian_nll, mixture_crps, student_nll
from aleator.training.backend import (
    Tensor,
    torch,
)

# Each part starts with this many rows to its credit, which keeps few rows from deciding all.
_LEAD_ROWS, _WEIGHT_ROWS, _SPREAD_ROWS, _MIXTURE_ROWS = 1.0, 1.5, 4.0, 2.0
# Held-out rows lie among the training rows, and cannot show what disagreement is worth elsewhere.
_LEAST_KEPT = 0.3
_MAX_ROWS, _MAX_MIXTURE_ROWS, _IMPOSSIBLE = 2500, 4000, -700.0


class Blend(NamedTuple):
    """How the parts' predictions become one. A plain mixture is the blend that `kept` all.

    Attributes
    ----------
    leads, weights
        Each part's share in the centre, and in the shape.
    spreads, stretches
        Each part's factors on its components' scales, and on their offsets within a member.
    kept
        The share of their disagreement that the members keep.
    """

    leads: Array
    weights: Array
    spreads: Array
    stretches: Array
    kept: Array

    @classmethod
    def mixture(cls, weights: Array, spread: float) -> Self:
        ones = np.ones(len(weights))
        return cls(weights, weights, spread * ones, ones, np.ones(()))

    @property
    def shares(self) -> Array:
        """Of each part in the blend's mean."""
        return self.leads + self.kept * (self.weights - self.leads)

    def apply(self, parts: Sequence[Predictive], floor: float) -> Predictive:
        centre = (self.leads @ [part.mean for part in parts])[:, None, None]
        moved = []
        for part, spread, stretch in zip(parts, self.spreads, self.stretches, strict=True):
            means = part.member_means()
            loc = centre + self.kept * (means - centre) + stretch * (part.loc - means)
            moved.append(replace(part.widened(spread, floor), loc=loc))
        return _side_by_side(moved, self.weights)


def fit_mixture(
    parts: Sequence[Predictive], observed: Observations, seed: int, floor: float = 0.0
) -> tuple[Blend, Array]:
    """The mixture with the best log score, and the share of the rows that each part explains."""
    rows = np.sort(subsample(len(observed), _MAX_MIXTURE_ROWS, seed, "blend"))
    parts, observed = [part[rows] for part in parts], observed[rows]
    counts = observed.counts

    def terms(values: Array) -> Array:
        widened = (part.widened(np.exp(values[0]), floor) for part in parts)
        logs = np.column_stack([log_likelihood(p, observed.y, observed.censored) for p in widened])
        return np.nan_to_num(logs, neginf=_IMPOSSIBLE) + log_softmax(values[1:])

    def loss(values: Array) -> float:
        prior = _MIXTURE_ROWS * (log_softmax(values[1:]).sum() - values[0] ** 2)
        return float(-((counts * logsumexp(terms(values), axis=1)).sum() + prior) / counts.sum())

    bounds = [(-3, 3)] + [(-10, 10)] * len(parts)
    best = minimize(loss, np.zeros(len(parts) + 1), bounds=bounds, options={"maxiter": 30}).x
    explained = np.average(softmax(terms(best), axis=1), axis=0, weights=counts)
    return Blend.mixture(softmax(best[1:]), np.exp(best[0])), explained


def fit_sharp(
    parts: Sequence[Predictive], observed: Observations, seed: int, floor: float = 0.0
) -> tuple[Blend, Array]:
    """The blend, and each part's larger share in it.

    It minimises the sum of the NLL and of the logarithm of the CRPS, on one member for each part.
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
    return Blend(leads, weights, spreads, spreads, kept), np.maximum(leads, weights)


def _side_by_side(parts: Sequence[Predictive], weights: Array) -> Predictive:
    """All parts' members in one mixture, so that disagreement between parts is epistemic."""
    ends = np.cumsum([part.loc.shape[1] for part in parts])
    fields = np.empty((5, len(parts[0]), ends[-1], max(part.loc.shape[2] for part in parts)))
    for part, weight, end in zip(parts, weights, ends, strict=True):
        _, members, count = part.loc.shape
        slot = fields[:, :, end - members : end]
        slot[..., :count] = part.loc, part.scale, weight * part.weight, part.df, part.model_variance
        slot[..., count:] = slot[..., count - 1 : count]
        slot[2, ..., count:] = 0
    return Predictive.mixture(*fields)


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

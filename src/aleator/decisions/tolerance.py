"""Tolerance bounds: a value that a stated share of new specimens exceeds, with a stated confidence.

Held-out errors, as normal scores, should be standard Gaussian. The bound allows for how little the
rows say of their centre and of their width at the input in question, by a noncentral t. Without a
varying input this is the exact normal bound, and with batches Vangel's (1992), as in CMH-17.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import ndtr, ndtri

from aleator.core.arrays import Array
from aleator.core.errors import InputError, suggestion
from aleator.decisions.experiments import on_link
from aleator.distributions.link import Link
from aleator.distributions.predictive import Predictive
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out
from aleator.models.folds import FOLDS
from aleator.models.gp.multiscale import ranks

SIDES = ("lower", "upper")
# By content: the fewest specimens and batches that CMH-17 asks for, for a B-basis and an A-basis.
_ENOUGH = {False: (18, 3), True: (55, 5)}
# Prior standard deviations of how the scores' centre and log width vary, over all inputs together.
_CENTRE_PRIOR, _WIDTH_PRIOR = 0.5, 0.25
# Set on the simulations of benchmarks/tolerance.py, with seeds from 1,000 on: the factors on the
# variances of the centre and of the width, and how the latter grows with skew to the bound's side.
_CENTRE, _WIDTH, _SKEW = 1.2, 0.35, 8.0
# The model's own width stands, unless a trend in the scores gains this many nats.
_TREND_NATS = 6.0
_KNOTS, _SIGNIFICANCE = 21, 0.01


class Batches(NamedTuple):
    """An analysis of variance by batch.

    `size` is their effective size, and `ratio` that of the mean squares between and within.
    """

    number: int
    size: float
    ratio: float

    @classmethod
    def of(cls, scores: Array, counts: Array, groups: Array | None, out_of_fold: bool) -> "Batches":
        batch = np.unique(np.zeros(len(scores)) if groups is None else groups, return_inverse=True)[
            1
        ]
        sizes, total = np.bincount(batch, counts), counts.sum()
        if (number := len(sizes)) < 2:
            return cls(1, total, 1.0)
        if number == len(scores):
            return cls(number, 1.0, 1.0)
        means = np.bincount(batch, counts * scores) / sizes
        between = sizes @ (means - sizes @ means / total) ** 2 / (number - 1)
        within = counts @ (scores - means[batch]) ** 2 / (total - number * total / len(scores))
        if out_of_fold:
            # A fold is predicted from the others, which pushes its mean further out.
            folds = min(number, FOLDS)
            between /= 1 + (folds - 1) / (number - 1) * ((folds / (folds - 1)) ** 2 - 1)
        size = (total - sizes @ sizes / total) / (number - 1)
        return cls(number, size, between / max(within, 1e-12))

    @property
    def share(self) -> float:
        """Of the variance that lies between batches."""
        return max(self.ratio - 1, 0) / (max(self.ratio, 1) - 1 + self.size)

    @property
    def weight(self) -> float:
        """How far the bound moves from that of single specimens to that of batch means."""
        if self.ratio <= 1 or self.size <= 1 + 1e-6:
            return 0.0
        least = self.size**-0.5
        return float(((self.ratio / (self.ratio + self.size - 1)) ** 0.5 - least) / (1 - least))


class Tolerance:
    def __init__(self, fitted: FittedModel, content: float, confidence: float, side: str) -> None:
        if side not in SIDES:
            raise InputError(f'The side cannot be "{side}". {suggestion(str(side), SIDES)}')
        for name, value in (("content", content), ("confidence", confidence)):
            if not 0.5 <= value < 1:
                raise InputError(f"The {name} must be from 0.5 to below 1, not {value}.")
        self.fitted, self.content, self.confidence = fitted, content, confidence
        self.sign, self.rows = 1 if side == "lower" else -1, fitted.sample.rows
        scores, hidden = _scores(fitted)
        self.scores, self.hidden = self.sign * scores, hidden
        self.batches = _batches(fitted)

    def bound(self, x: Array) -> Array:
        if _is_one_condition(self.fitted):
            link = _plain_link(self.fitted)
            z, size = link.forward(self.rows.y), self.rows.size
            factor = self._factor(np.array(1 / size), np.array(size - 1))
            centre = np.average(z, weights=self.rows.counts)
            value = link.inverse(
                centre - self.sign * factor * _batch_std(z, self.rows.counts, self.batches)
            )
            return np.full(len(x), np.clip(value, link.low, link.high))
        predictive = self.fitted.predict(x)
        terms = self._terms(x, predictive.median)
        centre, leverage = self._centre(terms)
        width, freedom = self._width(terms)
        leverage = _CENTRE * np.maximum(leverage, _ignorance(predictive))
        return self._at(predictive, width * self._factor(leverage, freedom) - centre)

    def cautions(self, x: Array, bounds: Array) -> Iterator[str]:
        rows, batches = _ENOUGH[self.content > 0.95]
        if (measured := np.count_nonzero(self.rows.sides == 0)) < rows:
            yield (
                f"Too few rows for this bound: {measured} are measured, and it wants {rows}. It "
                "rests on the assumed shape of the tail."
            )
        if self.rows.groups is not None and self.batches.number < batches:
            effect = (
                "It says nothing of a new batch"
                if self.batches.number < 2
                else "It may be far too cautious, or miss how much batches differ"
            )
            yield (
                f"Too few batches for this bound: {self.batches.number}, and it wants {batches}. "
                f"{effect}."
            )
        known = self.scores[self.hidden == 0]
        if (
            len(known) >= 8
            and stats.skewtest(known, alternative="less").pvalue < _SIGNIFICANCE
            and not self.hidden.any()
        ):
            yield "Errors have a longer tail on the bound's side than it assumes. It may be unsafe."
        if self.fitted.sample.is_beyond_measured(bounds).any():
            yield "Some bounds lie beyond every measured value, so they are extrapolations."
        if self.fitted.sample.is_outside(x).any():
            yield "Some rows are outside the training range, where the confidence does not hold."

    def _factor(self, leverage: Array, freedom: Array) -> Array:
        """In standard deviations of the noise, below the predicted centre."""
        single, weight = self._normal_factor(leverage, freedom), self.batches.weight
        if not weight:
            return single
        number = self.batches.number
        of_means = leverage + 1 / number - 1 / self.rows.size
        left = 1 / (1 / freedom + 1 / (number - 1) - 1 / (self.rows.size - 1))
        return single + weight * (self._normal_factor(of_means, left) - single)

    def _normal_factor(self, leverage: Array, freedom: Array) -> Array:
        root = np.sqrt(leverage)
        return root * stats.nct.ppf(self.confidence, freedom, ndtri(self.content) / root)

    def _at(self, predictive: Predictive, reach: Array) -> Array:
        """So many normal scores out. Past the content's own quantile, the tail goes on straight."""
        signed = predictive.affine(self.sign, 0)
        link = Link.of() if signed.link is None else Link(*signed.link.T)
        known = max(ndtri(self.content), 1.0)
        middle, far = link.forward(signed.quantiles([0.5, ndtr(-known)]).T)
        bound = link.inverse(middle - reach * (middle - far) / known)
        if signed.atoms is not None and signed.atoms.size:
            bound = np.minimum(bound, signed.quantile(ndtr(-np.minimum(reach, 4))))
        return self.sign * np.maximum(bound, signed.quantile(0)) + 0.0

    def _terms(self, x: Array, median: Array) -> Array:
        """The ranks of the inputs and of the prediction, and their squares."""
        step, held = self.fitted.preprocessing, held_out(self.fitted).median
        seen = np.column_stack([step.apply(self.rows.x), held])
        knots = np.quantile(seen, np.linspace(0, 1, _KNOTS), axis=0)
        varies = np.ptp(seen, axis=0) > 0
        rank = ranks(np.column_stack([step.apply(x), median]), knots)[:, varies]
        terms = np.hstack([rank, 0.7 * (rank**2 - 1)]) / np.sqrt(max(varies.sum(), 1))
        return np.column_stack([np.ones(len(x)), terms])

    @cached_property
    def _training_terms(self) -> Array:
        return self._terms(self.rows.x, held_out(self.fitted).median)

    def _centre(self, terms: Array) -> tuple[float, Array]:
        """An unsafe bias that chance does not explain, and the variance of a trend at each row."""
        seen, counts = self._training_terms, self.rows.counts
        precision = seen.T * (counts * (1 - self.hidden)) @ seen + _ridge(seen, _CENTRE_PRIOR)
        bias = min(np.average(self.scores, weights=counts) + 2 / np.sqrt(counts.sum()), 0)
        return float(bias), (terms @ np.linalg.inv(precision) * terms).sum(axis=1)

    def _width(self, terms: Array) -> tuple[Array, Array]:
        """At each new row: the scores' standard deviation, and its degrees of freedom."""
        seen, counts = self._training_terms, self.rows.counts
        centred = self.scores - np.average(self.scores, weights=counts)
        squares = centred**2 + self.hidden
        even = np.average(squares, weights=counts) + 1e-12
        ridge, slopes = _ridge(seen, _WIDTH_PRIOR), np.zeros(seen.shape[1])
        for _ in range(20):
            relative = counts * squares / even * np.exp(-2 * seen @ slopes)
            curvature = seen.T * (relative + counts) @ seen + ridge
            slopes += np.linalg.solve(curvature, (relative - counts) @ seen - ridge @ slopes)
        if -counts @ seen @ slopes - slopes @ ridge @ slopes / 2 < _TREND_NATS:
            slopes[:] = 0
        skew = np.average(centred**3 + 3 * centred * self.hidden, weights=counts) / even**1.5
        precision = seen.T * (2 * counts * (1 - self.hidden) ** 2) @ seen + ridge
        variance = (terms @ np.linalg.inv(precision) * terms).sum(axis=1)
        variance *= _WIDTH * (1 + _SKEW * np.clip(-skew, 0, 1))
        return np.sqrt(even) * np.exp(terms @ slopes), np.maximum(1 / (2 * variance), 3)


def remarks(fitted: FittedModel) -> Iterator[str]:
    """What a user should know of a fit's censored rows and batches."""
    if fitted.private is None:
        return
    for end, where in zip(fitted.sample.measured, ("below", "above"), strict=True):
        if np.isfinite(end):
            yield f"Nothing was measured {where} {end:g}, so predictions there are extrapolations."
    if fitted.sample.rows.groups is not None and (
        fitted.sample.held_out or fitted.fit.held_out or _is_one_condition(fitted)
    ):
        yield from batch_scatter(fitted)


def batch_scatter(fitted: FittedModel) -> Iterator[str]:
    if (batches := _batches(fitted)).number < 2 or batches.size <= 1:
        return
    if _is_one_condition(fitted):
        rows = fitted.sample.rows
        plain = Batches.of(rows.y, rows.counts, rows.groups, out_of_fold=False)
        total, share = _batch_std(rows.y, rows.counts, plain), plain.share
    else:
        held, share = held_out(fitted), batches.share
        total = float(np.median(held.upper - held.lower) / (2 * ndtri(0.95)))
    yield (
        f"The scatter between its {batches.number:,} groups is about {total * share**0.5:.3g}, and "
        f"that within them {total * (1 - share) ** 0.5:.3g}, as standard deviations at a "
        "typical row."
    )


def _is_one_condition(fitted: FittedModel) -> bool:
    x = np.nan_to_num(fitted.sample.rows.x, nan=np.inf)
    return fitted.sample.rows.censored is None and bool((x == x[0]).all())


def _plain_link(fitted: FittedModel) -> Link:
    """For one condition: the fit's own link if that is a logarithm, and otherwise none."""
    link = fitted.scale.link if fitted.scale else Link.of()
    return link if link.below == 0 else Link.of(low=float(link.low), high=float(link.high))


def _scores(fitted: FittedModel) -> tuple[Array, Array]:
    """Each row's normal score, and the variance of one that censoring or a pile hides."""
    if not _is_one_condition(fitted):
        return held_out(fitted).normal_scores()
    z = _plain_link(fitted).forward(fitted.sample.rows.y)
    return (z - z.mean()) / (z.std() or 1), np.zeros(len(z))


def _batches(fitted: FittedModel) -> Batches:
    rows = fitted.sample.rows
    return Batches.of(_scores(fitted)[0], rows.counts, rows.groups, not _is_one_condition(fitted))


def _batch_std(z: Array, counts: Array, batches: Batches) -> float:
    """Of a specimen from a new batch: the root of MSB / n + MSE (n - 1) / n."""
    squares, size, number = (
        counts @ (z - np.average(z, weights=counts)) ** 2,
        counts.sum(),
        batches.number,
    )
    if not batches.weight:
        return float(np.sqrt(squares / (size - 1)))
    within = squares / ((number - 1) * batches.ratio + size - number)
    return float(np.sqrt(within * (batches.ratio + batches.size - 1) / batches.size))


def _ridge(terms: Array, prior: float) -> Array:
    return np.diag([1e-9, *[prior**-2] * (terms.shape[1] - 1)])


def _ignorance(predictive: Predictive) -> Array:
    """The variance of what the model does not know, over that of the noise."""
    latent = on_link(predictive)
    return np.minimum(latent.epistemic_variance / (latent.aleatoric_variance + 1e-300), 25)

"""The error model as a whole: fitting it, and the distributions and bounds that its draws give."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive, spread_of
from aleator.fitting.errors import draws
from aleator.fitting.errors.effects import BatchEffects, Drift, LabelEffect, MeanOf, label_blocks
from aleator.fitting.errors.shapes import Noise, robust_spread
from aleator.fitting.errors.terms import Placed, Terms
from aleator.fitting.errors.width import Width
from aleator.models.folds import are_conditions
from aleator.transforms.imputation import Imputation
from aleator.transforms.outliers import resolution

# A distribution needs only so many of the draws. In order of their spread they merge into three.
_FEW, _CUTS = slice(64), (0, 51, 62, 64)
# The prior standard deviation of what the model's mean may have missed, over all terms together.
_MISSED = 0.5
# The rate of wild values from which a fit mentions them.
_WORTH_SAYING = 0.008
# Beyond the training ranges, the mean is off by a power of the distance, times a lognormal number
# of standard deviations with this median and this spread.
_BEYOND_POWER, _BEYOND_RATE, _BEYOND_SPREAD = 0.4, 1.4, 0.7


class Standardised(NamedTuple):
    """A model's predictions as a centre, a spread, and the shape that is left.

    `unknown` is the share of the variance that the model itself calls epistemic.
    """

    centre: Array
    spread: Array
    unknown: Array
    shape: Predictive

    @classmethod
    def of(cls, p: Predictive) -> Self:
        centre, spread, rows = p.mean, spread_of(p), len(p)
        offsets = p.loc - centre[:, None, None]
        used, unit = p.weight.any(axis=0), spread[:, None, None]
        fields = (offsets / unit, p.scale / unit, p.weight, p.df)
        shape = Predictive.mixture(*(field[:, used].reshape(rows, 1, -1) for field in fields))
        between = (p.member_means() - centre[:, None, None]) ** 2
        unknown = (p.weight * (between + p.model_variance)).sum(axis=(1, 2)) / spread**2
        return cls(centre, spread, np.minimum(unknown, 0.99), shape)


class _Drawn(NamedTuple):
    """For each row and draw, in units of the model's spread.

    `scatter` is the variance of the effects, and `doubt` that of the centre.
    """

    width: Array
    scatter: Array
    doubt: Array
    placed: Placed


class ErrorModel(NamedTuple):
    """Posterior draws of how a fit errs.

    Attributes
    ----------
    noise, lawful_noise
        With and without the model's own shape. A bound takes the second: that shape is a guess
        from the same few rows in the tail, and says nothing of how wrong it may be.
    missed
        The covariance of a quadratic in the terms, which stands for what the mean may have missed.
    beyond
        Draws of how fast the mean goes wrong outside the training ranges.
    moves_mean
        Whether the errors' mean differs from zero by more than chance explains.
    floor
        The least scale of a component, for a target that takes few values.
    """

    gaps: Imputation
    terms: Terms
    width: Width
    noise: Noise
    lawful_noise: Noise
    batches: BatchEffects | None
    labels: dict[str, LabelEffect]
    drift: Drift | None
    missed: Array
    beyond: Array
    normals: Array
    moves_mean: bool
    floor: float

    @classmethod
    def fit(
        cls,
        rows: Observations,
        predicted: Standardised,
        fold: Array,
        mean_of: MeanOf,
        seed: int,
        only: str | None = None,
    ) -> Self:
        """To rows with linked targets, and what was `predicted` for each without its fold.

        `only` names the one shape that the noise may have.
        """
        rng, gaps = stream(seed, "error model"), Imputation.learn(rows.x)
        x, sizes = gaps.apply(rows.x), (rows.y - predicted.centre) / predicted.spread
        terms, placed = Terms.learn(
            x, predicted.centre, predicted.spread, sizes, fold, are_conditions(rows)
        )
        errors = replace(rows, x=placed.terms, y=sizes, weights=_independent(rows, fold))
        batches, errors = BatchEffects.fit(errors, rows.x, len(np.unique(fold)), rng)
        is_step = np.append(terms.is_binary, [False, True, True, True])
        width = Width.fit(errors, is_step, x.shape[1], rng)
        errors = replace(errors, y=errors.y / width.fitted(placed.terms))
        noise = lawful = Noise.fit(errors, None, rng, only)
        if not (batches or only):
            noise = Noise.fit(errors, predicted.shape, rng)
        mean = noise.offset + noise.reach * np.diff(noise.wild_rates)[:, 0]
        usual = float(np.median(predicted.spread)) * robust_spread(errors)[1]
        labels = [LabelEffect.fit(rows.x, b, mean_of, usual, rng) for b in label_blocks(rows.x)]
        quadratic = _quadratic(placed.terms, width, terms)
        informed = errors.counts * np.where(rows.sides == 0, 1, 0.3)
        ridge = np.eye(quadratic.shape[1]) * max(len(terms.columns), 1) / _MISSED**2
        return cls(
            gaps,
            terms,
            width,
            noise,
            lawful,
            batches,
            {str(i): label for i, label in enumerate(labels)},
            Drift.fit(rows, mean_of, rng),
            np.linalg.inv(quadratic.T * informed @ quadratic + ridge),
            _BEYOND_RATE * np.exp(_BEYOND_SPREAD * draws.normals(rng)),
            draws.normals(rng),
            bool(abs(mean.mean()) > 1.5 * mean.std() or noise.wild[0].sum() * len(rows) > 0.5),
            resolution(rows.y[rows.sides == 0]),
        )

    def without_wild(self) -> Self:
        return self._replace(
            noise=self.noise.without_wild(), lawful_noise=self.lawful_noise.without_wild()
        )

    def explain(self) -> str:
        if (rate := self.lawful_noise.wild[0].sum()) < _WORTH_SAYING:
            return ""
        return (
            f"About {rate:.1%} of new values are expected to be wild, as in the table. If those "
            "were mistakes, give --wild-values mistakes, or the setting wild_values."
        )

    def with_known_labels(self, x: Array) -> tuple[Array, Array]:
        """Inputs that the model can answer for, and what to add to its answers."""
        known, shift = x.copy() if self.labels else x, np.zeros(len(x))
        for label in self.labels.values():
            known[label.is_unseen(x), label.typical] = 1
            shift += label.shift * label.is_unseen(x)
        return known, shift

    def distribution(self, x: Array, predicted: Predictive) -> Predictive:
        """The mixture over draws, reduced to the model's components and a few more."""
        model, noise = Standardised.of(predicted), self.noise
        drawn = self._draw(x, model, _FEW)
        body = (drawn.width * noise.scale[_FEW]) ** 2
        doubt = drawn.doubt + drawn.width**2 * noise.offset.var()
        total = np.sort(body + drawn.scatter + doubt, axis=1)
        # Shapes belong to the noise. The effects are Gaussian.
        shaped = np.median(body, axis=1, keepdims=True) / total[:, [len(total.T) // 2]]
        width = np.exp(np.log(drawn.width).mean(axis=1, keepdims=True))

        def spread_out(
            weight: Array | float,
            loc: Array,
            scale: Array,
            ranks: slice,
            df: Array | float = np.inf,
        ) -> list[Array]:
            variance = total[:, ranks].mean(axis=1, keepdims=True)
            share = weight * len(total[0, ranks]) / len(total.T)
            scales = np.sqrt(variance * (shaped * scale**2 + np.maximum(1 - shaped, 0)))
            return list(np.broadcast_arrays(loc * np.sqrt(variance * shaped), scales, share, df))

        # The laws are those of noise. Where the model is unsure of itself, its own shape holds.
        kept = 1 - (1 - noise.model_share.mean()) * (1 - model.unknown[:, None] ** 2)
        weight, loc, scale = noise.components
        first, second, third = (slice(a, b) for a, b in pairwise(_CUTS))
        parts = [spread_out((1 - kept) * weight, loc, scale, ranks) for ranks in (first, second)]
        parts.append(spread_out(1.0, np.zeros(1), np.ones(1), third))
        own = {name: field[:, 0] for name, field in model.shape.arrays().items()}
        lower = slice(second.stop)
        parts.append(spread_out(kept * own["weight"], own["loc"], own["scale"], lower, own["df"]))
        rates, distances = noise.wild
        for part in parts:
            part[2] = part[2] * (1 - rates.sum())
        parts.append(
            list(
                np.broadcast_arrays(width * distances, width * np.abs(distances) / 2, rates, np.inf)
            )
        )
        loc, scale, weight, df = (np.hstack(field) for field in zip(*parts, strict=True))
        if self.moves_mean:
            loc += width * noise.offset.mean()
        else:
            loc -= (weight * loc).sum(axis=1, keepdims=True)
        unknown = model.unknown * np.median(body, axis=1) + np.median(doubt, axis=1)
        spread = model.spread[:, None]
        fields = (
            model.centre[:, None] + spread * loc,
            np.maximum(spread * scale, self.floor),
            weight,
            df,
            unknown[:, None] * spread**2,
        )
        return Predictive.mixture(*(field[:, None] for field in fields))

    def bound(
        self, x: Array, predicted: Predictive, share: Array, confidence: float | Array, sign: int
    ) -> Array:
        """With this confidence, at most each row's `share` of values lies beyond the bound.

        The `sign` is 1 for a lower bound, and -1 for an upper. Several confidences lie along
        a first axis.
        """
        model, noise = Standardised.of(predicted), self.lawful_noise
        drawn = self._draw(x, model, slice(None))
        quadratic = _quadratic(drawn.placed.terms, self.width, self.terms)
        leverage = (quadratic @ self.missed * quadratic).sum(axis=1)
        # A held-out error is partly noise, and partly what the mean missed at that row.
        missed = np.maximum(
            leverage / (1 + leverage), model.unknown * bool(len(self.terms.columns))
        )[:, None]
        depth = drawn.width * noise.depth(share, sign)
        reach = np.sqrt((1 - missed**2) * depth**2 + drawn.scatter * ndtri(share)[:, None] ** 2)
        doubt = np.sqrt(drawn.doubt + missed * (drawn.width * noise.scale) ** 2)
        ends = sign * drawn.width * noise.offset + doubt * self.normals - reach
        return model.centre + sign * model.spread * np.quantile(ends, 1 - confidence, axis=1)

    def _draw(self, x: Array, model: Standardised, some: slice) -> _Drawn:
        known = self.gaps.apply(self.with_known_labels(x)[0])
        placed = self.terms.place(known, model.centre, model.spread)
        width = np.exp(self.width.logs(placed.terms, some))
        # A spread above the usual one has allowed for some of the distance already.
        usual = np.minimum(np.exp(self.width.origin[-3]) / model.spread, 1)
        outside = (usual * placed.beyond**_BEYOND_POWER)[:, None] * self.beyond[some]
        doubt = (outside * width * self.noise.scale[some]) ** 2
        scatter = np.zeros(width.shape)
        for label in self.labels.values():
            scatter += np.outer(label.is_unseen(x) / model.spread**2, label.variance[some])
        if self.drift:
            scatter += np.outer(self.drift.horizon(x) / model.spread**2, self.drift.variance[some])
        if self.batches:
            condition = self.batches.at(x)
            scatter += self.batches.between[condition, some]
            doubt += self.batches.of_mean[condition, some]
        return _Drawn(width, scatter, doubt, placed)


def _independent(rows: Observations, fold: Array) -> Array:
    """Weights by which copies count once, as do readings of a specimen that was held out whole."""
    specimen, copies = rows.specimens(), rows.copies()
    if rows.groups is not None:
        return rows.counts
    in_fold = np.unique(np.column_stack([specimen, fold]), axis=0, return_inverse=True)[1]
    together = np.bincount(in_fold)[in_fold]
    is_whole = (
        (together == np.bincount(specimen)[specimen]) & (rows.sides == 0) & (specimen.max() > 0)
    )
    return rows.counts / np.where(is_whole, together, np.sqrt(np.bincount(copies)[copies]))


def _quadratic(values: Array, width: Width, terms: Terms) -> Array:
    """The inputs and the prediction about their means, and the squares of those that are ranks."""
    linear = (values - width.origin)[:, :-3] * (1 + np.append(terms.is_binary, False))
    squares = 0.7 * (linear[:, np.append(~terms.is_binary, True)] ** 2 - 1)
    return np.hstack([linear, squares]) * bool(len(terms.columns))

"""Tolerance bounds: a value that a stated share of new specimens exceeds, with a stated confidence.

Each draw of the error model has its own quantile, and the bound is a far point among those.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array
from aleator.core.errors import InputError, suggestion
from aleator.core.names import plain_number
from aleator.decisions.handbook import Anova, extreme_value_bound, normal_bound
from aleator.distributions.predictive import Predictive
from aleator.fitting.compact import CompactModel, needs_companion
from aleator.fitting.errors.effects import pushed_out
from aleator.fitting.errors.fit import fold_numbers
from aleator.fitting.errors.model import ErrorModel, Standardised
from aleator.fitting.extent import Extent, without_rows
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out, with_error_model
from aleator.fitting.table import Answering
from aleator.fitting.trend.learning import findings

SIDES = ("lower", "upper")
CONTENT_OF_BASIS = {"B": 0.9, "A": 0.99}
# By assumed shape: the error model's body, and whether it is that of the logarithms.
SHAPES = {
    "normal": ("normal", False),
    "lognormal": ("normal", True),
    "weibull": ("long lower tail", True),
}
# The fewest specimens that CMH-17 asks for, for a B-basis and an A-basis.
ENOUGH_FOR_B, ENOUGH_FOR_A = 18, 55


class Tolerance:
    """The bounds of one fit, for one content, confidence, side and perhaps an assumed shape."""

    def __init__(
        self, fitted: Answering, content: float, confidence: float, side: str, shape: str | None
    ) -> None:
        if side not in SIDES:
            raise InputError(f'The side cannot be "{side}". {suggestion(str(side), SIDES)}')
        if shape is not None and shape not in SHAPES:
            raise InputError(f'The shape cannot be "{shape}". {suggestion(str(shape), SHAPES)}')
        for name, value in (("content", content), ("confidence", confidence)):
            if not 0.5 <= value < 1:
                raise InputError(f"The {name} must be from 0.5 to below 1, not {value}.")
        self.fitted, self.content, self.confidence, self.shape = fitted, content, confidence, shape
        if fitted.extent is None:
            raise without_rows()
        self.sign, self.extent = 1 if side == "lower" else -1, fitted.extent

    def bound(self, x: Array, ranges: Array | None = None) -> Array:
        fitted = self.fitted
        if isinstance(fitted, FittedModel) and not self.shape:
            fitted = with_error_model(fitted)
        free = partial(self._free_bound, fitted.free())
        if fitted.trend:
            bounds = fitted.trend.bound(free, x, ranges, fitted.link, self.confidence, self.sign)
            bounds = bounds if self.shape else self._within_quantile(fitted, bounds, x, ranges)
        else:
            bounds = free(x, ranges)
        return fitted.steps.nearest(bounds) if fitted.steps and not self.shape else bounds

    def _free_bound(self, fitted: Answering, x: Array, ranges: Array | None) -> Array:
        link = fitted.link
        if self.shape:
            if isinstance(fitted, CompactModel):
                raise needs_companion("Bounds under an assumed shape")
            bounds = self._under_shape(fitted, self.shape, x, ranges)
            return np.clip(bounds, *fitted.scale.bounds) if fitted.scale else bounds
        if isinstance(fitted, CompactModel):
            linked_bounds, masses = fitted.body_bounds(x, ranges, self.confidence, self.sign)
        else:
            linked_bounds, masses = body_bounds(fitted, x, ranges, self.confidence, self.sign)

        def of_body(share: Array) -> Array:
            z = linked_bounds(np.clip(share, 1e-4, 0.5))
            return np.clip(link.inverse(z), link.low, link.high)

        share = np.full(len(x), 1 - self.content)
        bounds = of_body(share)
        # A pile on the bound's side of the centre uses up some of the share, or all of it.
        doubt = pile_doubt(self.extent, self.confidence)
        for pile, mass in zip(fitted.piles, masses.T, strict=True):
            most = (mass + doubt / 2 + np.sqrt(doubt * (mass - mass**2 + doubt / 4))) / (1 + doubt)
            left = np.where(self.sign * (bounds - pile) > 0, share - most, share)
            bounds = np.where(left > 0, of_body(left), pile)
            bounds = np.where(
                left < share, self.sign * np.maximum(self.sign * bounds, self.sign * pile), bounds
            )
            share = np.where(left > 0, left, share)
        return self._within_quantile(fitted, bounds, x, ranges)

    def _within_quantile(
        self, fitted: Answering, bounds: Array, x: Array, ranges: Array | None
    ) -> Array:
        """The distribution is only a summary of the draws, and must not contradict the bound."""
        level = 1 - self.content if self.sign > 0 else self.content
        quantile = fitted.predict(x, ranges).quantile(level)
        return self.sign * np.minimum(self.sign * bounds, self.sign * quantile)

    def cautions(self, x: Array, bounds: Array) -> Iterator[str]:
        """What the table cannot show, whatever is made of it."""
        wanted = ENOUGH_FOR_A if self.content > 0.95 else ENOUGH_FOR_B
        if (measured := self.extent.measured_rows) < wanted:
            yield (
                f"Too few rows for this bound: {measured} are measured, and it wants {wanted}. So "
                "few can miss a rare kind of weak specimen."
            )
        if self.extent.batches == 1:
            yield "All rows are of one batch, so the bound says nothing of a new batch."
        if self.extent.is_beyond_measured(bounds).any():
            yield "Some bounds lie beyond every measured value, so they are extrapolations."
        if self.extent.is_outside(x).any():
            yield (
                "Some rows are outside the training range. Their bounds are wider, but cannot "
                "foresee a change of mechanism there."
            )

    def _under_shape(
        self, fitted: FittedModel, shape: str, x: Array, ranges: Array | None
    ) -> Array:
        rows, (body, is_logarithmic) = fitted.sample.rows, SHAPES[shape]
        if is_logarithmic and rows.y.min() <= 0:
            raise InputError(
                f'The shape "{shape}" needs targets above zero. Give none, or "normal".'
            )
        rows = replace(rows, y=np.log(rows.y)) if is_logarithmic else rows
        is_plain = body == "normal" or Anova.of(rows) is None

        def gaussians(median: Array, lower: Array, upper: Array) -> Predictive:
            spread = np.maximum(upper - lower, 1e-9 * np.abs(median) + 1e-300) / (2 * ndtri(0.95))
            if not is_logarithmic:
                return Predictive.gaussian(median, spread**2)
            median = np.maximum(median, fitted.sample.rows.y.min() / 10)
            return Predictive.gaussian(np.log(median), (spread / median) ** 2)

        def predicted(inputs: Array, limits: Array | None = None) -> Predictive:
            plain = fitted.in_units(*fitted.latent(inputs, limits))
            return gaussians(*plain.quantiles([0.5, 0.05, 0.95]).T)

        if _is_one_condition(fitted) and is_plain and np.ptp(rows.y):
            formula = normal_bound if body == "normal" else extreme_value_bound
            bounds = np.full(len(x), formula(rows, self.content, self.confidence, self.sign))
        else:
            if shape not in fitted.derived:
                held = Standardised.of(gaussians(*held_out(fitted)[2:]))
                fitted.derived[shape] = ErrorModel.fit(
                    rows,
                    held,
                    fold_numbers(fitted),
                    lambda at: predicted(at).mean,
                    fitted.sample.seed,
                    body,
                )
            errors: ErrorModel = fitted.derived[shape]
            known, shift = errors.with_known_labels(x)
            share, new = (
                np.full(len(x), 1 - self.content),
                predicted(known, ranges).affine(1, shift),
            )
            bounds = errors.bound(x, new, share, self.confidence, self.sign)
        return np.exp(bounds) if is_logarithmic else bounds


def body_bounds(
    fitted: FittedModel, x: Array, ranges: Array | None, confidence: float | Array, sign: int
) -> tuple[Callable[[Array], Array], Array]:
    """Bounds on the link's scale as a function of the share beyond; and the piles' masses."""
    fitted = with_error_model(fitted)
    errors, target = fitted.errors, fitted.preprocessing.target
    assert errors is not None
    latent, masses = fitted.latent(x, ranges)

    def bounds(share: Array) -> Array:
        return target.centre + target.scale * errors.bound(x, latent, share, confidence, sign)

    return bounds, masses


def pile_doubt(extent: Extent, confidence: float) -> float:
    """z²/n in Wilson's upper limit for a pile's mass. Only some rows bear on any one row's."""
    return float(ndtri(confidence) ** 2 * (1 + min(len(extent.low), 10) / 2) / extent.rows)


def remarks(fitted: FittedModel) -> Iterator[str]:
    """What a user should know of a fit's laws, censored rows and batches."""
    if fitted.trend:
        yield from findings(fitted.trend, fitted.known)
    if fitted.private is None:
        return
    for end, where in zip(fitted.sample.measured, ("below", "above"), strict=True):
        if np.isfinite(end):
            last = plain_number(end, 7)
            yield f"Nothing was measured {where} {last}, so predictions there are extrapolations."
    if fitted.sample.held_out or fitted.fit.held_out or _is_one_condition(fitted):
        yield from batch_scatter(fitted)


def batch_scatter(fitted: FittedModel) -> Iterator[str]:
    rows = fitted.sample.rows
    if not (anova := Anova.of(rows)):
        return
    between, within = anova.batch_variance, anova.within
    if not _is_one_condition(fitted):
        held = held_out(fitted)
        anova = Anova.of(replace(rows, y=held.normal_scores()[0])) or anova
        between = anova._replace(between=anova.between / pushed_out(anova.batches)).batch_variance
        total = (np.median(held.upper - held.lower) / (2 * ndtri(0.95))) ** 2
        between, within = (
            total * each / (between + anova.within) for each in (between, anova.within)
        )
    yield (
        f"The scatter between its {anova.batches:,} groups is about {plain_number(between**0.5)}, "
        f"and that within them {plain_number(within**0.5)}, as standard deviations at a "
        "typical row."
    )


def _is_one_condition(fitted: FittedModel) -> bool:
    rows = fitted.sample.rows
    return rows.censored is None and not rows.specimens().any()

"""The target's link, bounds and piles. A model sees the other rows, behind the link."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.stats import binom

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.distributions.link import Link
from aleator.distributions.linked import Linked, as_gaussians
from aleator.distributions.predictive import Predictive
from aleator.fitting.piles import fit_piles, pile_probabilities
from aleator.fitting.steps import Steps
from aleator.models.settings import Settings
from aleator.transforms.bounds import find_piles, given_bounds, infer_bounds
from aleator.transforms.life_regression import completed
from aleator.transforms.link_choice import choose_censored_link, choose_link, named_link
from aleator.transforms.outliers import resolution
from aleator.transforms.warping import Warp

# Behind a logarithm, no component is wider than this or than so many times the spread of all
# targets, nor further than _MAX_BEYOND from them. The mean would be all tail.
_WIDEST, _MAX_BEYOND = 1.5, 30.0
# An inferred bound stands if so many rows should have passed it, and none did.
_PRESSING = 1.0
# Or if evenly spread values would so rarely crowd the nearest third of their range as these do.
_CROWDED = 0.05
_BELOW_TARGETS = 1e-12
# As shares of a scale's step: how far a value is spread out, and the narrowest component.
_SPREAD_OVER, _NARROWEST = 0.5, 0.15


@dataclass(frozen=True)
class TargetScale:
    """The map between a target and the scale on which its model is fitted.

    `bounds` are those of the target. The link's own leave room around piles of rounded values.

    `span` is the lowest, the highest and the standard deviation of the linked training targets, and
    `step` the width over which each value of a target that takes few is spread. Its answers may
    then be `rounded_to` steps of this size.
    """

    link: Link
    bounds: Array
    span: Array
    step: Array
    piles: Array
    classifier: Arrays
    rounded_to: float | None = None

    @classmethod
    def learn(
        cls, rows: Observations, settings: Settings, seed: int, steps: Steps | None
    ) -> Self | None:
        """`rows.x` is standardised. None if the target is best left as it is."""
        if rows.censored is not None:
            return cls._learn_censored(rows, settings, seed)
        typical = rows.thinned()
        low, high = _bounds(settings, rows.y, typical.y)
        free = settings.target_bounds in (None, (None, None))
        piles = np.empty(0) if free else find_piles(typical.y, low, high)
        body = _body(typical, piles)
        step = steps.size if steps else 2 * resolution(body.y)
        inner = _inner_bounds(body.y, piles, step, low, high)
        y = _spread_out(body, step, inner, seed)
        if settings.target_link == "infer":
            link = choose_link(body.x, y, *inner, seed)
        else:
            link = named_link(settings.target_link, y, *inner)
        if not (link.anchors or len(piles) or steps) and np.isinf([low, high]).all():
            return None
        low = low if np.isfinite(low) else float(link.low)
        z = link.forward(y)
        span = np.array([z.min(), z.max(), z.std()])
        if steps:
            step *= _SPREAD_OVER
        elif not (link.anchors or len(piles)):
            step = 0.0
        return cls(
            link, np.array([low, high]), span, np.array(step), piles, {}, steps and steps.size
        )

    @classmethod
    def for_laws(cls, rows: Observations, settings: Settings) -> Self:
        """A logarithm that stays one far below the targets, whatever the settings say of links."""
        if rows.y.min() <= 0:
            raise InputError(
                f"A law needs a target above zero, and not {rows.y.min():g}. Correct those rows, "
                "or give only the direction in which the target goes."
            )
        given = None if settings.target_bounds == "infer" else settings.target_bounds
        low, high = given_bounds(given or (None, None), rows.y)
        link = Link.of(0, np.inf, _BELOW_TARGETS * rows.y.min(), max(low, 0), high)
        z = link.forward(rows.y)
        span = np.array([z.min(), z.max(), z.std()])
        return cls(link, np.array([link.low, link.high]), span, np.array(0.0), np.empty(0), {})

    def with_classifier(self, rows: Observations, seed: int) -> Self:
        """With the probability of each pile, for these standardised inputs."""
        classes = (rows.y[:, None] == self.piles) @ np.arange(1, len(self.piles) + 1)
        return replace(self, classifier=fit_piles(replace(rows, y=classes), seed))

    @classmethod
    def _learn_censored(cls, rows: Observations, settings: Settings, seed: int) -> Self | None:
        """Where tests were stopped says nothing of the target's bounds, and makes no pile."""
        given = None if settings.target_bounds == "infer" else settings.target_bounds
        low, high = given_bounds(given or (None, None), rows.y)
        for side, end, where in ((-1, low, "below"), (1, high, "above")):
            if count := np.count_nonzero((rows.sides == side) & (rows.y == end)):
                raise InputError(
                    f"Censored rows that lie {where} the bound {end:g}: {count:,}. The limit of a "
                    "measurement is no bound of the target. Widen the bounds, or give none."
                )
        rows = replace(rows, x=Warp.learn(rows.x).apply(rows.x))
        if settings.target_link == "infer":
            link = choose_censored_link(rows, low, high, seed)
        else:
            link = named_link(settings.target_link, rows.y, low, high)
        if not link.anchors and np.isinf([low, high]).all():
            return None
        z = completed(replace(rows, y=link.forward(rows.y)), seed).y
        span = np.array([z.min(), z.max(), z.std()])
        return cls(link, np.array([link.low, link.high]), span, np.array(0.0), np.empty(0), {})

    def apply(self, rows: Observations, seed: int) -> Observations:
        body = _body(rows, self.piles)
        y = _spread_out(body, float(self.step), (float(self.link.low), float(self.link.high)), seed)
        return replace(body, y=self.link.forward(y), original=body.y if self.link.anchors else None)

    def without_idle_bounds(self, rows: Observations, latent: Predictive) -> Self | None:
        """Without an inferred bound that the targets merely kept to. None if nothing else is left.

        It stays if values pile up there, if they are whole numbers, if the scatter shrinks towards
        it, if they crowd towards it, or if several of these held-out predictions should have
        passed it.
        """
        if len(self.piles) or self.rounded_to or self.link.anchors or (rows.y % 1 == 0).all():
            return self
        passing = np.array([latent.cdf(self.bounds[0]), 1 - latent.cdf(self.bounds[1])]).sum(axis=1)
        distances = np.abs(rows.y[:, None] - self.bounds)
        near = (distances < np.sort(distances, axis=0)[-1 - len(distances) // 20] / 3).sum(axis=0)
        crowded = binom.sf(near - 1, len(distances), 1 / 3) < _CROWDED
        stays = (passing > _PRESSING) | crowded
        bounds = np.where(stays, self.bounds, [-np.inf, np.inf])
        if np.isinf(bounds).all():
            return None
        return replace(self, bounds=bounds, link=Link.of(low=bounds[0], high=bounds[1]))

    def masses(self, x: Array) -> Array:
        """Shape (rows, piles)."""
        return pile_probabilities(self.classifier, x) if len(self.piles) else np.empty((len(x), 0))

    def undo(self, latent: Predictive, masses: Array) -> Predictive:
        """The distribution of the target, from the model's on the link's scale."""
        loc, scale, weight, model_variance = as_gaussians(**latent.plain().arrays())
        latent = Predictive.mixture(loc, scale, weight, model_variance=model_variance)
        latent = self._before_rounding(latent, self.rounded_to) if self.rounded_to else latent
        fields, widest = latent.arrays(), np.array(np.inf)
        if self.link.anchors:
            fields["loc"], widest = self._reined_in(latent)
        elif np.isfinite(self.bounds).all():
            widest = 10 * np.ptp(self.bounds)  # flat already
        atoms = np.stack(np.broadcast_arrays(self.piles, masses), axis=-1)
        return Predictive.from_linked(Linked.of(fields, self.link, atoms, widest))

    def _before_rounding(self, latent: Predictive, size: float) -> Predictive:
        """Less the variance that rounding and spreading out added (Sheppard's correction)."""
        slope = self.link.slope(self.link.inverse(latent.loc).clip(self.link.low, self.link.high))
        variance, added = latent.scale**2, slope**2 * (size**2 + self.step**2) / 12
        left = np.maximum(variance - added, np.minimum(variance, (_NARROWEST * slope * size) ** 2))
        return replace(
            latent, scale=np.sqrt(left), model_variance=np.minimum(latent.model_variance, left)
        )

    def _reined_in(self, latent: Predictive) -> tuple[Array, Array]:
        """Locations and largest scales. Behind a logarithm, one stray component would be the mean.

        Each stays within reach of the training targets, or of the row's typical component.
        """
        first, last, spread = self.span
        loc = np.clip(latent.loc, first - _MAX_BEYOND, last + _MAX_BEYOND)
        if self.link.anchors == 2:
            return loc, np.array(3 * _WIDEST * max(1, spread))
        scale = np.minimum(latent.scale, _WIDEST * max(1, spread))
        centre, usual = (_median(a, latent.weight) for a in (loc, scale))
        bottom, top = np.minimum(first, centre - 2 * usual), np.maximum(last, centre + 2 * usual)
        loc = np.clip(loc, bottom, top)
        room = top - loc if np.isfinite(self.link.below) else loc - bottom
        return loc, np.minimum(scale, np.maximum(usual, (room + 1) / 2))

    def explain(self, settings: Settings) -> str:
        sentences, (low, high) = [], self.bounds
        if self.link.anchors:
            reach = np.abs(self.span[:2]).min() if self.link.anchors == 1 else self.span[2]
            name = "logarithmic" if self.link.anchors == 1 else "logit"
            kind = f"a {name} scale" if reach > 1 else f"a scale between its own and a {name} one"
            overrule = " (the setting target_link overrules that)"
            chosen = overrule if settings.target_link == "infer" else ""
            sentences.append(f"The target is fitted on {kind}{chosen}.")
        ends = [f"at least {low:g}"] if np.isfinite(low) else []
        ends += [f"at most {high:g}"] if np.isfinite(high) else []
        if ends and settings.target_bounds == "infer":
            sentences.append(
                f"It is taken to be {' and '.join(ends)}, as the training rows press against "
                "that; if it need not be, give its bounds."
            )
        elif ends:
            sentences.append(f"It is {' and '.join(ends)}, by its given bounds or link.")
        if self.rounded_to:
            sentences.append(
                f"Its values come in steps of {self.rounded_to:g}, and so do the answers (the "
                "setting target_steps overrules that)."
            )
        if len(self.piles):
            values = " and ".join(f"{value:g}" for value in self.piles)
            sentences.append(f"Values pile up at {values}, with a probability of their own.")
        return " ".join(sentences).replace("It is", "The target is", 0 if self.link.anchors else 1)


def _body(rows: Observations, piles: Array) -> Observations:
    """The rows in no pile. If those are too few for a model, all: its density hardly counts."""
    others = rows[~np.isin(rows.y, piles)]
    return others if len(np.unique(others.y)) > 1 or not len(piles) else rows


def _bounds(settings: Settings, y: Array, typical: Array) -> tuple[float, float]:
    if settings.target_bounds == "infer":
        low, high = infer_bounds(typical)
        return low if y.min() >= low else -np.inf, high if y.max() <= high else np.inf
    return given_bounds(settings.target_bounds or (None, None), y)


def _inner_bounds(
    y: Array, piles: Array, step: float, low: float, high: float
) -> tuple[float, float]:
    """Counts above a pile at 0 start at a half, as what is below that would be rounded to 0."""
    if low in piles:
        low += min(step, y.min() - low) / 2
    if high in piles:
        high -= min(step, high - y.max()) / 2
    return low, high


def _spread_out(rows: Observations, step: float, bounds: tuple[float, float], seed: int) -> Array:
    """Each rounded value somewhere within its step, or a link would put spikes on them."""
    if not step or not len(rows):
        return rows.y
    # Copies of a row stay copies.
    copies = np.unique(
        np.nan_to_num(np.column_stack([rows.x, rows.y])), axis=0, return_inverse=True
    )[1]
    place = stream(seed, "rounding").random(len(rows))[copies]
    start, stop = (np.clip(rows.y + side * step / 2, *bounds) for side in (-1, 1))
    return start + (stop - start) * (0.02 + 0.96 * place)


def _median(values: Array, weight: Array) -> Array:
    """Over each row's components. With weights, NumPy's own takes one row at a time."""
    flat, rows = values.reshape(len(values), -1), np.arange(len(values))
    order = flat.argsort(axis=1)
    below = weight.reshape(flat.shape)[rows[:, None], order].cumsum(axis=1)
    middle = (below / below[:, -1:] < 0.5).sum(axis=1)
    return flat[rows, order[rows, middle]][:, None, None]

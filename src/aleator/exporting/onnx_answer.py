"""A distribution in an ONNX graph. Each step repeats one of `distributions.linked`."""

from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array
from aleator.distributions.link import Link
from aleator.exporting.graph import Value

_HALVINGS = 36


class Answer(NamedTuple):
    """Each row's Gaussian mixture on the link's scale, the masses of its piles, and its B-basis."""

    link: Link
    piles: Array
    weight: Value
    loc: Value
    scale: Value
    masses: list[Value]
    basis: Value

    @property
    def ends(self) -> Array:
        return self.link.forward(np.array([self.link.low, self.link.high]))

    def near_bounds(self) -> Self:
        low, high = self.scale * -3 + self.ends[0], self.scale * 3 + self.ends[1]
        return self._replace(loc=self.loc.clip(low, high))

    def cut_one_by_one(self) -> Self:
        low, high = (((-self.loc + end) / self.scale).normal_cdf() for end in self.ends)
        weight = self.weight / (high - low).then("Max", 1e-12)
        return self._replace(weight=weight / weight.reduced("Sum"))

    def quantiles(self, levels: Array) -> Value:
        link, ends, loc, scale, masses = self.link, self.ends, self.loc, self.scale, self.masses
        weight, locs, scales = (each.with_axis(1) for each in (self.weight, loc, scale))

        def below(z: Value) -> Value:
            return (((z.with_axis(2) - locs) / scales).normal_cdf() * weight).reduced(
                "Sum", keep=False
            )

        zero = loc.columns(0) * 0
        before, rest = below(zero + ends[0]), -sum(masses, zero) + 1
        inside, passed, tops = below(zero + ends[1]) - before, zero, []
        for pile, mass in zip(self.piles, masses, strict=True):
            body = ((below(zero + link.forward(pile)) - before) / inside).clip(0, 1)
            lower = (each for value, each in zip(self.piles, masses, strict=True) if value <= pile)
            tops.append(sum(lower, rest * body))
            passed = passed + (tops[-1] < levels).where(mass, 0)
        wanted = before + ((-passed + levels) / rest).clip(0, 1) * inside
        low, high = (
            (loc + scale * z).reduced(how) + 0 * levels for z, how in ((-7, "Min"), (7, "Max"))
        )
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_short = below(middle) < wanted
            low, high = is_short.where(middle, low), is_short.where(high, middle)
        y = unlinked(link, (low + high) / 2)
        for pile, mass, top in zip(self.piles, masses, tops, strict=True):
            y = (top < levels).then("Or", top - mass > levels).where(y, pile)
        return y


def linked(link: Link, y: Value) -> Value:
    anchors = [each for each in (link.below, link.above) if np.isfinite(each)]
    return sum((((y - each) / link.width).asinh() for each in anchors), y * 0) if anchors else y


def unlinked(link: Link, z: Value) -> Value:
    y = z
    if link.anchors == 1:
        y = z.clip(-300, 300).sinh() * link.width + (
            link.below if np.isfinite(link.below) else link.above
        )
    if link.anchors == 2:
        half = z.then("Abs").then("Min", 300) / 2
        ratio = (half.exp() + (-half).exp()).then("Reciprocal") * (
            (link.above - link.below) / link.width
        )
        inside = (ratio.asinh() - half).sinh() * link.width
        y = (z > 0).where(-inside + link.above, inside + link.below)
    return y.clip(link.low, link.high)

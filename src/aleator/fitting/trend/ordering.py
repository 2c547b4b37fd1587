"""Answers that rise with the index, from a model whose own answers need not.

The exports repeat these sums in other languages.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from aleator.core.arrays import CHUNK_ROWS, Array, chunks
from aleator.distributions.link import Link
from aleator.distributions.linked import Linked
from aleator.distributions.predictive import Predictive
from aleator.fitting.errors.model import Standardised
from aleator.fitting.trend.index import Index

# Quantiles are in order as far as this many standard deviations from the mean.
ORDERED_WITHIN = 4.0
# An uncertain slope is taken at these normal scores, with these weights.
SCORES = np.linspace(-3, 3, 13)
WEIGHTS = np.diff(ndtr([-np.inf, *(SCORES[1:] + SCORES[:-1]) / 2, np.inf]))
# Behind a link that bends, the slope carries an answer no further than this.
FURTHEST = 30.0


@dataclass(frozen=True)
class Trend:
    """The points along the index at which a model is asked, and the slopes beyond them.

    Attributes
    ----------
    stations, path
        The index at each point, and values of the inputs that give it.
    outer, outer_doubt
        Shape (2, inputs): the mean and standard deviation of the slope below each input's tested
        range, and above it. They are on the link's scale.
    least
        Where laws hold, a bound keeps at least this share of their slope.
    estimates
        Shape (inputs, 3): the slope of each law in its coordinate, and its 95 % interval.
    goes_back, bends
        Mark the inputs whose direction, and whose law, the rows contradict.
    """

    index: Index
    stations: Array
    path: Array
    outer: Array
    outer_doubt: Array
    least: float
    estimates: Array
    goes_back: Array
    bends: Array

    def predict(
        self, free: Callable[[Array, Array | None], Predictive], x: Array, ranges: Array | None
    ) -> Predictive:
        """`free` is the model's own answer, which a row with a gap in the index keeps."""
        whole, gappy = self._split(x)
        parts = [self._ordered(free(*self._along(x, ranges, rows)), x[rows]) for rows in whole]
        parts += [free(x[rows], None if ranges is None else ranges[rows]) for rows in gappy]
        return Predictive.concatenate(parts)[np.argsort(np.concatenate([*whole, *gappy]))]

    def bound(
        self,
        free: Callable[[Array, Array | None], Array],
        x: Array,
        ranges: Array | None,
        link: Link,
        confidence: float,
        sign: int,
    ) -> Array:
        """The best bound that is in order, and at no station less safe than the `free` one."""
        (whole, gappy), bounds = self._split(x), np.empty(len(x))
        for rows in whole:
            z = link.forward(free(*self._along(x, ranges, rows))).reshape(len(rows), -1)
            z -= (steady := self.least * self.stations)
            z = steady + (_least_onwards(z) if sign > 0 else np.maximum.accumulate(z, axis=1))
            carried = self.carried(x[rows], -sign * ndtri([confidence]), link)[:, 0]
            bounds[rows] = link.inverse(np.vecdot(self._weights(x[rows]), z) + carried)
        for rows in gappy:
            bounds[rows] = free(x[rows], None if ranges is None else ranges[rows])
        return np.clip(bounds, link.low, link.high)

    def carried(self, x: Array, scores: Array, link: Link) -> Array:
        """What the outer slopes add to each row at these normal scores, shape (rows, scores)."""
        excess = self.index.excess(x)
        below, above = self.outer_slopes(scores)
        total = np.minimum(excess, 0) @ below + np.maximum(excess, 0) @ above
        return total.clip(-FURTHEST, FURTHEST) if link.anchors else total

    def outer_slopes(self, scores: Array) -> Array:
        """Shape (2, inputs, scores). A high score leads to a high answer on either side."""
        mean, doubt = self.outer[..., None], (self.outer_doubt * [[-1], [1]])[..., None]
        return np.maximum(mean + doubt * scores, self.least * mean)

    def _split(self, x: Array) -> tuple[list[Array], list[Array]]:
        """Chunks of the rows that have an index, and of those that have none."""
        has_gap = np.isnan(x[:, self.index.columns]).any(axis=1)
        size = CHUNK_ROWS // len(self.stations)
        return chunks(np.flatnonzero(~has_gap), size), chunks(np.flatnonzero(has_gap))

    def _along(self, x: Array, ranges: Array | None, rows: Array) -> tuple[Array, Array | None]:
        """Each of these rows at every station."""
        repeated = rows.repeat(len(self.stations))
        moved = x[repeated]
        moved[:, self.index.columns] = np.tile(self.path, (len(rows), 1))
        return moved, None if ranges is None else ranges[repeated]

    def _weights(self, x: Array) -> Array:
        """Of each station in a row's answer: two neighbours share all."""
        at = self.index.within(x)
        return np.column_stack(
            [np.interp(at, self.stations, e) for e in np.eye(len(self.stations))]
        )

    def _ordered(self, free: Predictive, x: Array) -> Predictive:
        """The centre and the spread follow the index. The shape is that at the middle station."""
        linked, count = free.linked, len(self.stations)
        link = Link(*linked.link[0]) if linked else Link.of()
        along = Standardised.of(free.on_link())
        own, spread, unknown = (field.reshape(-1, count) for field in along[:3])
        centre = _rising(own)
        spread = np.hypot(spread, centre - own)
        # A spread that changed faster than this would turn a far quantile back.
        apart = np.abs(centre[:, :, None] - centre[:, None]) / ORDERED_WITHIN
        spread = (spread[:, None] - apart).max(axis=2)

        weights, shape = self._weights(x), along.shape[count // 2 :: count]
        centre, spread, unknown = (
            np.vecdot(weights, each)[:, None, None] for each in (centre, spread, unknown)
        )
        carried, shares = self.carried(x, SCORES, link), WEIGHTS
        if not carried.any():
            carried, shares = carried[:, :1], np.ones(1)
        body = Predictive.mixture(
            centre + spread * shape.loc + carried[..., None],
            spread * shape.scale,
            shares[:, None] * shape.weight,
            shape.df,
            unknown * (spread * shape.scale) ** 2,
        )
        if not linked:
            return body
        atoms = linked.atoms[count // 2 :: count].copy()
        for pile, sign in enumerate(pile_signs(atoms[0, :, 0], link)):
            if sign:
                masses = linked.atoms[:, pile, 1].reshape(-1, count)
                atoms[:, pile, 1] = np.vecdot(weights, sign * _rising(sign * masses))
        return Predictive.from_linked(Linked.of(body.arrays(), link, atoms).cut_one_by_one())


def pile_signs(piles: Array, link: Link) -> Array:
    """A pile at the top grows with the index, and one at the bottom shrinks. Any other stays."""
    return (piles >= link.high).astype(int) - (piles <= link.low)


def _least_onwards(values: Array) -> Array:
    return np.minimum.accumulate(values[:, ::-1], axis=1)[:, ::-1]


def _rising(values: Array) -> Array:
    """Midway between the nearest rising sequences above and below each row."""
    return (np.maximum.accumulate(values, axis=1) + _least_onwards(values)) / 2

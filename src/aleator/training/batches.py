"""The rows and the random numbers that each member of a stack sees in one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.training.backend import Tensor, torch
from aleator.training.draws import Draws, Pooled, Pools


@dataclass(frozen=True)
class Member:
    """One network to train: its standardised rows, its start and the seed of its randomness.

    `precision` is that of the zero-mean Gaussian prior on each named parameter.
    """

    training: Observations
    validation: Observations
    seed: int
    start: Arrays
    precision: dict[str, float]
    noise_prior: float = 1.0

    def steps_per_epoch(self, batch_size: int | None) -> int:
        return ceil(len(self.training) / batch_size) if batch_size else 1


@dataclass(frozen=True)
class Batch:
    """The rows of one training step, for every member of a stack.

    Shapes: x (members, rows, inputs); y, weight, censored (members, rows); n (members, 1).

    `weight` is zero on padding and sums to one over a member's rows (on average, for a minibatch
    of weighted rows). `n` counts all of a member's training rows, not only those of this batch.
    Validation rows point to the `training` rows, for models that condition on them.
    """

    x: Tensor
    y: Tensor
    weight: Tensor
    n: Tensor
    noise_prior: Tensor
    random: Draws
    training: Batch | None = None
    censored: Tensor | None = None

    def average(self, values: Tensor) -> Tensor:
        """Each member's mean over its own rows: (members, rows) to (members,)."""
        return (self.weight * values).sum(dim=1)


class Feed:
    """Holds the rows of a stack's members on the device and deals them out in batches."""

    def __init__(self, members: Sequence[Member], device: torch.device) -> None:
        self.device = device
        self._members = list(members)
        self._shuffles = [stream(member.seed, "batches") for member in members]
        self._pools = Pools([member.seed for member in members], device)
        self._load()

    def keep(self, positions: Sequence[int]) -> None:
        """Go on with these members only."""
        self._members = [self._members[i] for i in positions]
        self._shuffles = [self._shuffles[i] for i in positions]
        self._pools.keep(positions)
        self._load()

    def epoch(self, steps: int) -> Iterator[Batch]:
        """Every training row once, in `steps` batches of nearly equal size."""
        if steps == 1:
            yield self.training
            return
        width = ceil(self.training.y.shape[1] / steps)
        order = np.full((len(self._members), width * steps), -1)
        for row, member, rng in zip(order, self._members, self._shuffles, strict=True):
            row[: len(member.training)] = rng.permutation(len(member.training))
        # Dealt like cards, so that padding falls at the end of each batch.
        dealt = order.reshape(len(order), width, steps).transpose(2, 0, 1)
        counts = (dealt >= 0).sum(axis=2)
        relative = self._relative[np.arange(len(order))[:, None], dealt]
        weights = self._tensor(np.where(dealt >= 0, relative, 0) / counts[:, :, None])
        indexes = torch.as_tensor(np.maximum(dealt, 0), device=self.device)
        owner = torch.arange(len(order), device=self.device)[:, None]
        whole = self.training
        for index, weight, count in zip(indexes, weights, counts.max(axis=1).tolist(), strict=True):
            index, weight, random = index[:, :count], weight[:, :count], Pooled(self._pools, count)
            x, y = whole.x[owner, index], whole.y[owner, index]
            censored = None if whole.censored is None else whole.censored[owner, index]
            yield replace(whole, x=x, y=y, weight=weight, random=random, censored=censored)

    def _load(self) -> None:
        rows = [member.training for member in self._members]
        self._relative = _padded([each.counts * len(each) / each.size for each in rows])
        self.training = self._batch(rows)
        held_out = self._batch([member.validation for member in self._members])
        self.validation = replace(held_out, training=self.training)

    def _batch(self, sets: Sequence[Observations]) -> Batch:
        censored = None
        if any(rows.censored is not None for rows in sets):
            sides = [np.zeros(len(r)) if r.censored is None else r.censored for r in sets]
            censored = self._tensor(_padded(sides))
        return Batch(
            x=self._tensor(_padded([rows.x for rows in sets])),
            y=self._tensor(_padded([rows.y for rows in sets])),
            weight=self._tensor(_padded([rows.counts / (rows.size or 1) for rows in sets])),
            n=self._tensor(np.array([[member.training.size] for member in self._members])),
            noise_prior=self._tensor(np.array([[member.noise_prior] for member in self._members])),
            random=Pooled(self._pools, max(map(len, sets))),
            censored=censored,
        )

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)


def _padded(arrays: Sequence[Array]) -> Array:
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    padded = np.zeros(shape, dtype=np.float32)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return padded

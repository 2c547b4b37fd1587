"""Random numbers for a stack's members, none of whose numbers depend on its neighbours."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import ndtri

from aleator.core.seeds import stream
from aleator.training.backend import Tensor, torch

_POOL = 2**16


class Draws(Protocol):
    """A source of random numbers of shape (members, rows, width); by default the batch's rows."""

    def uniform(self, width: int, rows: int | None = None) -> Tensor: ...

    def normal(self, width: int, rows: int | None = None) -> Tensor: ...


@dataclass(frozen=True)
class Randomness:
    """Random draws for predicting, from one generator for each member.

    A member draws for its own rows and not for padding, so its neighbours change nothing.
    With one row, the draw broadcasts over rows: a single function sampled from the posterior.
    """

    generators: Sequence[torch.Generator]
    rows: Sequence[int]
    device: torch.device
    dtype: torch.dtype | None = None

    def uniform(self, width: int, rows: int | None = None) -> Tensor:
        return self._draw(width, rows, torch.Tensor.uniform_)

    def normal(self, width: int, rows: int | None = None) -> Tensor:
        return self._draw(width, rows, torch.Tensor.normal_)

    def _draw(self, width: int, fixed: int | None, fill: Callable[..., Tensor]) -> Tensor:
        rows = self.rows if fixed is None else [fixed] * len(self.rows)
        values = torch.zeros(len(rows), max(rows), width, device=self.generators[0].device)
        for member, (generator, count) in enumerate(zip(self.generators, rows, strict=True)):
            fill(values[member, :count], generator=generator)
        return values.to(self.device, self.dtype)


class Pools:
    """Random draws for training: for each member, a shuffle of a distribution's quantiles.

    A row's numbers are a stretch of those, from a place that depends on the row and on how many
    draws came before. So one gather serves all members.
    """

    def __init__(self, seeds: Sequence[int], device: torch.device) -> None:
        self._seeds, self._device = list(seeds), device
        self._places = stream(0, "places")
        self._pools: dict[tuple[bool, int], Tensor] = {}

    def keep(self, positions: Sequence[int]) -> None:
        self._seeds = [self._seeds[i] for i in positions]
        self._pools = {key: pool[positions] for key, pool in self._pools.items()}

    def draw(self, rows: int, width: int, normal: bool) -> Tensor:
        size = max(_POOL, 2 ** (4 * width).bit_length())
        if (normal, size) not in self._pools:
            levels = (np.arange(size) + 0.5) / size
            values = ndtri(levels) if normal else levels
            shuffled = [stream(seed, f"pool {normal}").permutation(values) for seed in self._seeds]
            # Twice over, so that a stretch may run past the end.
            twice = np.tile(np.array(shuffled, np.float32), 2)
            self._pools[normal, size] = torch.as_tensor(twice, device=self._device)
        first, stride = self._places.integers(size, size=2).tolist()
        places = (first + (stride | 1) * torch.arange(rows, device=self._device)) % size
        return self._pools[normal, size].unfold(1, width, 1)[:, places]


class Pooled(NamedTuple):
    """The draws of a batch with this many rows."""

    pools: Pools
    rows: int

    def uniform(self, width: int, rows: int | None = None) -> Tensor:
        return self.pools.draw(rows or self.rows, width, normal=False)

    def normal(self, width: int, rows: int | None = None) -> Tensor:
        return self.pools.draw(rows or self.rows, width, normal=True)

"""The parameters of many networks in one matrix, with a row for each member."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.training.backend import Tensor, torch
from aleator.training.batches import Batch, Feed, Member
from aleator.training.layers import Parameters

Loss = Callable[[Parameters, Batch], Tensor]

_MAX_GRADIENT_NORM = 5.0
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0}
_ADAM |= {"fused": True, "amsgrad": False, "maximize": False}


class Stack:
    """Members that train side by side. No operation mixes two rows of `values`."""

    def __init__(self, members: Sequence[Member], device: torch.device) -> None:
        self.feed = Feed(members, device)
        self._shapes = {name: array.shape for name, array in members[0].start.items()}
        self._sizes = [array.size for array in members[0].start.values()]
        rows = np.stack([_flatten(member.start) for member in members])
        self.values = torch.as_tensor(rows, dtype=torch.float32, device=device)
        by_name = [[member.precision.get(name, 0) for name in self._shapes] for member in members]
        by_value = np.repeat(by_name, self._sizes, axis=1)
        precision = torch.as_tensor(by_value, dtype=torch.float32, device=device)
        self._decay = precision / self.feed.training.n
        self._bind()

    def keep(self, positions: Sequence[int]) -> None:
        """Go on with these members only."""
        self.feed.keep(positions)
        self.values, self._decay = self.values[positions], self._decay[positions]
        self._bind()

    def gradient(self, loss: Loss, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each member's loss, and the clipped gradient of loss - log p(weights) / N."""
        losses = loss(self.parameters, batch)
        leaves = list(self.parameters.values())
        parts = torch.autograd.grad(losses.sum(), leaves, materialize_grads=True)
        gradient = torch.cat([part.flatten(1) for part in parts], dim=1, out=self._gradient)
        gradient.addcmul_(self._decay, self.values)
        norm = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
        return losses.detach(), gradient.mul_((_MAX_GRADIENT_NORM / norm).clamp_(max=1))

    def unflatten(self, row: Array) -> Arrays:
        """One member's row of `values` as named arrays."""
        parts = np.split(row, np.cumsum(self._sizes)[:-1])
        return {
            name: part.reshape(shape)
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def _bind(self) -> None:
        # Kept between steps: a new buffer of this size costs more in page faults than in sums.
        self._gradient = torch.empty_like(self.values)
        # Views, so that one update of `values` moves every parameter.
        views = self.values.split(self._sizes, dim=1)
        self.parameters = {
            name: view.view(len(view), *shape).detach().requires_grad_()
            for (name, shape), view in zip(self._shapes.items(), views, strict=True)
        }


def _flatten(arrays: Arrays) -> Array:
    return np.concatenate([array.ravel() for array in arrays.values()])


class Adam:
    """Adam (Kingma and Ba 2015) on the rows of a matrix.

    It calls torch's fused kernel. Unlike torch's class it lets rows leave, and it spares each job
    the seconds that importing torch's compiler takes.
    """

    def __init__(self, like: Tensor) -> None:
        self._mean, self._square = torch.zeros_like(like), torch.zeros_like(like)
        self._steps = like.new_zeros(())

    def keep(self, positions: Sequence[int]) -> None:
        self._mean, self._square = self._mean[positions], self._square[positions]

    def step(self, values: Tensor, gradient: Tensor, rate: float) -> None:
        from torch.optim.adam import adam

        state = [values], [gradient], [self._mean], [self._square], [], [self._steps]  # type: ignore[var-annotated]
        adam(*state, lr=rate, **_ADAM)

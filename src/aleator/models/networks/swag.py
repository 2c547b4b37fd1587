"""SWAG (Maddox et al. 2019): a Gaussian over the weights, fitted to the iterates of SGD."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Arrays, nest
from aleator.models.networks.gaussian_head import GaussianNetwork
from aleator.models.networks.network import Output
from aleator.models.settings import SwagSettings
from aleator.training.batches import Member
from aleator.training.devices import resolve_device, tuned_for
from aleator.training.draws import Draws
from aleator.training.layers import Parameters
from aleator.training.loop import Trained, in_stacks
from aleator.training.stack import Stack

_MOMENTUM = 0.9
_STEPS_PER_ITERATE = 10


def draw_weights(parameters: Parameters, random: Draws) -> Parameters:
    """θ ~ N(mean, (diag(std²) + DᵀD / (K - 1)) / 2), for K deviations D: their Eq. 1."""
    # Sorted, since a saved model's arrays come back in another order.
    names = sorted(name for name in parameters if "/" not in name)
    rank = parameters[f"deviations/{names[0]}"].shape[1]
    along = random.normal(rank, rows=1) / (rank - 1) ** 0.5
    drawn = {}
    for name in names:
        mean = parameters[name]
        diagonal = parameters[f"std/{name}"] * random.normal(mean.shape[2], rows=mean.shape[1])
        low_rank = (along @ parameters[f"deviations/{name}"].flatten(2)).view_as(mean)
        drawn[name] = mean + (diagonal + low_rank) / 2**0.5
    return drawn


class Swag(GaussianNetwork[SwagSettings]):
    def train(self, members: Sequence[Member]) -> list[Trained]:
        """Train as any network, then explore around the solution at a constant rate."""
        results = super().train(members)
        sound = [i for i, result in enumerate(results) if result.arrays is not None]
        starts = [replace(members[i], start=results[i].arrays or {}) for i in sound]
        device = resolve_device(self.device)

        def explored(some: Sequence[Member]) -> list[Arrays | None]:
            steps = some[0].steps_per_epoch(self.settings.sgd_batch_size)
            return list(self._posteriors(Stack(some, device), steps))

        posteriors = in_stacks(explored, starts, self.settings.sgd_batch_size, device)
        for i, posterior in zip(sound, posteriors, strict=True):
            results[i] = replace(results[i], arrays=posterior)
        return results

    def iterates(self, stack: Stack, steps_per_epoch: int) -> Iterator[Tensor]:
        """The stack's weights, (members, parameters), every few steps of SGD with momentum."""
        batches = chain.from_iterable(map(stack.feed.epoch, repeat(steps_per_epoch)))
        velocity = torch.zeros_like(stack.values)
        for _ in range(self.settings.iterates):
            for batch in islice(batches, _STEPS_PER_ITERATE):
                velocity.mul_(_MOMENTUM).add_(stack.gradient(self.loss, batch)[1])
                stack.values.sub_(velocity, alpha=self.settings.sgd_learning_rate)
            yield stack.values.clone()

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        if random is not None and "std/head.bias" in parameters:
            parameters = draw_weights(parameters, random)
        return super().forward(parameters, x, None)

    def draws(self) -> int:
        return self.settings.draws

    def _posteriors(self, stack: Stack, steps_per_epoch: int) -> Iterator[Arrays | None]:
        with tuned_for(stack.values.numel()):
            iterates = [each.cpu().numpy() for each in self.iterates(stack, steps_per_epoch)]
        for path in np.stack(iterates, axis=1):
            mean = path.mean(axis=0)
            recent = [stack.unflatten(row) for row in path[-self.settings.rank :] - mean]
            deviations = {name: np.stack([row[name] for row in recent]) for name in recent[0]}
            spread = nest("std", stack.unflatten(path.std(axis=0))) | nest("deviations", deviations)
            yield stack.unflatten(mean) | spread if np.isfinite(path).all() else None

"""Mean-field variational layers with the flipout estimator (Wen et al. 2018).

Equation numbers are those of the Winsorization paper. Biases are point estimates.
"""

from math import log

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.network import Network, Output, bounded, prior_share
from aleator.models.settings import FlipoutSettings
from aleator.training.batches import Batch
from aleator.training.draws import Draws
from aleator.training.layers import ACTIVATIONS, Parameters, initial_layer, linear

_PARTIAL_LAYERS = 5
# The posterior's starting spread, relative to that of the starting weights.
_START_SPREAD = 0.03


def perturbation(x: Tensor, std: Tensor, random: Draws) -> Tensor:
    """x ΔW for one draw of ΔW, with its signs flipped for each row on their own: Eq. 14."""
    inputs, outputs = std.shape[1:]
    before, after = (
        (random.uniform(inputs + outputs) - 0.5).sign_().split([inputs, outputs], dim=-1)
    )
    return ((x * before) @ (std * random.normal(outputs, rows=inputs))) * after


class Flipout(Network[FlipoutSettings]):
    def layers(self) -> list[str]:
        return [*(f"body.{index}" for index in range(len(self.settings.hidden))), "head"]

    def random_layers(self) -> list[str]:
        names = self.layers()
        spare = max(len(names) - _PARTIAL_LAYERS, 0)
        if self.settings.layers == "all":
            return names
        first = {"early": 0, "middle": spare // 2, "final": spare}[self.settings.layers]
        return names[first : first + _PARTIAL_LAYERS]

    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        arrays = self.initial_body(rng, task)
        arrays |= initial_layer(rng, "head", self.settings.hidden[-1], 1, gain=0.1)
        for name in self.random_layers():
            shape = arrays[f"{name}.weight"].shape
            arrays[f"{name}.log_std"] = np.full(shape, log(_START_SPREAD / shape[0] ** 0.5))
        return arrays | {"log_variance": np.full((1, 1), np.log(noise_prior))}

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        for name in self.layers():
            before = linear(parameters, name, x)
            if random is not None and f"{name}.log_std" in parameters:
                before = before + perturbation(x, parameters[f"{name}.log_std"].exp(), random)
            x = ACTIVATIONS[self.settings.activation](before)
        return Output(before, bounded(parameters["log_variance"]).exp())

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        """Eq. 13 per row, up to a constant. The trainer's prior is the KL's term in the means."""
        terms, share = [], prior_share(batch)[..., None]
        for name in self.random_layers():
            log_std = parameters[f"{name}.log_std"]
            precision = share * self.precision(f"{name}.weight", batch.x.shape[2])
            spread = 0.5 * precision * (2 * log_std).exp() - self.settings.entropy_weight * log_std
            terms.append(spread.sum(dim=(1, 2)))
        return super().loss(parameters, batch) + torch.stack(terms).sum(dim=0) / batch.n[:, 0]

    def draws(self) -> int:
        return self.settings.draws

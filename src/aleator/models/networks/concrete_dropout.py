"""Concrete dropout (Gal et al. 2017): each layer learns its dropout rate.

Equation numbers are those of the Winsorization paper. The table's own inputs are dropped only with
`drop_inputs`, since with one input that leaves nothing to predict from.
"""

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.gaussian_head import GaussianNetwork, gaussian_output
from aleator.models.networks.network import Output, prior_share
from aleator.models.settings import ConcreteDropoutSettings
from aleator.training.batches import Batch
from aleator.training.draws import Draws
from aleator.training.layers import ACTIVATIONS, Parameters, linear

_TEMPERATURE = 0.1


def relaxed_keep_mask(rate_logit: Tensor, uniform: Tensor) -> Tensor:
    """One less Eq. 11, scaled so that its mean is about one."""
    keep = torch.sigmoid((rate_logit + uniform.logit(eps=1e-7)) / -_TEMPERATURE)
    return keep / torch.sigmoid(-rate_logit)


class ConcreteDropout(GaussianNetwork[ConcreteDropoutSettings]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        rate = self.settings.start_rate
        logits = np.full((1, len(self._following())), np.log(rate / (1 - rate)))
        return super().initial(rng, task, noise_prior) | {"rate_logits": logits}

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        logits = list(parameters["rate_logits"].split(1, dim=-1))
        if self.settings.drop_inputs:
            first = logits.pop(0)
            if random is not None:
                x = x * relaxed_keep_mask(first, random.uniform(x.shape[-1]))
        for index, logit in enumerate(logits):
            x = ACTIVATIONS[self.settings.activation](linear(parameters, f"body.{index}", x))
            if random is not None:
                x = x * relaxed_keep_mask(logit, random.uniform(x.shape[-1]))
        return gaussian_output(parameters, x)

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        """NLL and Eq. 9. Scaled masks make its weight term λ‖W‖² / 2(1 - p).

        The trainer's prior gives λ‖W‖² / 2 of that, and the rest, with the odds of p, is here.
        """
        logits = parameters["rate_logits"][:, 0]
        weights = {name: parameters[name] for name in self._following()}
        squares = torch.stack([w.square().sum(dim=(1, 2)) for w in weights.values()], dim=1)
        units = torch.cat([logits.new_full((1,), w.shape[1]) for w in weights.values()])
        entropy = torch.nn.functional.softplus(logits) - logits * logits.sigmoid()
        precisions = [logits.new_full((1,), self.precision(n, batch.x.shape[2])) for n in weights]
        precision = torch.cat(precisions) * prior_share(batch)
        kl = 0.5 * precision * logits.exp() * squares - units * entropy
        return super().loss(parameters, batch) + kl.sum(dim=1) / batch.n[:, 0]

    def draws(self) -> int:
        return self.settings.draws

    def _following(self) -> list[str]:
        """The weights whose inputs are dropped."""
        layers = range(0 if self.settings.drop_inputs else 1, len(self.settings.hidden))
        return [*(f"body.{index}.weight" for index in layers), "head.weight"]

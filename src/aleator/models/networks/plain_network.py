"""The Winsorization paper's deterministic network, trained by mean squared error."""

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.mean_only import with_held_out_variance
from aleator.models.networks.network import Network, Output
from aleator.models.settings import PlainNetworkSettings
from aleator.training.batches import Member
from aleator.training.draws import Draws
from aleator.training.layers import Parameters, initial_layer, linear


class PlainNetwork(Network[PlainNetworkSettings]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        head = initial_layer(rng, "head", self.settings.hidden[-1], 1, gain=0.1)
        return self.initial_body(rng, task) | head

    def member_tasks(self, task: Task) -> list[Task]:
        return [task.with_validation(self.settings.validation_fraction)]

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        mean = linear(parameters, "head", self.body(parameters, x))
        # In training the variance is one, which makes the NLL half the squared error.
        return Output(mean, parameters.get("held_out_variance", torch.ones_like(mean)))

    def conclude(self, arrays: Arrays, member: Member) -> Arrays:
        return with_held_out_variance(self, arrays, member)

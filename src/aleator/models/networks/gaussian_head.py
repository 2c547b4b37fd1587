"""A network whose last layer gives a mean and a log variance (Nix and Weigend 1994)."""

import numpy as np
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.network import N, Network, Output, bounded
from aleator.training.draws import Draws
from aleator.training.layers import Parameters, initial_layer, linear

# The variance stays above this many times the estimated noise, divided by N. Otherwise it
# collapses on the few rows at the edge of the data, and one test row there ruins the score.
_FLOOR_ROWS = 10


def initial_head(rng: np.random.Generator, width: int, noise_prior: float) -> Arrays:
    head = initial_layer(rng, "head", width, 2, gain=0.1)
    head["head.bias"][0, 1] = np.log(noise_prior)
    return head


def gaussian_output(parameters: Parameters, hidden: Tensor) -> Output:
    mean, log_variance = linear(parameters, "head", hidden).split(1, dim=-1)
    return Output(mean, bounded(log_variance).exp() + parameters["variance_floor"].detach())


class GaussianNetwork(Network[N]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        body = self.initial_body(rng, task)
        floor = {
            "variance_floor": np.full((1, 1), noise_prior * _FLOOR_ROWS / max(len(task.y), 100))
        }
        return body | initial_head(rng, self.settings.hidden[-1], noise_prior) | floor

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        return gaussian_output(parameters, self.body(parameters, x))

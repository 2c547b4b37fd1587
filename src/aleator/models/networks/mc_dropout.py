"""Monte Carlo dropout (Gal and Ghahramani 2016): masks stay on when predicting.

The constant noise variance, their 1/τ, is learned with the weights instead of by a grid search.
"""

import numpy as np
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.network import Network, Output, bounded
from aleator.models.settings import McDropoutSettings
from aleator.training.draws import Draws
from aleator.training.layers import ACTIVATIONS, Parameters, initial_layer, linear


class McDropout(Network[McDropoutSettings]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        return {
            **self.initial_body(rng, task),
            **initial_layer(rng, "head", self.settings.hidden[-1], 1, gain=0.1),
            "log_variance": np.full((1, 1), np.log(noise_prior)),
        }

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        rate = self.settings.dropout
        for index, width in enumerate(self.settings.hidden):
            x = ACTIVATIONS[self.settings.activation](linear(parameters, f"body.{index}", x))
            if random is not None:
                x = x * random.uniform(width).ge_(rate).div_(1 - rate)
        return Output(linear(parameters, "head", x), bounded(parameters["log_variance"]).exp())

    def draws(self) -> int:
        return self.settings.draws

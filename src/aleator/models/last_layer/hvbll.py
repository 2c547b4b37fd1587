"""The heteroscedastic variational Bayesian last layer: σ²(x) = exp g(x), HVBLL Eq. 6."""

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.last_layer.variational import LastLayerNetwork
from aleator.models.settings import HvbllSettings
from aleator.training.backend import (
    Tensor,
    constant,
    library,
    softplus,
)
from aleator.training.layers import Parameters, hidden_layers, initial_layer, initial_layers, linear

# σ(x) stays above this many times its typical level, divided by N: few rows cannot show that
# the noise vanishes somewhere.
_FLOOR_ROWS = 20
_SHARPNESS = 20


class Hvbll(LastLayerNetwork[HvbllSettings]):
    """g is a ReLU network h under one of two links.

    "exp" is the paper's g = h. "softplus" makes σ, not its logarithm, piecewise linear in x,
    which follows noise that falls towards zero with far fewer units.
    """

    def initial_noise(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        widths = (task.x.shape[1], *self.settings.noise_hidden)
        return {
            # A large start spreads the kinks over the data; the small output keeps σ at σ₀.
            **initial_layers(rng, "noise", widths, gain=3.0),
            **initial_layer(rng, "noise.out", widths[-1], 1, gain=0.1 / 3 ** (len(widths) - 1)),
            "noise.level": np.full((1, 1), np.log(noise_prior)),
            "noise.floor": np.full((1, 1), _FLOOR_ROWS / len(task.y)),
        }

    def precision(self, name: str, inputs: int) -> float:
        if name.startswith("noise.") and name.endswith(".weight"):
            # With many inputs, few rows tell noise that varies from a mean that was overfitted.
            return self.settings.noise_precision * inputs**2
        return super().precision(name, inputs)

    def log_variance(self, parameters: Parameters, x: Tensor) -> Tensor:
        hidden = hidden_layers(parameters, "noise", x, len(self.settings.noise_hidden), "relu")
        h = linear(parameters, "noise.out", hidden)
        if self.settings.noise_link == "softplus":
            floor = constant(parameters["noise.floor"])
            h = library(h).log(softplus(1 + h, _SHARPNESS) ** 2 + floor**2)
        return parameters["noise.level"] + h

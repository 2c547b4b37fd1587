"""The variational Bayesian last layer with one noise level (Harrison et al. 2024), HVBLL Eq. 3."""

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.last_layer.variational import LastLayerNetwork
from aleator.models.settings import VbllSettings
from aleator.training.backend import (
    Tensor,
)
from aleator.training.layers import Parameters


class Vbll(LastLayerNetwork[VbllSettings]):
    def initial_noise(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        return {"noise.log_variance": np.full((1, 1), np.log(noise_prior))}

    def log_variance(self, parameters: Parameters, x: Tensor) -> Tensor:
        return parameters["noise.log_variance"]

"""HVBLL with Student-t noise, whose degrees of freedom are learned."""

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.likelihoods import student_nll
from aleator.models.networks.network import Output
from aleator.training.backend import (
    Tensor,
    library,
    torch,
)
from aleator.training.draws import Draws
from aleator.training.layers import Parameters

# Heavier than Cauchy's tails, whose degrees of freedom are one, but with a finite CRPS.
MIN_DF, _START_DF = 0.75, 4.0
# Where the noise prior clips the target, in robust standard deviations.
_PRIOR_REACH = 2.5


def degrees_of_freedom(parameters: Parameters) -> Tensor:
    log_df = parameters["log_df"]
    return MIN_DF + library(log_df).exp(log_df.clip(None, 5))


class StudentHvbll(Hvbll):
    """Noise is a Gaussian whose precision is scaled by a gamma variable, one for each row."""

    def initial_noise(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        tails = {"log_df": np.full((1, 1), np.log(_START_DF - MIN_DF))}
        return super().initial_noise(rng, task, noise_prior) | tails

    def noise_prior(self, task: Task) -> float:
        return super().noise_prior(task.changed(y=np.clip(task.y, -_PRIOR_REACH, _PRIOR_REACH)))

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        return super().forward(parameters, x, random)._replace(df=degrees_of_freedom(parameters))

    def expected_fit(
        self, parameters: Parameters, residual: Tensor, model_variance: Tensor, log_variance: Tensor
    ) -> Tensor:
        """A lower bound on E_q log t, by Jensen's inequality: the expected square goes inside."""
        square = residual.square() + model_variance
        return -student_nll(square, log_variance.exp(), degrees_of_freedom(parameters)[:, 0])

    def tails(self, parameters: Parameters) -> Tensor:
        return degrees_of_freedom(parameters)[:, 0]

    def row_precision(self, parameters: Parameters, x: Tensor, y: Tensor) -> Tensor:
        """Each row counts by the posterior mean of its gamma variable."""
        output, df = self.forward(parameters, x, None), degrees_of_freedom(parameters)
        square = (y - output.mean).square() + output.variance() - output.noise_variance
        return torch.div(df + 1, df * output.noise_variance + square)

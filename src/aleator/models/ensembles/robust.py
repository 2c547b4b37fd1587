"""An ensemble of HVBLLs with Student-t noise, for tables in which some values are wild."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from aleator.arrays import Arrays, nest, unnest
from aleator.models.ensembles.hvbll_ensemble import HvbllEnsemble
from aleator.models.interface import Fit, Predictor, Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.networks.network import Output, student_nll
from aleator.preprocessing.limits import Limits
from aleator.preprocessing.outliers import fences, robust_scaling
from aleator.preprocessing.scaling import Scaling
from aleator.training.batches import Randomness
from aleator.training.layers import Parameters

# Heavier than Cauchy's tails, whose degrees of freedom are one, but with a finite CRPS.
_MIN_DF, _START_DF = 0.75, 4.0
_FENCE = 5.0
# In robust standard deviations: where the noise prior clips the target, and where float32 ends.
_PRIOR_REACH, _MAX_TARGET = 2.5, 1e8


def degrees_of_freedom(parameters: Parameters) -> Tensor:
    return _MIN_DF + parameters["log_df"].clamp(max=5).exp()


class StudentHvbll(Hvbll):
    """Noise is a Gaussian whose precision is scaled by a gamma variable, one for each row."""

    def initial_noise(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        tails = {"log_df": np.full((1, 1), np.log(_START_DF - _MIN_DF))}
        return super().initial_noise(rng, task, noise_prior) | tails

    def noise_prior(self, task: Task) -> float:
        return super().noise_prior(replace(task, y=np.clip(task.y, -_PRIOR_REACH, _PRIOR_REACH)))

    def forward(self, parameters: Parameters, x: Tensor, random: Randomness | None) -> Output:
        return super().forward(parameters, x, random)._replace(df=degrees_of_freedom(parameters))

    def expected_fit(
        self, parameters: Parameters, residual: Tensor, model_variance: Tensor, log_variance: Tensor
    ) -> Tensor:
        """A lower bound on E_q log t, by Jensen's inequality: the expected square goes inside."""
        square = residual.square() + model_variance
        return -student_nll(square, log_variance.exp(), degrees_of_freedom(parameters)[:, 0])

    def row_precision(self, parameters: Parameters, x: Tensor, y: Tensor) -> Tensor:
        """Each row counts by the posterior mean of its gamma variable."""
        output, df = self.forward(parameters, x, None), degrees_of_freedom(parameters)
        square = (y - output.mean).square() + output.variance() - output.noise_variance
        return torch.div(df + 1, df * output.noise_variance + square)


class Robust(HvbllEnsemble):
    def network(self) -> Hvbll:
        return StudentHvbll(self.settings, self.device)

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        steps, tamed = [], []
        for task in tasks:
            limits, target = fences(task.x, _FENCE), robust_scaling(task.y)
            inputs = Scaling.standard(limits.apply(task.x))
            x, y = (
                inputs.apply(limits.apply(task.x)),
                np.clip(target.apply(task.y), -_MAX_TARGET, _MAX_TARGET),
            )
            tamed.append(
                replace(task, x=x, y=y, target_scale=task.target_scale * float(target.scale))
            )
            named = {
                "limits": limits._asdict(),
                "inputs": inputs._asdict(),
                "target": target._asdict(),
            }
            steps.append(
                {k: v for name, step in named.items() for k, v in nest(name, step).items()}
            )
        fits = super().fit(tamed)
        return [
            replace(fit, state=fit.state and fit.state | own)
            for fit, own in zip(fits, steps, strict=True)
        ]

    def predictor(self, state: Arrays) -> Predictor:
        predict, limits = super().predictor(state), Limits(**unnest("limits", state))
        inputs, target = (Scaling(**unnest(name, state)) for name in ("inputs", "target"))
        return lambda x: predict(inputs.apply(limits.apply(x))).affine(
            float(target.scale), target.centre
        )

    def explain(self, state: Arrays) -> str:
        clipped = np.isfinite(state["limits/lower"]) | np.isfinite(state["limits/upper"])
        df = _MIN_DF + np.exp(np.minimum(np.median(state["networks/log_df"]), 5))
        return (
            f"Student-t noise with {df:.1f} degrees of freedom; "
            f"{clipped.sum()} of {len(clipped)} inputs clipped."
        )

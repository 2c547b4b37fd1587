"""The variational Bayesian last layer: q(w) = N(μ, LLᵀ) on learned features φ(x).

Equation numbers are those of the HVBLL paper. The prior is p(w) = N(0, prior_variance × I).
"""

from abc import abstractmethod
from math import log
from typing import TypeVar

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.likelihoods import expected_log_likelihood, expected_log_tail
from aleator.models.networks.network import Network, Output, bounded
from aleator.models.settings import FeatureSettings, LastLayerSettings
from aleator.training.backend import (
    Tensor,
    library,
    torch,
)
from aleator.training.batches import Batch, Member
from aleator.training.draws import Draws
from aleator.training.layers import ACTIVATIONS, Parameters, initial_layer, linear

F = TypeVar("F", bound=FeatureSettings)
L = TypeVar("L", bound=LastLayerSettings)

_NEWTON_STEPS = 6


def noise_kl(log_variance: Tensor, prior_variance: Tensor) -> Tensor:
    """KL(N(0, σ²(x)) ‖ N(0, σ₀²)) for each row: the noise term of Eq. 10."""
    log_ratio = log_variance - prior_variance.log()
    return 0.5 * (log_ratio.expm1() - log_ratio)


def weight_kl(mean: Tensor, factor: Tensor, prior_variance: float) -> Tensor:
    """KL(N(μ, LLᵀ) ‖ N(0, prior_variance × I)), summed over outputs: Eq. 11, corrected.

    Shapes: mean (..., features, outputs), factor (..., features, features) and triangular.
    """
    features, outputs = mean.shape[-2:]
    squares = outputs * factor.square().sum((-2, -1)) + mean.square().sum((-2, -1))
    log_determinant = 2 * factor.diagonal(dim1=-2, dim2=-1).log().sum(-1)
    constant = features * (log(prior_variance) - 1)
    return 0.5 * (squares / prior_variance + outputs * (constant - log_determinant))


def covariance_factor(lower: Tensor, log_diagonal: Tensor) -> Tensor:
    """L with a positive diagonal. Entries below it are relative to it, which conditions Adam."""
    xp = library(lower)
    identity = xp.eye(lower.shape[-1], dtype=lower.dtype, device=lower.device)
    return (xp.tril(lower, -1) + identity) * xp.exp(log_diagonal)


def with_intercept(features: Tensor) -> Tensor:
    xp = library(features)
    return xp.concatenate([features, xp.ones_like(features[..., :1])], axis=-1)


def exact_posterior(
    features: Tensor, y: Tensor, noise_precision: Tensor, prior_variance: float
) -> tuple[Tensor, Tensor]:
    """Bayesian linear regression: the mean (members, features, 1) and the precision's factor.

    Shapes: features (members, rows, features); y and noise_precision (members, rows, 1).
    """
    # In single precision, nearly collinear features make the factorisation fail.
    features, y = features.double(), y.double()
    weighted = (features * noise_precision).mT
    identity = torch.eye(features.shape[-1], dtype=features.dtype, device=features.device)
    factor = torch.linalg.cholesky_ex(weighted @ features + identity / prior_variance).L
    # cholesky_solve would wait for a GPU, to check for errors.
    half = torch.linalg.solve_triangular(factor, weighted @ y, upper=False)
    return torch.linalg.solve_triangular(factor.mT, half, upper=True), factor


class FeatureNetwork(Network[F]):
    """φ(x): the network's last units, the inputs themselves if they are few, and a one.

    With the inputs among the features, a network that its prior has flattened is still Bayesian
    linear regression, and epistemic variance always grows away from the data.
    """

    def initial_features(self, rng: np.random.Generator, task: Task) -> Arrays:
        last = initial_layer(rng, "features", self.settings.hidden[-1], self.settings.features)
        return self.initial_body(rng, task) | last

    def linear_inputs(self, inputs: int) -> int:
        return inputs if inputs <= self.settings.max_linear_inputs else 0

    def with_inputs(self, units: Tensor, x: Tensor) -> Tensor:
        count = self.linear_inputs(x.shape[-1])
        return library(x).concatenate([units, x / count**0.5], axis=-1) if count else units

    def features(self, parameters: Parameters, x: Tensor) -> Tensor:
        last = linear(parameters, "features", self.body(parameters, x))
        return with_intercept(self.with_inputs(ACTIVATIONS[self.settings.activation](last), x))


class LastLayerNetwork(FeatureNetwork[L]):
    """The variational last layer and the loss of Eq. 10. Subclasses give the noise."""

    runs_on_numpy = True

    @abstractmethod
    def initial_noise(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays: ...

    @abstractmethod
    def log_variance(self, parameters: Parameters, x: Tensor) -> Tensor:
        """log σ²(x), in a shape that broadcasts to (members, rows, 1)."""

    def noise_prior(self, task: Task) -> float:
        if self.settings.noise_prior is not None:
            return self.settings.noise_prior / task.target_scale**2
        return super().noise_prior(task)

    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        size = self.settings.features + self.linear_inputs(task.x.shape[1]) + 1
        return {
            **self.initial_features(rng, task),
            "last.mean": rng.normal(0, 0.3 / np.sqrt(size), (size, 1)),
            "last.lower": np.zeros((size, size)),
            "last.log_diagonal": np.full((1, size), 0.5 * log(noise_prior / (10 * size))),
            **self.initial_noise(rng, task, noise_prior),
        }

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        """The predictive distribution of Eq. 7."""
        mean, model_variance, _ = self._moments(parameters, x)
        return Output(
            mean, library(x).exp(bounded(self.log_variance(parameters, x))), model_variance
        )

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        """Eq. 10. The noise prior counts as `noise_prior_rows` rows, but never more than N."""
        mean, model_variance, factor = self._moments(parameters, batch.x)
        log_variance = bounded(self.log_variance(parameters, batch.x))[..., 0]
        residual, model_variance = batch.y - mean[..., 0], model_variance[..., 0]
        fit = self.expected_fit(parameters, residual, model_variance, log_variance)
        if batch.censored is not None:
            beyond, df = batch.censored * residual, self.tails(parameters)
            tail = expected_log_tail(beyond, model_variance, log_variance, df)
            fit = fit.where(batch.censored == 0, tail)
        strength = (self.noise_prior_rows(parameters) / batch.n).clamp(max=1)
        per_row = strength * noise_kl(log_variance, batch.noise_prior) - fit
        kl = weight_kl(parameters["last.mean"], factor, self.settings.last_layer_variance)
        return batch.average(per_row) + kl / batch.n[:, 0]

    def noise_prior_rows(self, parameters: Parameters) -> Tensor | float:
        """One number, or each member's in the shape (members, 1)."""
        return self.settings.noise_prior_rows

    def expected_fit(
        self, parameters: Parameters, residual: Tensor, model_variance: Tensor, log_variance: Tensor
    ) -> Tensor:
        return expected_log_likelihood(residual, model_variance, log_variance)

    def tails(self, parameters: Parameters) -> Tensor | None:
        """The noise's degrees of freedom, shape (members, 1); None if it is Gaussian."""
        return None

    def row_precision(self, parameters: Parameters, x: Tensor, y: Tensor) -> Tensor:
        return (-bounded(self.log_variance(parameters, x))).exp()

    def conclude(self, arrays: Arrays, member: Member) -> Arrays:
        """Put q(w) at the optimum of the bound for the trained features and noise.

        Gradient steps leave the covariance too small in the directions that no row informs.
        """
        batch = self.whole_batch(member)
        for _ in range(1 if batch.censored is None else _NEWTON_STEPS):
            arrays = self._newton_step(arrays, batch)
        return arrays

    def _newton_step(self, arrays: Arrays, batch: Batch) -> Arrays:
        parameters = self.tensors({name: array[None] for name, array in arrays.items()})
        x, y = batch.x, batch.y[..., None]
        precision = self.row_precision(parameters, x, y)
        if batch.censored is not None:
            measured = batch.censored[..., None] == 0
            value, strength = self._stand_ins(parameters, batch, batch.censored)
            y, precision = y.where(measured, value), precision.where(measured, strength)
        precision = precision * (batch.weight * batch.n)[..., None]
        mean, precision_factor = exact_posterior(
            self.features(parameters, x), y, precision, self.settings.last_layer_variance
        )
        factor = torch.linalg.cholesky_ex(torch.cholesky_inverse(precision_factor)).L
        diagonal = factor.diagonal(dim1=1, dim2=2)[:, None]
        exact = {"mean": mean, "lower": factor / diagonal, "log_diagonal": diagonal.log()}
        return arrays | {f"last.{name}": t[0].float().cpu().numpy() for name, t in exact.items()}

    def _stand_ins(
        self, parameters: Parameters, batch: Batch, sides: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The value and precision of the Gaussian row that pulls on q(w) as a censored one does."""
        mean, variance = (
            t[..., 0].requires_grad_() for t in self._moments(parameters, batch.x)[:2]
        )
        log_variance = bounded(self.log_variance(parameters, batch.x))[..., 0]
        beyond = sides * (batch.y - mean)
        tail = expected_log_tail(beyond, variance, log_variance, self.tails(parameters))
        slope, by_variance = torch.autograd.grad(tail.sum(), (mean, variance))
        # Heavy tails are not log-concave. No step is longer than a few times the noise.
        least = slope.abs() / (beyond.clamp(min=0) + 3 * (0.5 * log_variance).exp())
        precision = torch.maximum(-2 * by_variance, least + 1e-9).detach()
        return (mean.detach() + slope / precision)[..., None], precision[..., None]

    def _moments(self, parameters: Parameters, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """μᵀφ and φᵀSφ, each (members, rows, 1), and the factor of S."""
        features = self.features(parameters, x)
        factor = covariance_factor(parameters["last.lower"], parameters["last.log_diagonal"])
        model_variance = ((features @ factor) ** 2).sum(-1)[..., None]
        return features @ parameters["last.mean"], model_variance, factor

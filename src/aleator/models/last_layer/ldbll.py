"""The latent derivative Bayesian last layer (Watson et al. 2021).

The last layer is integrated out exactly. A second term pulls the posterior of ∂f/∂x, at points
near the data, towards a broad prior, so that the features stay diverse enough to be unsure with.
"""

from math import log, pi

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.last_layer.variational import FeatureNetwork, exact_posterior
from aleator.models.networks.network import Output, bounded
from aleator.models.settings import LdbllSettings
from aleator.training.batches import Batch, Member
from aleator.training.draws import Draws
from aleator.training.layers import ACTIVATIONS, Parameters, linear

# Without it the divergence is unbounded where all features are flat.
_MIN_DERIVATIVE_VARIANCE = 1e-4


def derivative_kl(prior_variance: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    """KL(prior ‖ posterior) for one derivative: the forward KL, which makes the posterior cover."""
    ratio = prior_variance / variance
    return 0.5 * (ratio + mean.square() / variance - 1 - ratio.log())


def moments(features: Tensor, mean: Tensor, factor: Tensor) -> tuple[Tensor, Tensor]:
    """Of wᵀφ, given the posterior's mean and the factor of its precision; (members, rows, 1)."""
    identity = torch.eye(factor.shape[-1], dtype=factor.dtype, device=factor.device)
    root = torch.linalg.solve_triangular(factor, identity, upper=False).mT.to(features.dtype)
    return features @ mean.to(features.dtype), (features @ root).square().sum(-1, keepdim=True)


class Ldbll(FeatureNetwork[LdbllSettings]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        noise = {"log_variance": np.full((1, 1), np.log(noise_prior))}
        return self.initial_features(rng, task) | noise

    def feature_derivatives(self, parameters: Parameters, x: Tensor, direction: Tensor) -> Tensor:
        """∂φ/∂x along each row's direction, by the chain rule from the input forwards."""
        change = direction
        for name in [*(f"body.{i}" for i in range(len(self.settings.hidden))), "features"]:
            before = linear(parameters, name, x)
            x = ACTIVATIONS[self.settings.activation](before)
            moved = change @ parameters[f"{name}.weight"]
            # An activation's Jacobian is diagonal, so its backward pass is also its forward one.
            (change,) = torch.autograd.grad(x, before, moved, create_graph=True)
        return torch.nn.functional.pad(self.with_inputs(change, direction), (0, 1))

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        settings = self.settings
        log_variance = bounded(parameters["log_variance"])
        features = self.features(parameters, batch.x)
        mean, factor = self._posterior(parameters, features, batch)
        residual = batch.y - (features @ mean.float())[..., 0]
        misfit = batch.average(residual.square()) / log_variance.exp().flatten()
        size = mean.square().sum(dim=(1, 2)) / settings.last_layer_variance
        volume = (factor.diagonal(dim1=1, dim2=2).square() * settings.last_layer_variance).log()
        complexity = (size + volume.sum(dim=1)).float() / batch.n[:, 0]
        marginal_nll = 0.5 * (misfit + log_variance.flatten() + log(2 * pi) + complexity)

        near, direction = self._index_set(batch)
        slope, spread = moments(self.feature_derivatives(parameters, near, direction), mean, factor)
        kl = derivative_kl(log_variance.detach().exp(), slope, spread + _MIN_DERIVATIVE_VARIANCE)
        return marginal_nll + settings.derivative_weight * kl.mean(dim=(1, 2))

    def _index_set(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Perturbed rows, each with one random input along which to differentiate.

        In expectation that gives the mean divergence of the inputs' marginals, at a cost that
        does not grow with their number.
        """
        points, inputs = self.settings.index_points, batch.x.shape[2]
        rows = (batch.weight > 0).sum(dim=1)[:, None, None]
        row_draw, input_draw = batch.random.uniform(2, points).split(1, dim=-1)
        x = batch.x.take_along_dim((row_draw * rows).long(), dim=1)
        direction = (input_draw * inputs).long() == torch.arange(inputs, device=x.device)
        return x + self.settings.index_noise * batch.random.normal(
            inputs, points
        ), direction.float()

    def validation_loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        assert batch.training is not None
        posterior = self._named_posterior(parameters, batch.training)
        return super().validation_loss(parameters | posterior, batch)

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        posterior = parameters["last.mean"], parameters["last.precision_factor"]
        mean, model_variance = moments(self.features(parameters, x), *posterior)
        return Output(mean, bounded(parameters["log_variance"]).exp(), model_variance)

    @torch.no_grad()
    def conclude(self, arrays: Arrays, member: Member) -> Arrays:
        """Condition the last layer on all training rows."""
        parameters = self.tensors({name: array[None] for name, array in arrays.items()})
        posterior = self._named_posterior(parameters, self.whole_batch(member))
        return arrays | {name: t[0].float().cpu().numpy() for name, t in posterior.items()}

    def _posterior(
        self, parameters: Parameters, features: Tensor, batch: Batch
    ) -> tuple[Tensor, Tensor]:
        # A minibatch's rows stand for all N.
        precision = (batch.weight * batch.n)[..., None] / bounded(parameters["log_variance"]).exp()
        return exact_posterior(
            features, batch.y[..., None], precision, self.settings.last_layer_variance
        )

    def _named_posterior(self, parameters: Parameters, batch: Batch) -> Parameters:
        mean, factor = self._posterior(parameters, self.features(parameters, batch.x), batch)
        return {"last.mean": mean, "last.precision_factor": factor}

"""A variational Gaussian process on a network's features (Hensman et al. 2013; deep kernel).

The inducing values u are whitened, so that their prior is N(0, I) and their posterior N(μ, LLᵀ).
It is written out, not taken from GPyTorch, so that it trains stacked.
"""

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Array, Arrays
from aleator.models.interface import Task
from aleator.models.last_layer.variational import (
    covariance_factor,
    weight_kl,
)
from aleator.models.likelihoods import expected_log_likelihood
from aleator.models.networks.network import Network, Output, bounded
from aleator.models.settings import VgpSettings
from aleator.training.batches import Batch
from aleator.training.draws import Draws
from aleator.training.layers import Parameters, initial_layer, linear

JITTER = 1e-3
_REACH, _START_SLOPE = 1.5, 2.0


def rbf(a: Tensor, b: Tensor) -> Tensor:
    """Shapes: (members, n, d) and (members, m, d) to (members, n, m). The lengthscale is one."""
    squares = a.square().sum(-1, keepdim=True) + b.square().sum(-1)[:, None]
    return torch.baddbmm(squares, a, b.mT, beta=-0.5).clamp(-30, 0).exp()


def sloping_mean(points: Array) -> Array:
    """The whitened μ of a function that rises along the first feature, across the targets' range.

    From a flat start, Adam's small steps need thousands of updates to reach that range.
    """
    stack = torch.as_tensor(points, device="cpu")[None]
    kernel, identity = rbf(stack, stack)[0].cpu().numpy(), np.eye(len(points))
    weights = np.linalg.solve(kernel + 0.1 * identity, _START_SLOPE * points[:, :1])
    return np.linalg.cholesky(kernel + JITTER * identity).T @ weights


class Vgp(Network[VgpSettings]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        count, latent = self.settings.inducing_points, self.settings.latent
        points = rng.normal(0, 1, (count, latent))
        return {
            **self.initial_body(rng, task),
            # The features start within a lengthscale of the inducing points, or no gradient flows.
            **initial_layer(rng, "latent", self.settings.hidden[-1], latent, gain=0.3),
            "inducing": points,
            "u.mean": sloping_mean(points) + rng.normal(0, 0.1, (count, 1)),
            "u.lower": np.zeros((count, count)),
            "u.log_diagonal": np.full((1, count), -2.0),
            "log_amplitude": np.zeros((1, 1)),
            "log_variance": np.full((1, 1), np.log(noise_prior)),
        }

    def latent(self, parameters: Parameters, x: Tensor) -> Tensor:
        """The kernel's inputs. The last layer's scale takes the place of a lengthscale.

        They are bounded: features that a deep network throws far from every inducing point get
        no gradient to come back by.
        """
        unbounded = linear(parameters, "latent", self.body(parameters, x))
        return _REACH * torch.tanh(unbounded / _REACH)

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        points = parameters["inducing"]
        identity = torch.eye(points.shape[1], dtype=x.dtype, device=x.device)
        root = torch.linalg.cholesky_ex(rbf(points, points) + JITTER * identity).L
        whitening = torch.linalg.solve_triangular(root, identity, upper=False).mT
        features = rbf(self.latent(parameters, x), points) @ whitening
        factor = covariance_factor(parameters["u.lower"], parameters["u.log_diagonal"])
        unexplained = (1 - features.square().sum(-1, keepdim=True)).clamp(min=0)
        variance = unexplained + (features @ factor).square().sum(-1, keepdim=True)
        amplitude = parameters["log_amplitude"].exp()
        noise = bounded(parameters["log_variance"]).exp()
        return Output(amplitude * (features @ parameters["u.mean"]), noise, amplitude**2 * variance)

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        """The bound of the Winsorization paper's Eq. 8, per row."""
        mean, noise, variance, *_ = self.forward(parameters, batch.x, None)
        assert variance is not None
        fit = expected_log_likelihood(batch.y[..., None] - mean, variance, noise.log())
        factor = covariance_factor(parameters["u.lower"], parameters["u.log_diagonal"])
        return weight_kl(parameters["u.mean"], factor, 1.0) / batch.n[:, 0] - batch.average(
            fit[..., 0]
        )

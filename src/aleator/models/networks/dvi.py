"""Deterministic variational inference (Wu et al. 2019): moments in place of samples.

Every weight has an independent Gaussian posterior. Hidden units keep a diagonal covariance
(their dDVI), and the two outputs, the mean m and the log variance ℓ, a full one.
"""

from math import log, pi, sqrt
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.gaussian_head import initial_head
from aleator.models.networks.network import Network, Output, bounded, prior_share
from aleator.models.settings import DviSettings
from aleator.training.batches import Batch
from aleator.training.draws import Draws
from aleator.training.layers import Parameters, linear

_START_VARIANCE = 1e-3
# The inverse gamma hyperprior on each layer's prior variance.
_ALPHA, _BETA = 1.0, 10.0


class Moments(NamedTuple):
    """Of the outputs m and ℓ; each is (members, rows)."""

    mean: Tensor
    log_variance: Tensor
    mean_variance: Tensor
    log_variance_variance: Tensor
    covariance: Tensor


class _ReluMoments(torch.autograd.Function):
    """With the derivatives in closed form. Autograd's own would take most of a training step."""

    @staticmethod
    def forward(context: Any, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        std = variance.sqrt()
        z = (mean / std).clamp_(-8, 8)
        cdf = (z / sqrt(2)).erf_().add_(1).mul_(0.5)
        pdf = z.square().mul_(-0.5).exp_().mul_(1 / sqrt(2 * pi))
        # In this form nothing large is subtracted from something large.
        share = cdf.addcmul(pdf.addcmul(z, cdf), (1 - cdf).mul_(z).sub_(pdf)).clamp_(min=0)
        new_mean = (mean * cdf).addcmul_(std, pdf)
        context.save_for_backward(new_mean, cdf, pdf.div_(std))
        return new_mean, share.mul_(variance)

    @staticmethod
    def backward(context: Any, of_mean: Tensor, of_variance: Tensor) -> tuple[Tensor, Tensor]:
        new_mean, cdf, density_at_zero = context.saved_tensors
        # The variance is the second moment less the mean's square.
        of_first_moment = of_mean.addcmul(of_variance, new_mean, value=-2)
        return (
            (of_first_moment * cdf).addcmul_(of_variance, new_mean, value=2),
            (of_variance * cdf).addcmul_(of_first_moment, density_at_zero, value=0.5),
        )


def relu_moments(mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance of max(a, 0) for a ~ N(mean, variance)."""
    return _ReluMoments.apply(mean, variance)


def linear_moments(
    parameters: Parameters, name: str, mean: Tensor, variance: Tensor | None
) -> tuple[Tensor, Tensor]:
    weight_variance = parameters[f"{name}.weight_log_variance"].exp()
    bias_variance = parameters[f"{name}.bias_log_variance"].exp()
    spread = torch.baddbmm(bias_variance, mean.square(), weight_variance)
    if variance is not None:
        spread = spread.baddbmm(variance, weight_variance + parameters[f"{name}.weight"].square())
    return linear(parameters, name, mean), spread


def expected_log_likelihood(y: Tensor, moments: Moments) -> Tensor:
    """E log N(y | m, exp ℓ) for jointly Gaussian m and ℓ: their Eq. 8."""
    square = moments.mean_variance + (moments.mean - moments.covariance - y).square()
    precision = (-bounded(moments.log_variance - moments.log_variance_variance / 2)).exp()
    return -0.5 * (log(2 * pi) + bounded(moments.log_variance) + square * precision)


class Dvi(Network[DviSettings]):
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        means = self.initial_body(rng, task) | initial_head(
            rng, self.settings.hidden[-1], noise_prior
        )
        start = log(_START_VARIANCE * min(1, 48 / max(self.settings.hidden)))
        return means | {
            f"{name}_log_variance": np.full(a.shape, start) for name, a in means.items()
        }

    def precision(self, name: str, inputs: int) -> float:
        return 0.0  # the prior is in the loss's KL term

    def moments(self, parameters: Parameters, x: Tensor) -> Moments:
        mean, variance = x, None
        for index in range(len(self.settings.hidden)):
            mean, variance = relu_moments(
                *linear_moments(parameters, f"body.{index}", mean, variance)
            )
        assert variance is not None
        # The gradient of `prod` would wait for a GPU, to look for zeros.
        covariance = variance @ torch.mul(*parameters["head.weight"].chunk(2, dim=-1))
        means, variances = linear_moments(parameters, "head", mean, variance)
        return Moments(
            means[..., 0], means[..., 1], variances[..., 0], variances[..., 1], covariance[..., 0]
        )

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        moments = self.moments(parameters, x)
        noise = bounded(moments.log_variance + moments.log_variance_variance / 2).exp()
        return Output(moments.mean[..., None], noise[..., None], moments.mean_variance[..., None])

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        fit = expected_log_likelihood(batch.y, self.moments(parameters, batch.x))
        names = [name for name in parameters if name.endswith((".weight", ".bias"))]
        kl = torch.stack([self._kl(parameters, name, batch) for name in names]).sum(dim=0)
        return self.settings.kl_weight * kl / batch.n[:, 0] - batch.average(fit)

    def _kl(self, parameters: Parameters, name: str, batch: Batch) -> Tensor:
        log_variance = parameters[f"{name}_log_variance"].flatten(1)
        squares = (parameters[name].flatten(1).square() + log_variance.exp()).sum(dim=1)
        count = log_variance.shape[1]
        if self.settings.prior == "empirical":
            # The most probable prior variance, given the posterior: their section 5.
            prior = (squares.detach() + 2 * _BETA) / (count + 2 * _ALPHA + 2)
        else:
            prior = 1 / (
                prior_share(batch)[:, 0] * (super().precision(name, batch.x.shape[2]) or 1)
            )
        return 0.5 * (squares / prior + count * (prior.log() - 1) - log_variance.sum(dim=1))

"""A probabilistic network trained with β-NLL (Seitzer et al. 2022). All variance is aleatoric."""

from torch import Tensor

from aleator.models.likelihoods import gaussian_nll
from aleator.models.networks.gaussian_head import GaussianNetwork
from aleator.models.settings import PnnSettings
from aleator.training.batches import Batch
from aleator.training.layers import Parameters


def beta_nll(y: Tensor, mean: Tensor, variance: Tensor, beta: float) -> Tensor:
    """NLL weighted by σ^2β, through which no gradient flows: noisy rows keep their say."""
    return variance.detach() ** beta * gaussian_nll(y, mean, variance)


class Pnn(GaussianNetwork[PnnSettings]):
    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        output = self.forward(parameters, batch.x, None)
        mean, variance = output.mean[..., 0], output.noise_variance[..., 0]
        beta = self.settings.beta
        # In units of the typical variance, so that β leaves the weight prior's strength alone.
        typical = batch.average(variance.detach() ** beta)
        return batch.average(beta_nll(batch.y, mean, variance, beta)) / typical

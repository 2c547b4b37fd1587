"""The seven losses of the Winsorization paper's appendix A. Each gives a value per member."""

from collections.abc import Callable
from math import log

from aleator.models.networks.network import Output
from aleator.training.backend import (
    Tensor,
    torch,
)
from aleator.training.batches import Batch


def nll(output: Output, batch: Batch) -> Tensor:
    return batch.average(output.nll(batch))


def mse(output: Output, batch: Batch) -> Tensor:
    return batch.average((batch.y - output.overall_mean()).square())


def log_cosh(output: Output, batch: Batch) -> Tensor:
    error = batch.y - output.overall_mean()
    return batch.average(torch.logaddexp(error, -error) - log(2))


def heteroscedastic(output: Output, batch: Batch) -> Tensor:
    """Eq. A4, on the mixture's mean and variance."""
    assert output.log_weight is not None
    mean = output.overall_mean()
    spread = output.noise_variance + (output.mean - mean[..., None]).square()
    variance = (output.log_weight.exp() * spread).sum(dim=-1)
    return batch.average((batch.y - mean).square() / variance + variance.log())


def kl(output: Output, batch: Batch) -> Tensor:
    """Eq. A3, Σ yᵢ (log yᵢ - log p(yᵢ)), which treats the targets as a distribution over rows.

    To be one, they are shifted to start at zero and scaled to sum to one over the batch.
    """
    real = batch.weight > 0
    lowest = batch.y.masked_fill(~real, torch.inf).amin(dim=1, keepdim=True)
    shifted = batch.weight * (batch.y - lowest + 1e-6)
    share = shifted / shifted.sum(dim=1, keepdim=True)
    return (torch.xlogy(share, share) + share * output.nll(batch)).sum(dim=1)


def median_ae(output: Output, batch: Batch) -> Tensor:
    errors, order = (batch.y - output.overall_mean()).abs().sort(dim=1)
    below = batch.weight.gather(1, order).cumsum(dim=1)
    # Just under a half, so that rounding cannot choose between the two middle rows.
    middle = (below < 0.49999 * below[:, -1:]).sum(dim=1, keepdim=True)
    return errors.gather(1, middle)[:, 0]


LOSSES: dict[str, Callable[[Output, Batch], Tensor]] = {
    "nll": nll,
    "mse": mse,
    "log_cosh": log_cosh,
    "nll_log_cosh": lambda output, batch: nll(output, batch) + log_cosh(output, batch),
    "heteroscedastic": heteroscedastic,
    "nll_kl": lambda output, batch: nll(output, batch) + kl(output, batch),
    "median_ae": median_ae,
}
# These leave the components' variances untrained.
MEAN_ONLY = ("mse", "log_cosh", "median_ae")

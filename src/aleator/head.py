"""HVBLL as a plain torch module, for one or several outputs: appendix A of the paper."""

from collections.abc import Sequence
from itertools import pairwise
from math import log

import torch
from torch import Tensor, nn
from torch.distributions import MultivariateNormal

from aleator.core.errors import InputError
from aleator.models.last_layer.variational import covariance_factor, weight_kl, with_intercept
from aleator.models.networks.network import bounded


class HVBLLHead(nn.Module):
    """The last layer of your own network: y = Wφ + ε, with W ~ MN(W̄, I, S) and ε ~ N(0, Σ(x)).

    Parameters
    ----------
    features, outputs
        The sizes of φ and y.
    noise_prior
        The expected noise variance, one number or one for each output. Standardise the targets,
        and take `aleator.estimate_noise(X, y).e_noise`.
    noise_inputs
        The size of x, from which a small network predicts Σ. By default it reads φ.
    noise_hidden
        The widths of that network's hidden layers.
    noise_prior_rows
        How many rows the noise prior is worth.
    prior_variance
        The prior variance of each entry of W.

    Examples
    --------
    >>> body, head = nn.Sequential(nn.Linear(3, 16), nn.SiLU()), HVBLLHead(16, outputs=2)
    >>> x, y = torch.randn(50, 3), torch.randn(50, 2)
    >>> head.loss(body(x), y, training_rows=50).backward()
    >>> head(body(x)).covariance_matrix.shape
    torch.Size([50, 2, 2])
    """

    noise_prior: Tensor

    def __init__(
        self,
        features: int,
        outputs: int = 1,
        *,
        noise_prior: float | Sequence[float] = 1.0,
        noise_inputs: int | None = None,
        noise_hidden: Sequence[int] = (32,),
        noise_prior_rows: float = 160.0,
        prior_variance: float = 1.0,
    ) -> None:
        super().__init__()
        prior = torch.as_tensor(noise_prior, dtype=torch.get_default_dtype()).flatten()
        if len(prior) not in (1, outputs) or not (prior > 0).all():
            raise InputError(f"noise_prior must be one positive variance, or {outputs} of them.")
        self.register_buffer("noise_prior", prior.expand(outputs).clone())
        self.noise_prior_rows, self.prior_variance = noise_prior_rows, prior_variance
        size = features + 1
        self.mean = nn.Parameter(0.3 * torch.randn(size, outputs) / size**0.5)
        self.lower = nn.Parameter(torch.zeros(size, size))
        start = 0.5 * log(prior.min().item() / (10 * size))
        self.log_diagonal = nn.Parameter(torch.full((1, size), start))
        widths = (noise_inputs or features, *noise_hidden)
        hidden = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
        last = nn.Linear(widths[-1], outputs * outputs)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.noise = nn.Sequential(*hidden, last, nn.Unflatten(-1, (outputs, outputs)))

    def forward(self, features: Tensor, x: Tensor | None = None) -> MultivariateNormal:
        """The predictive distribution N(W̄φ, φᵀSφ I + Σ(x)) of each row: Eq. 16."""
        mean, model_variance = self.moments(features)
        factor = self.noise_factor(features if x is None else x)
        epistemic = torch.diag_embed(model_variance[..., None].expand_as(mean))
        return MultivariateNormal(mean, factor @ factor.mT + epistemic)

    def moments(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The mean (rows, outputs), and the epistemic variance φᵀSφ (rows,) of every output."""
        phi = with_intercept(features)
        spread = phi @ covariance_factor(self.lower, self.log_diagonal)
        return phi @ self.mean, spread.square().sum(dim=-1)

    def noise_factor(self, x: Tensor) -> Tensor:
        """The Cholesky factor of the aleatoric covariance Σ(x): (rows, outputs, outputs)."""
        raw = self.noise(x)
        log_variance = bounded(raw.diagonal(dim1=-2, dim2=-1))
        return self.noise_prior.sqrt()[:, None] * covariance_factor(
            raw, log_variance[..., None, :] / 2
        )

    def loss(
        self, features: Tensor, y: Tensor, training_rows: int, x: Tensor | None = None
    ) -> Tensor:
        """Eq. 10 with the bound of Eq. 18, per row. Put weight decay on your own layers.

        `training_rows` counts the whole training set, not only this batch.
        """
        mean, model_variance = self.moments(features)
        if y.numel() != mean.numel():
            raise InputError(f"y must have the shape {tuple(mean.shape)}, not {tuple(y.shape)}.")
        factor = self.noise_factor(features if x is None else x)
        noise = MultivariateNormal(torch.zeros_like(mean), scale_tril=factor)
        trace = noise.precision_matrix.diagonal(dim1=-2, dim2=-1).sum(dim=-1)
        fit = noise.log_prob(y.reshape(mean.shape) - mean) - 0.5 * model_variance * trace
        prior = MultivariateNormal(
            torch.zeros_like(mean), scale_tril=self.noise_prior.sqrt().diag()
        )
        strength = min(1.0, self.noise_prior_rows / training_rows)
        per_row = strength * torch.distributions.kl_divergence(noise, prior) - fit
        posterior = covariance_factor(self.lower, self.log_diagonal)
        return per_row.mean() + weight_kl(self.mean, posterior, self.prior_variance) / training_rows

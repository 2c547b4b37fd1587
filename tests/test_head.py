import numpy as np
import pytest
import torch
from torch.distributions import MultivariateNormal

from aleator import HVBLLHead
from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.last_layer.variational import covariance_factor, weight_kl, with_intercept
from aleator.models.registry import resolve_settings


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def shaken(head):
    for parameter in head.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return head


def test_with_one_output_the_head_is_the_workflows_hvbll():
    head = shaken(HVBLLHead(3, noise_prior=0.4, noise_prior_rows=10, prior_variance=0.7))

    class SameFeaturesAndNoise(Hvbll):
        def features(self, parameters, x):
            return with_intercept(x)

        def log_variance(self, parameters, x):
            return 2 * head.noise_factor(x)[..., 0].log()

    given = {"features": 3, "noise_prior": 0.4, "noise_prior_rows": 10, "last_layer_variance": 0.7}
    model = SameFeaturesAndNoise(resolve_settings("hvbll", given))
    x, y = torch.randn(30, 3), torch.randn(30)
    batch = model.whole_batch(model.member(Task(Observations(x.numpy(), y.numpy()))))
    parameters = {f"last.{n}": getattr(head, n)[None] for n in ("mean", "lower", "log_diagonal")}

    torch.testing.assert_close(head.loss(x, y, 30), model.loss(parameters, batch)[0])
    output = model.forward(parameters, batch.x, None)
    torch.testing.assert_close(-head(x).log_prob(y[:, None]), output.nll(batch)[0])


@torch.no_grad()
def test_the_bound_for_several_outputs_equals_monte_carlo():
    head = shaken(HVBLLHead(3, 2, noise_prior=[0.5, 2.0], noise_prior_rows=0))
    head.log_diagonal += 1.5
    x, y = torch.randn(10, 3), torch.randn(10, 2)
    factor = covariance_factor(head.lower, head.log_diagonal)
    weights = head.mean + factor @ torch.randn(100_000, 4, 2)
    noise = MultivariateNormal(with_intercept(x) @ weights, scale_tril=head.noise_factor(x))
    expected = -noise.log_prob(y).mean() + weight_kl(head.mean, factor, 1.0) / 10
    assert head.loss(x, y, 10).item() == pytest.approx(expected.item(), rel=0.01)
    spread = noise.sample()[:, 0].T.cov()
    torch.testing.assert_close(head(x).covariance_matrix[0], spread, rtol=0.03, atol=0.03)


def test_the_head_learns_correlated_noise_that_depends_on_the_input():
    x = torch.rand(2000, 1)
    shared, own = torch.randn(2, 2000, 1)
    y = torch.cat([x, -x], 1) + (0.1 + 0.5 * x) * torch.cat([shared, 0.8 * shared + 0.6 * own], 1)
    head = HVBLLHead(1, 2, noise_prior=0.15, noise_prior_rows=20)
    optimiser = torch.optim.Adam(head.parameters(), lr=0.02)
    for _ in range(300):
        optimiser.zero_grad()
        head.loss(x, y, 2000).backward()
        optimiser.step()
    p = head(torch.tensor([[0.2], [0.9]]))
    np.testing.assert_allclose(p.stddev.detach(), [[0.2, 0.2], [0.55, 0.55]], rtol=0.12)
    np.testing.assert_allclose(
        (p.covariance_matrix[:, 0, 1] / p.stddev.prod(1)).detach(), 0.8, atol=0.06
    )

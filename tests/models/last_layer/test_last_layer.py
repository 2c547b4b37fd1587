import numpy as np
import pytest
import torch
from torch.distributions import MultivariateNormal, Normal, kl_divergence

from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.last_layer.variational import (
    covariance_factor,
    noise_kl,
    weight_kl,
    with_intercept,
)
from aleator.models.last_layer.vbll import Vbll
from aleator.models.registry import build, resolve_settings
from aleator.training.batches import Feed

CPU = torch.device("cpu")


def linear_task(rows=60):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3)) @ np.array([[1, 0.8, 0], [0, 0.6, 0], [0, 0, 0.3]])
    y = x @ [0.5, -1, 0.3] + 0.2 + 0.5 * rng.normal(size=rows)
    return Task(Observations(x, y), None, seed=0)


def test_noise_kl_equals_torch_distributions():
    log_variance, prior = torch.linspace(-5, 3, 12).view(2, 6), torch.tensor([[0.3], [2.0]])
    expected = kl_divergence(Normal(0, (log_variance / 2).exp()), Normal(0, prior.sqrt()))
    torch.testing.assert_close(noise_kl(log_variance, prior), expected)


@pytest.mark.parametrize("outputs", [1, 3])
def test_weight_kl_equals_torch_distributions(outputs):
    torch.manual_seed(0)
    mean, factor = (
        torch.randn(2, 5, outputs),
        covariance_factor(torch.randn(2, 5, 5), torch.randn(2, 1, 5)),
    )
    posterior = MultivariateNormal(mean.mT, scale_tril=factor[:, None])
    prior = MultivariateNormal(torch.zeros(5), 0.7 * torch.eye(5))
    torch.testing.assert_close(weight_kl(mean, factor, 0.7), kl_divergence(posterior, prior).sum(1))


def test_the_loss_equals_a_monte_carlo_estimate_of_the_bound():
    torch.manual_seed(0)
    task = linear_task()
    model = build("hvbll", {"features": 4, "noise_prior_rows": 30, "last_layer_variance": 0.5})
    member = model.member(task)
    parameters = model.tensors({name: array[None] for name, array in member.start.items()})
    for name in ("last.lower", "noise.out.weight"):
        parameters[name] = 0.03 * torch.randn_like(parameters[name])
    parameters["last.log_diagonal"] += 2
    batch = Feed([member], CPU).training

    factor = covariance_factor(parameters["last.lower"], parameters["last.log_diagonal"])[0]
    posterior = MultivariateNormal(parameters["last.mean"][0, :, 0], scale_tril=factor)
    weights = posterior.sample((200_000,))
    sigma = (model.log_variance(parameters, batch.x)[0, :, 0] / 2).exp()
    likelihood = Normal(weights @ model.features(parameters, batch.x)[0].T, sigma)
    weight_term = posterior.log_prob(weights) - Normal(0, 0.5**0.5).log_prob(weights).sum(1)
    noise = Normal(0, sigma).sample((20_000,))
    noise_term = Normal(0, sigma).log_prob(noise) - Normal(0, member.noise_prior**0.5).log_prob(
        noise
    )
    expected = (
        -likelihood.log_prob(batch.y).mean() + (weight_term.mean() + 30 * noise_term.mean()) / 60
    )

    assert sigma.std() > 0.05 * sigma.mean()
    assert model.loss(parameters, batch).item() == pytest.approx(expected.item(), rel=5e-3)


class FixedFeatures(Vbll):
    def features(self, parameters, x):
        return with_intercept(x)

    def log_variance(self, parameters, x):
        return torch.full((1, 1, 1), np.log(0.25))


@pytest.mark.parametrize("by", ["gradient steps", "the closing step"])
def test_with_fixed_features_the_last_layer_is_bayesian_linear_regression(by):
    task = linear_task()
    epochs = 1500 if by == "gradient steps" else 1
    given = {
        "features": 3,
        "max_linear_inputs": 0,
        "hidden": [1],
        "epochs": epochs,
        "last_layer_variance": 2.0,
    }
    model = FixedFeatures(resolve_settings("vbll", given))
    if by == "gradient steps":
        arrays = model.train([model.member(task)])[0].arrays
    else:
        arrays = {name: array[0] for name, array in model.fit([task])[0].state.items()}

    design = np.column_stack([task.x, np.ones(60)])
    covariance = np.linalg.inv(design.T @ design / 0.25 + np.eye(4) / 2)
    factor = covariance_factor(
        *(torch.tensor(arrays[f"last.{n}"]) for n in ("lower", "log_diagonal"))
    )
    np.testing.assert_allclose(
        arrays["last.mean"][:, 0], covariance @ design.T @ task.y / 0.25, atol=1e-4
    )
    np.testing.assert_allclose(factor @ factor.T, covariance, atol=1e-5)


def test_a_given_noise_prior_is_in_the_units_of_the_target():
    task = linear_task()
    scaled = Task(Observations(task.x, task.y), None, 0, target_scale=10.0)
    assert build("vbll", {"noise_prior": 4.0}).noise_prior(scaled) == pytest.approx(0.04)

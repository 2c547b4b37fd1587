"""What makes each baseline of the HVBLL paper that method."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.distributions import MultivariateNormal, Normal, kl_divergence

from aleator import Regressor
from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.last_layer import ldbll
from aleator.models.networks import dvi, swag
from aleator.models.networks.pnn import beta_nll
from aleator.models.registry import build
from aleator.training.draws import Randomness
from aleator.training.stack import Stack

CPU = torch.device("cpu")
rng = np.random.default_rng(0)
X = rng.normal(size=(40, 3))
Y = np.sin(X[:, 0]) + 0.3 * rng.normal(size=40)
TASK = Task(Observations(X, Y), None, seed=0)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def started(name, **settings):
    model = build(name, settings)
    member = model.member(TASK)
    parameters = model.tensors({key: array[None] for key, array in member.start.items()})
    return model, {k: t.requires_grad_() for k, t in parameters.items()}, model.whole_batch(member)


def randomness(count, rows=1):
    return Randomness([torch.Generator().manual_seed(i) for i in range(count)], [rows] * count, CPU)


def test_relu_moments_equal_those_of_samples():
    mean, variance = torch.tensor([-3.0, -0.5, 0, 1, 50]), torch.tensor([1.0, 2, 0.1, 1, 0.01])
    samples = (mean + variance.sqrt() * torch.randn(1_000_000, 5)).relu().double()
    ours = dvi.relu_moments(mean, variance)
    np.testing.assert_allclose(ours, [samples.mean(0), samples.var(0)], rtol=0.01, atol=1e-4)


def test_the_gradient_of_relu_moments_equals_finite_differences():
    mean = torch.tensor([-50.0, -3, -0.5, 0, 1, 4, 50], dtype=torch.float64, requires_grad=True)
    variance = torch.tensor([1.0, 1, 2, 0.1, 1, 3, 0.01], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(dvi.relu_moments, (mean, variance))


@pytest.mark.parametrize(("hidden", "tolerance"), [([8], 0.03), ([64, 64], 0.25)])
@torch.no_grad()
def test_dvi_moments_equal_those_of_sampled_networks(hidden, tolerance):
    """Exact for one hidden layer. Deeper ones lose the covariance between units."""
    model, parameters, batch = started("dvi", hidden=hidden)
    parameters["head.weight"] = (0.5 + torch.randn_like(parameters["head.weight"])) / hidden[
        -1
    ] ** 0.5
    for name in parameters:
        if name.endswith("_log_variance"):
            parameters[name] += 3
    x = batch.x[:, :4]
    values = x.expand(20_000, -1, -1)
    for layer in [*(f"body.{i}" for i in range(len(hidden))), "head"]:
        weight, bias = (
            Normal(parameters[name][0], (parameters[f"{name}_log_variance"][0] / 2).exp()).sample(
                (20_000,)
            )
            for name in (f"{layer}.weight", f"{layer}.bias")
        )
        values = values @ weight + bias
        values = values if layer == "head" else values.relu()
    ours, (m, log_variance) = model.moments(parameters, x), values.unbind(-1)
    np.testing.assert_allclose(ours.mean[0], m.mean(0), atol=tolerance * m.std(0).min())
    np.testing.assert_allclose(ours.mean_variance[0], m.var(0), rtol=tolerance)
    np.testing.assert_allclose(ours.log_variance_variance[0], log_variance.var(0), rtol=tolerance)
    covariance = ((m - m.mean(0)) * (log_variance - log_variance.mean(0))).mean(0)
    np.testing.assert_allclose(ours.covariance[0], covariance, atol=tolerance * m.var(0).max())


def test_dvi_expected_log_likelihood_equals_monte_carlo():
    joint = MultivariateNormal(torch.tensor([0.5, -1]), torch.tensor([[0.3, 0.2], [0.2, 0.4]]))
    m, log_variance = joint.sample((1_000_000,)).T
    expected = Normal(m, (log_variance / 2).exp()).log_prob(torch.tensor(1.5)).mean().item()
    moments = dvi.Moments(*torch.tensor([0.5, -1, 0.3, 0.4, 0.2]))
    assert dvi.expected_log_likelihood(torch.tensor(1.5), moments).item() == pytest.approx(
        expected, rel=0.01
    )


def test_swag_draws_have_the_covariance_of_its_iterates():
    model = build("swag", {"hidden": [2], "epochs": 50, "iterates": 12, "rank": 12})
    member = model.member(TASK)
    (pretrained,) = super(swag.Swag, model).train([member])
    stack = Stack([replace(member, start=pretrained.arrays)], CPU)
    iterates = torch.cat(list(model.iterates(stack, 2))).numpy()

    state = model.tensors(model.fit([TASK])[0].state)
    many = {name: tensor.expand(20_000, *tensor.shape[1:]) for name, tensor in state.items()}
    drawn = swag.draw_weights(many, randomness(20_000))
    draws = torch.cat([drawn[name].flatten(1) for name in pretrained.arrays], 1)
    moving = iterates.std(axis=0) > 1e-6  # all but the floor on the variance
    draws, iterates = draws[:, moving], iterates[:, moving]
    expected = (np.diag(iterates.var(axis=0)) + np.cov(iterates.T)) / 2
    scale = iterates.std(axis=0)
    np.testing.assert_allclose(
        (draws.numpy().mean(axis=0) - iterates.mean(axis=0)) / scale, 0, atol=0.04
    )
    np.testing.assert_allclose((np.cov(draws.T) - expected) / np.outer(scale, scale), 0, atol=0.05)


def test_the_latent_derivative_equals_finite_differences():
    model, parameters, batch = started("ldbll")
    parameters, x = {name: t.double() for name, t in parameters.items()}, batch.x.double()
    direction = torch.randn_like(x)
    ahead, behind = (model.features(parameters, x + step * direction) for step in (1e-6, -1e-6))
    ours = model.feature_derivatives(parameters, x, direction)
    torch.testing.assert_close(ours, (ahead - behind) / 2e-6, atol=1e-7, rtol=1e-6)


def test_without_its_derivative_term_ldbll_has_the_exact_marginal_likelihood():
    model, parameters, batch = started("ldbll", derivative_weight=0, last_layer_variance=2.0)
    phi = model.features(parameters, batch.x)[0]
    covariance = 2 * phi @ phi.T + parameters["log_variance"][0].exp() * torch.eye(40)
    expected = -MultivariateNormal(torch.zeros(40), covariance).log_prob(batch.y[0]) / 40
    assert model.loss(parameters, batch).item() == pytest.approx(expected.item(), rel=1e-4)


def test_the_derivative_prior_is_a_forward_kl_and_raises_doubt_beyond_the_data():
    prior, mean, variance = torch.tensor([0.5, 0.3, 2.0])
    expected = kl_divergence(Normal(0, prior.sqrt()), Normal(mean, variance.sqrt()))
    torch.testing.assert_close(ldbll.derivative_kl(prior, mean, variance), expected)
    plain, latent = (
        Regressor("ldbll", settings={"derivative_weight": weight})
        .fit(X, Y)
        .predict_distribution(3 * X)
        for weight in (0, 0.1)
    )
    assert latent.epistemic_variance.mean() > 2 * plain.epistemic_variance.mean()


@pytest.mark.parametrize("beta", [0, 0.5, 1])
def test_beta_nll_weights_each_rows_gradient_by_a_power_of_its_variance(beta):
    y, mean = torch.randn(5), torch.randn(5, requires_grad=True)
    variance = torch.logspace(-2, 1, 5, requires_grad=True)
    ours = torch.autograd.grad(beta_nll(y, mean, variance, beta).sum(), [mean, variance])
    plain = torch.autograd.grad(-Normal(mean, variance.sqrt()).log_prob(y).sum(), [mean, variance])
    for weighted, unweighted in zip(ours, plain, strict=True):
        torch.testing.assert_close(weighted, variance.detach() ** beta * unweighted)


def test_an_mdn_finds_two_modes():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(400, 1))
    y = np.where(rng.random(400) < 0.3, -1, 1 + x[:, 0]) + 0.1 * rng.normal(size=400)
    p = (
        Regressor("mdn", settings={"components": 2, "patience": None})
        .fit(x, y)
        .predict_distribution([[0.5]])
    )
    below, lower_mode, gap, upper_mode = np.diff(
        [0, *(p.cdf(t)[0] for t in (-1.4, -0.6, 1.1, 1.9))]
    )
    assert (lower_mode, upper_mode) == pytest.approx((0.3, 0.7), abs=0.06)
    assert below + gap < 0.02


@torch.no_grad()
def test_dropout_has_the_mean_and_variance_of_bernoulli_masks():
    model, parameters, batch = started("mc_dropout", hidden=[16], dropout=0.3)
    x = batch.x[:, :1]
    draws = model.forward(parameters, x.expand(1, 100_000, 3), randomness(1, 100_000)).mean
    terms = model.body(parameters, x)[0, 0] * parameters["head.weight"][0, :, 0]
    assert draws.mean().item() == pytest.approx(
        model.forward(parameters, x, None).mean.item(), abs=1e-3
    )
    assert draws.var().item() == pytest.approx(0.3 / 0.7 * terms.square().sum().item(), rel=0.03)


def test_an_ensembles_members_disagree_more_away_from_the_data():
    model = Regressor("deep_ensemble", settings={"weight_precision": 1, "epochs": 100}).fit(X, Y)
    near, far = model.predict_distribution(X), model.predict_distribution(5 * X)
    assert near.loc.shape == (40, 5, 1)
    assert far.epistemic_variance.mean() > 5 * near.epistemic_variance.mean()


def test_extra_trees_are_those_of_scikit_learn():
    from sklearn.ensemble import ExtraTreesRegressor

    from aleator.core.observations import Observations
    from aleator.models.classical.forest import export_trees, extra_trees

    x, y = np.split(np.random.default_rng(0).normal(size=(50, 4)), [3], axis=1)
    ours = export_trees(extra_trees(Observations(x, y[:, 0]), 6, 3, min_samples_leaf=2))
    theirs = export_trees(
        ExtraTreesRegressor(6, min_samples_leaf=2, random_state=3).fit(x, y[:, 0])
    )
    np.testing.assert_equal(ours, theirs)

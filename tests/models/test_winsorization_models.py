"""What makes each network of the Winsorization paper that method."""

import gpytorch
import numpy as np
import pytest
import torch
from scipy import stats
from test_baselines import TASK, randomness, started
from torch.distributions import Normal, kl_divergence

from aleator import Regressor
from aleator.core.observations import Observations
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.models.gp import vgp
from aleator.models.last_layer.variational import covariance_factor
from aleator.models.networks import concrete_dropout, flipout, mdn_losses
from aleator.models.registry import build
from aleator.study.config.schema import Architecture
from aleator.study.jobs.architecture import search
from project import small_study


def curve(rows, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 1))
    return x, np.sin(2 * x[:, 0]) + noise * rng.normal(size=rows)


def test_flipout_has_a_far_lower_gradient_variance_than_a_shared_perturbation():
    torch.manual_seed(0)
    x, std = (1 + torch.randn(1, 256, 5)).expand(2000, -1, -1), torch.ones(2000, 5, 3)

    def gradients(rows):
        mean = torch.zeros(2000, 5, 3, requires_grad=True)
        outputs = x @ mean + flipout.perturbation(x, std, randomness(2000, rows))
        return torch.autograd.grad((outputs - 1).square().mean(dim=(1, 2)).sum(), mean)[0]

    flipped, shared = gradients(256), gradients(1)
    torch.testing.assert_close(flipped.mean(dim=0), shared.mean(dim=0), atol=0.2, rtol=0)
    assert flipped.var(dim=0).mean() < shared.var(dim=0).mean() / 20


def test_flipout_perturbs_each_row_as_the_posterior_would():
    x, std = torch.tensor([1.0, -2.0]).expand(20_000, 2, 2), torch.tensor([[0.3], [0.2]])
    outputs = flipout.perturbation(x, std.expand(20_000, 2, 1), randomness(20_000, 2))[..., 0]
    np.testing.assert_allclose(outputs.T.cov(), 0.25 * np.eye(2), atol=0.01)


def test_flipouts_loss_has_the_gradient_of_the_gaussian_kl():
    model, parameters, batch = started("flipout", hidden=[4], entropy_weight=1)
    log_std = parameters["head.log_std"]
    log_std.data += 3
    kl = kl_divergence(
        Normal(0, log_std.exp()), Normal(0, model.member(TASK).precision["head.weight"] ** -0.5)
    )
    batch.weight.zero_()
    ours, expected = (
        torch.autograd.grad(t.sum(), log_std)[0] for t in (model.loss(parameters, batch), kl / 40)
    )
    torch.testing.assert_close(ours, expected)


@pytest.mark.parametrize(
    ("layers", "first", "count"),
    [("all", 0, 15), ("early", 0, 5), ("middle", 5, 5), ("final", 10, 5)],
)
def test_flipout_is_on_the_layers_asked_for(layers, first, count):
    model, parameters, _ = started("flipout", hidden=[2] * 14, layers=layers)
    random = [name.removesuffix(".log_std") for name in parameters if name.endswith(".log_std")]
    assert random == model.layers()[first : first + count]


def test_the_concrete_mask_drops_at_its_rate_and_keeps_the_mean():
    mask = concrete_dropout.relaxed_keep_mask(torch.tensor(0.3).logit(), torch.linspace(0, 1, 9999))
    assert (mask < 0.5 / 0.7).float().mean().item() == pytest.approx(0.3, abs=0.002)
    assert mask.mean().item() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("drop_inputs", [False, True])
def test_concrete_dropout_drops_the_tables_inputs_only_if_asked(drop_inputs):
    model, parameters, batch = started("concrete_dropout", drop_inputs=drop_inputs, start_rate=0.5)
    x = batch.x.requires_grad_()
    model.loss(parameters, batch).sum().backward()
    unused = (x.grad.abs() < 0.01 * x.grad.abs().mean()).float().mean()
    assert (unused > 0.25) == drop_inputs


def test_the_dropout_rate_moves_from_its_start_and_falls_as_rows_are_added():
    def rate(rows):
        settings = {"start_rate": 0.2, "weight_precision": 1, "batch_size": None}
        model = Regressor("concrete_dropout", settings=settings).fit(*curve(rows))
        return torch.tensor(model.fitted_.first.state["rate_logits"]).sigmoid().mean()

    few, many = rate(30), rate(1000)
    assert few > 0.25
    assert many < few / 2


@torch.no_grad()
def test_the_vgp_has_gpytorchs_bound_and_predictions():
    torch.manual_seed(0)
    model, parameters, batch = started("vgp", inducing_points=6, latent=2)
    parameters["u.lower"] += 0.3 * torch.randn(1, 6, 6)
    parameters["u.mean"] += torch.randn(1, 6, 1)

    class Reference(gpytorch.models.ApproximateGP):
        def forward(self, x):
            return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x)), kernel(x))

    kernel, likelihood = gpytorch.kernels.RBFKernel(), gpytorch.likelihoods.GaussianLikelihood()
    kernel.lengthscale, likelihood.noise = 1.0, parameters["log_variance"].exp().item()
    q = gpytorch.variational.CholeskyVariationalDistribution(6)
    q.variational_mean.data = parameters["u.mean"][0, :, 0]
    q.chol_variational_covar.data = covariance_factor(
        parameters["u.lower"], parameters["u.log_diagonal"]
    )[0]
    gp = Reference(None)
    gp.variational_strategy = gpytorch.variational.VariationalStrategy(
        gp, parameters["inducing"][0], q, jitter_val=vgp.JITTER
    )
    gp.variational_strategy.variational_params_initialized.fill_(1)

    theirs, ours = (
        gp(model.latent(parameters, batch.x)[0]),
        model.forward(parameters, batch.x, None),
    )
    torch.testing.assert_close(ours.mean.flatten(), theirs.mean, atol=1e-4, rtol=0)
    torch.testing.assert_close(ours.model_variance.flatten(), theirs.variance, atol=2e-3, rtol=0)
    bound = gpytorch.mlls.VariationalELBO(likelihood, gp, num_data=40)(theirs, batch.y[0])
    assert model.loss(parameters, batch).item() == pytest.approx(-bound.item(), rel=2e-3)


@torch.no_grad()
def test_the_mdn_losses_equal_their_formulas():
    model, parameters, batch = started("mdn")
    parameters["head.weight"] *= 20
    output, y = model.forward(parameters, batch.x, None), batch.y[0].numpy()
    weight, loc, variance = (
        t[0].numpy() for t in (output.log_weight.exp(), output.mean, output.noise_variance)
    )
    density = (weight * stats.norm.pdf(y[:, None], loc, variance**0.5)).sum(axis=1)
    mean = (weight * loc).sum(axis=1)
    total = (weight * (variance + loc**2)).sum(axis=1) - mean**2
    share = (y - y.min() + 1e-6) / (y - y.min() + 1e-6).sum()
    nll, log_cosh = -np.log(density).mean(), np.log(np.cosh(y - mean)).mean()
    expected = {
        "nll": nll,
        "mse": ((y - mean) ** 2).mean(),
        "log_cosh": log_cosh,
        "nll_log_cosh": nll + log_cosh,
        "heteroscedastic": ((y - mean) ** 2 / total + np.log(total)).mean(),
        "nll_kl": nll + (share * np.log(share / density)).sum(),
        "median_ae": np.sort(np.abs(y - mean))[19],
    }
    ours = {name: loss(output, batch).item() for name, loss in mdn_losses.LOSSES.items()}
    assert ours == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("loss", mdn_losses.LOSSES)
def test_every_mdn_loss_learns_and_gives_error_bars(loss):
    settings = {
        "loss": loss,
        "weight_precision": 0.1,
        "input_precision": 0.1,
        "batch_size": 32,
        "epochs": 80,
    }
    x, y = curve(500, seed=1)
    p = Regressor("mdn", settings=settings).fit(*curve(300)).predict_distribution(x)
    assert np.mean((y - p.mean) ** 2) < 0.3 * y.var()
    assert 0.8 < np.mean(np.abs(p.cdf(y) - 0.5) < 0.45) < 0.98


def test_the_plain_networks_variance_is_that_of_its_held_out_errors():
    (x, y), (x_held, y_held) = curve(100), curve(50, seed=1)
    (fitted,) = fit_models(
        build("network", {"epochs": 5}),
        [TrainingSet(Observations(x, y), 0, Observations(x_held, y_held))],
    )
    p = fitted.predict(x_held)
    np.testing.assert_allclose(p.std**2, np.mean((y_held - p.mean) ** 2), rtol=1e-4)
    assert fitted.fit.parameters > 1e6


@pytest.mark.filterwarnings("ignore:.*experimental")
def test_the_architecture_search_prefers_wider_layers_and_never_reads_test_rows():
    rows = {
        use: Observations(*curve(200, seed, 0.05))
        for seed, use in enumerate(["training", "validation"])
    }
    settings = {"epochs": 60, "learning_rate": 0.02}
    space = Architecture(study="any", layers=(1, 2), widths=(1, 64), trials=8, settings=settings)
    found = search(rows | {"untouched": None}, space)
    losses = [trial["validation_nll"] for trial in found["trials"]]
    assert len(losses) == 8
    assert found["validation_nll"] == min(losses) < max(losses) - 0.5
    assert min(found["hidden"]) > 2


@pytest.mark.slow
def test_the_architecture_rule_writes_its_result(project):
    space = {
        "study": "small",
        "layers": [1, 2],
        "widths": [2, 8],
        "trials": 2,
        "settings": {"epochs": 2},
    }
    project.configure(small_study(validation_fraction=0.2), architecture=space)
    assert project.run("architecture").trained == set()
    (result,) = project.results.glob("architecture/*.yaml")
    assert result.read_text().startswith("hidden: [")


def test_the_vgp_reaches_the_targets_range_in_few_small_steps():
    x = np.random.default_rng(0).normal(size=(200, 2))
    settings = {"hidden": [64, 64], "learning_rate": 0.001, "epochs": 150, "batch_size": 128}
    predicted = Regressor("vgp", settings=settings).fit(x, x[:, 0]).predict(x)
    assert np.mean((predicted - x[:, 0]) ** 2) < 0.05

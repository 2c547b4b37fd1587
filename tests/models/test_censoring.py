import numpy as np
import pandas as pd
import pytest
import torch
from scipy import integrate, stats

from aleator import Predictive, Regressor, load
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.evaluation.scores import covered, log_scores, score
from aleator.models.gp import gaussian_process, multiscale
from aleator.models.gp.gp_matern import GpMatern
from aleator.models.gp.propagation import propagate
from aleator.models.likelihoods import expected_log_tail
from aleator.models.settings import GaussianProcessSettings
from aleator.transforms.life_regression import SHAPES, completed, fit_life, life_predictor
from simulations import benchmark

SIMULATION = benchmark("censoring")


def lives(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    y = x[:, 0] + 0.4 * rng.normal(size=rows)
    return Observations(x, np.clip(y, -1.2, 0.4), censored=(y > 0.4).astype(int) - (y < -1.2))


@pytest.mark.parametrize("seed", [0, 1])
def test_auto_finds_median_lives_behind_run_outs(seed):
    result = SIMULATION.simulate(SIMULATION.PROCESSES["weibull"], "auto", seed)
    assert result["censored"] > 0.29
    assert result["error of the median"] < 0.15
    assert result["coverage"] > 0.8


def test_run_outs_are_no_bound_and_a_saved_model_says_where_measurements_end(tmp_path):
    rows = lives()
    y, sides = np.exp(2 * rows.y), np.maximum(rows.censored, 0)
    Regressor(settings={"effort": "quick"}).fit(rows.x, y, censored=sides).save(tmp_path / "m")
    model = load(tmp_path / "m")
    p = model.predict_distribution([[1.5, 0]])
    assert p.median[0] > 2 * y.max()
    assert p.mass(y.max()) == 0
    assert f"Nothing was measured above {y[sides == 0].max():,.7g}" in model.explain()


def test_detection_limits_are_the_mirror_image_of_run_outs():
    rows = lives()
    up, down = (
        Regressor("gp_matern").fit(rows.x, sign * rows.y, censored=sign * rows.censored)
        for sign in (1, -1)
    )
    np.testing.assert_allclose(up.predict(rows.x), -down.predict(rows.x), atol=1e-4)


def test_identical_run_outs_each_count():
    rows = Observations(np.zeros((4, 1)), np.ones(4), censored=np.array([0, 0, 1, 1]))
    assert rows.distinct().tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("censored", "options", "message"),
    [
        ([2] * 60, {}, "must be 0"),
        ([1] * 60, {}, "must be measured"),
        ([0, 1], {}, "each of 60 rows"),
        ([0, 1] * 30, {"calibration_fraction": 0.2}, "Conformal"),
        ([0, 1] * 30, {"model": "extra_trees"}, 'extra_trees does not take "censored"'),
    ],
)
def test_what_cannot_be_fitted_is_refused(censored, options, message):
    with pytest.raises(InputError, match=message):
        Regressor(**options).fit(lives().x, np.arange(60), censored=censored)


def test_the_noise_shapes_are_the_distributions_that_they_stand_for():
    z = np.linspace(-5, 5, 101)
    for (weight, mean, width), peer in zip(
        SHAPES, (stats.norm, stats.gumbel_l, stats.gumbel_r, stats.logistic), strict=True
    ):
        own = stats.norm.cdf(z[:, None], mean, width) @ weight
        np.testing.assert_allclose(own, peer.cdf(peer.mean() + peer.std() * z), atol=0.003)


def test_life_regression_and_its_completions_recover_the_hidden_line():
    rows = lives(600)
    p = life_predictor(fit_life(rows, 0))(np.array([[-1.5, 0], [1.0, 0]]))
    np.testing.assert_allclose([*p.mean, *p.std], [-1.5, 1, 0.4, 0.4], atol=0.12)
    assert np.std(completed(rows, 0).y - rows.x[:, 0]) == pytest.approx(0.4, rel=0.1)


@pytest.mark.parametrize("weight", [1.0, 3.0])
def test_propagation_matches_importance_sampling(weight):
    x, y, sides = (
        np.linspace(0, 1, 5),
        np.array([-0.3, 0, 0.5, 0.5, 0.2]),
        np.array([-1, 0, 1, 1, 0]),
    )
    kernel, noise = np.exp(-2 * (x[:, None] - x) ** 2) + 1e-6 * np.eye(5), 0.3
    counts = np.where(sides == 0, 1, weight)
    sites = propagate(kernel, noise, Observations(x[:, None], y, None, counts, sides))
    f = np.random.default_rng(0).multivariate_normal(np.zeros(5), kernel, 400_000)
    z = (f - y) / np.sqrt(noise)
    terms = np.where(sides == 0, stats.norm.pdf(z) / np.sqrt(noise), stats.norm.cdf(sides * z))
    likelihood = (terms**counts).prod(axis=1)
    whole = kernel + np.diag(noise / sites.weights)
    mean = kernel @ np.linalg.solve(whole, sites.y)
    np.testing.assert_allclose(mean, likelihood @ f / likelihood.sum(), atol=0.015)
    evidence = stats.multivariate_normal(cov=whole).logpdf(sites.y) + sites.surplus
    assert evidence == pytest.approx(np.log(likelihood.mean()), abs=0.04)


def test_both_gaussian_processes_climb_the_gradient_of_the_censored_evidence():
    rows, logs = lives(25), np.log([1.0, 0.2, 1.5, 2.5])
    kernel = GpMatern(GaussianProcessSettings())._unit_kernel()

    def nll(at):
        data = torch.tensor(rows.x), torch.tensor(rows.y), None, rows.censored
        return gaussian_process.marginal_nll(kernel, at, *data)

    slopes = [(nll(logs + step)[0] - nll(logs - step)[0]) / 0.02 for step in 0.01 * np.eye(4)]
    np.testing.assert_allclose(nll(logs)[1], slopes, atol=1e-3)

    theta = {"reach": np.zeros((1, 2)), "rank": np.zeros((1, 2)), "variance": np.zeros(1)}
    theta |= {"linear": np.array(-30.0), "noise": np.array(-1.5), "slopes": np.zeros(4)}
    distance = np.linalg.norm(rows.x[:, None] - rows.x, axis=2)

    def evidence(log_noise):
        matrix, noise = (1 + distance) * np.exp(-distance), np.exp(log_noise)
        sites = propagate(matrix, noise, rows)
        whole = matrix + np.diag(noise / sites.weights)
        return (
            stats.multivariate_normal(cov=whole, allow_singular=True).logpdf(sites.y)
            + sites.surplus
        )

    slope = multiscale.marginal_nll(theta, rows, rows.x)[1]["noise"]
    assert slope == pytest.approx((evidence(-1.51) - evidence(-1.49)) / 0.02, abs=0.02)


def test_the_expected_log_tail_matches_quadrature():
    def integrand(f):
        return stats.norm.pdf(f, 0, 0.4) * stats.norm.logsf(0.3, f, 0.8)

    own = expected_log_tail(*torch.tensor([0.3, 0.16, np.log(0.64)]))
    assert float(own) == pytest.approx(integrate.quad(integrand, -4, 4)[0], abs=1e-3)


def test_censored_rows_are_scored_by_their_tail_and_keep_coverage_at_its_level():
    y = np.random.default_rng(0).normal(size=20_000)
    p, seen = Predictive.gaussian(np.zeros(len(y)), 1), np.clip(y, -1, 0.2)
    sides = np.sign(y - seen)
    cases = [stats.norm.logsf(seen), stats.norm.logcdf(seen)]
    expected = np.select([sides > 0, sides < 0], cases, stats.norm.logpdf(seen))
    np.testing.assert_allclose(-log_scores(p, seen, censored=sides), expected)
    shares = covered(p, seen, np.array([0.5, 0.9]), sides).mean(axis=0)
    np.testing.assert_allclose(shares, [0.5, 0.9], atol=0.01)
    assert pd.isna([score(p[:9], seen[:9], censored=sides[:9])[s] for s in ("crps", "r2")]).all()


@pytest.mark.parametrize(("side", "bounds"), [(-1, (1, None)), (1, (None, 9))])
def test_a_bound_that_censored_rows_lie_beyond_is_refused(side, bounds):
    x = np.linspace(0, 10, 40)
    censored = side * (x < 1 if side < 0 else x > 9)
    with pytest.raises(InputError, match="no bound of the target"):
        Regressor("gp_matern", bounds=bounds).fit(x[:, None], x.clip(1, 9), censored=censored)

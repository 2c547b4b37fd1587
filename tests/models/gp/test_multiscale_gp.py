import numpy as np
import pytest
from scipy.stats import multivariate_normal

from aleator import Regressor
from aleator.core.observations import Observations
from aleator.models.gp.multiscale import embed, marginal_nll, noise, ranks


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(210, 3)), rng.normal(size=210)
    shapes = {
        "reach": (3, 3),
        "rank": (3, 3),
        "variance": 3,
        "linear": (),
        "noise": (),
        "slopes": 6,
    }
    theta = {name: rng.normal(0, 0.4, shape) for name, shape in shapes.items()}
    return theta, x, y, ranks(x, np.quantile(x, np.linspace(0, 1, 9), axis=0))


def test_the_marginal_likelihood_is_a_multivariate_normal(problem):
    theta, x, y, rank = problem
    matrix = np.exp(theta["linear"]) / 3 * x @ x.T + np.diag(noise(theta, rank))
    for points, variance in zip(embed(theta, x, rank), np.exp(theta["variance"]), strict=True):
        r = np.linalg.norm(points[:, None] - points, axis=2)
        matrix += variance * (1 + r) * np.exp(-r)
    expected = -multivariate_normal(cov=matrix).logpdf(y) - len(y) / 2 * np.log(2 * np.pi)
    assert marginal_nll(theta, Observations(x, y), rank)[0] == pytest.approx(expected)


def test_the_gradient_matches_finite_differences(problem):
    theta, x, y, rank = problem
    rows = Observations(x, y, weights=np.linspace(0.5, 1.5, len(y)))
    gradient = marginal_nll(theta, rows, rank)[1]
    for name, value in theta.items():
        step = 1e-5 * np.random.default_rng(1).normal(size=value.shape)
        up, down = (marginal_nll(theta | {name: value + s}, rows, rank)[0] for s in (step, -step))
        assert (up - down) / 2 == pytest.approx(np.sum(gradient[name] * step), rel=1e-4), name


def test_its_noise_follows_the_input():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (400, 1))
    y = np.sin(3 * x[:, 0]) + 0.1 * np.exp(x[:, 0]) * rng.normal(size=400)
    at = np.array([[-0.7], [0.7]])
    predicted = Regressor("gp_multiscale").fit(x, y).predict_distribution(at)
    assert predicted.std == pytest.approx(0.1 * np.exp(at[:, 0]), rel=0.2)
    assert predicted.mean == pytest.approx(np.sin(3 * at[:, 0]), abs=0.06)

"""The reference models against scikit-learn's own predictions."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import BayesianRidge
from sklearn.svm import SVR

from aleator import Regressor
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.models.classical.forest import export_trees, fit_variance, out_of_bag, tree_predictions
from aleator.models.interface import Task
from aleator.models.registry import build

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(80, 2)), rng.normal(size=(30, 2))
Y = np.sin(2 * X[:, 0]) + 0.3 * X[:, 1] + 0.1 * rng.normal(size=80)
X -= X.mean(axis=0)
TASK = Task(Observations(X, Y), None, seed=0)


def fitted(name):
    model = build(name, {})
    state = model.fit([TASK])[0].state
    return state, model.predictor(state)(NEW)


def test_bayesian_ridge_equals_scikit_learns():
    _, p = fitted("bayesian_ridge")
    np.testing.assert_allclose(
        [p.mean, p.std], BayesianRidge().fit(X, Y).predict(NEW, return_std=True)
    )


@pytest.mark.parametrize(
    ("name", "kernel"),
    [("gp_matern", kernels.Matern([1.0, 1.0], nu=2.5)), ("exact_gp", kernels.RBF([1.0, 1.0]))],
)
def test_the_gp_finds_scikit_learns_optimum_and_predictions(name, kernel):
    state, p = fitted(name)
    theirs = GaussianProcessRegressor(kernels.ConstantKernel() * kernel + kernels.WhiteKernel(0.1))
    theirs.fit(X, Y)
    signal, noise, *lengths = state["logs"]
    ours = theirs.log_marginal_likelihood([signal, *lengths, noise])
    assert ours == pytest.approx(theirs.log_marginal_likelihood_value_, abs=0.02)
    np.testing.assert_allclose([p.mean, p.std], theirs.predict(NEW, return_std=True), atol=0.01)


def test_exported_trees_predict_as_scikit_learn_does():
    forest = ExtraTreesRegressor(40, bootstrap=True, oob_score=True, random_state=0).fit(X, Y)
    expected = [tree.predict(NEW) for tree in forest.estimators_]
    np.testing.assert_array_equal(tree_predictions(export_trees(forest), NEW), expected)
    np.testing.assert_allclose(out_of_bag(forest, X)[0], forest.oob_prediction_)


def test_the_variance_of_a_forest_recovers_known_coefficients():
    rng = np.random.default_rng(0)
    spread = rng.exponential(size=50_000)
    squared_error = (0.3 + 2 * spread) * rng.normal(size=len(spread)) ** 2
    np.testing.assert_allclose(
        fit_variance(squared_error, spread, np.ones_like(spread)), [0.3, 2], rtol=0.06
    )


def test_the_exact_gp_conditions_on_all_rows_and_refuses_too_many():
    model = build("exact_gp", {"hyperparameter_rows": 20})
    state = model.fit([TASK])[0].state
    signal, noise, *lengths = np.exp(state["logs"])
    kernel = signal * kernels.RBF(lengths) + kernels.WhiteKernel(noise)
    theirs = GaussianProcessRegressor(kernel, optimizer=None).fit(X, Y)
    p = model.predictor(state)(NEW)
    np.testing.assert_allclose([p.mean, p.std], theirs.predict(NEW, return_std=True), atol=1e-5)
    with pytest.raises(InputError, match="at most 50 training rows, and got 80"):
        build("exact_gp", {"max_rows": 50}).fit([TASK])


@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ({}, SVR(C=10, gamma=1 / 2)),
        ({"kernel": "polynomial", "c": 1}, SVR(kernel="poly", degree=8, gamma=1 / 16, coef0=1)),
    ],
)
def test_exported_support_vectors_predict_as_scikit_learn_does(settings, theirs):
    model = build("svr", settings)
    p = model.predictor(model.fit([TASK])[0].state)(NEW)
    np.testing.assert_allclose(p.mean, theirs.fit(X, Y).predict(NEW))


def test_the_lasso_drops_inputs_that_do_not_matter():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 200))
    y = 3 * x[:, 0] + 0.5 * rng.normal(size=100)
    state = build("lasso", {}).fit([Task(Observations(x, y), None, 0)])[0].state
    assert state["coefficients"][0] == pytest.approx(3, abs=0.3)
    assert np.count_nonzero(state["coefficients"]) < 30
    assert state["variance"] == pytest.approx(0.25, rel=0.4)


@pytest.mark.parametrize("name", ["extra_trees", "random_forest"])
def test_a_forests_intervals_hold_on_new_groups(name):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 8)
    x = rng.normal(size=(200, 3))[groups]
    y = x[:, 0] + rng.normal(size=200)[groups] + 0.1 * rng.normal(size=1600)
    lower, upper = Regressor(name).fit(x[:480], y[:480], groups[:480]).predict_interval(x[480:])
    assert np.mean((lower < y[480:]) & (y[480:] < upper)) > 0.8

"""The reference models against scikit-learn's own predictions."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import BayesianRidge

from aleator.models.forest import export_trees, fit_variance, out_of_bag, tree_predictions
from aleator.models.interface import Task
from aleator.models.registry import build

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(80, 2)), rng.normal(size=(30, 2))
Y = np.sin(2 * X[:, 0]) + 0.3 * X[:, 1] + 0.1 * rng.normal(size=80)
X -= X.mean(axis=0)
TASK = Task(X, Y, X[:0], Y[:0], seed=0)


def fitted(name):
    model = build(name, {})
    state = model.fit([TASK])[0].state
    return state, model.predictor(state)(NEW)


def test_bayesian_ridge_equals_scikit_learns():
    _, p = fitted("bayesian_ridge")
    np.testing.assert_allclose(
        [p.mean, p.std], BayesianRidge().fit(X, Y).predict(NEW, return_std=True)
    )


@pytest.mark.parametrize(("name", "kernel"), [("gp_matern", kernels.Matern([1.0, 1.0], nu=2.5))])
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
    np.testing.assert_allclose(fit_variance(squared_error, spread), [0.3, 2], rtol=0.06)

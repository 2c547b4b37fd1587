"""The quick ways to an answer give the plain way's answer."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.ensemble import ExtraTreesRegressor
from test_models import brief

from aleator import Predictive, Regressor
from aleator.core.observations import Observations
from aleator.models.classical.forest import export_trees, tree_predictions
from aleator.models.interface import Task
from aleator.models.networks.embedded import Embedded
from aleator.models.predictors import quickest
from aleator.models.registry import build
from aleator.models.settings import NetworkSettings

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(80, 3)), 2 * RNG.normal(size=(2100, 3))
Y = np.sin(X[:, 0]) + X[:, 1] + 0.1 * RNG.normal(size=80)
WITHOUT_TORCH = ["auto", "robust", "hvbll", "hvbll_ensemble", "vbll", "mdn", "gp_matern"]
WITHOUT_TORCH += ["exact_gp", "gp_multiscale", "extra_trees", "random_forest"]


def test_a_process_that_only_predicts_needs_few_packages():
    released = Path(__file__).parents[1] / "released"
    files = [str(p) for n in WITHOUT_TORCH for p in released.glob(f"format*/models/{n}.aleator")]
    assert len(files) > len(WITHOUT_TORCH)
    script = f"""
import sys, pandas, aleator
rows = pandas.read_csv({str(released / "program/tests.csv")!r}).drop(columns="strength")
for path in {files}:
    aleator.load(path).predict_interval(rows)
assert not {{"torch", "gpytorch", "snakemake", "matplotlib", "xarray", "yaml"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("activation", ["elu", "relu", "silu", "tanh"])
@pytest.mark.parametrize("name", ["hvbll", "vbll", "mdn", "robust", "embedded"])
def test_a_forward_pass_is_the_same_on_numpy_and_on_torch(name, activation):
    settings = {"epochs": 5, "hidden": [6, 5], "activation": activation}
    model = Embedded(NetworkSettings(**settings)) if name == "embedded" else build(name, settings)
    network = model.network() if name == "robust" else model
    (fit,) = network.fit([Task(Observations(X, Y))])
    own, other = network.predictor(fit.state)(NEW[:300]), network._on_torch(fit.state)(NEW[:300])
    for field, values in own.arrays().items():
        np.testing.assert_allclose(values, other.arrays()[field], rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("name", ["gp_matern", "exact_gp"])
def test_a_kernel_is_the_same_as_gpytorchs(name):
    model, distances = build(name, {}), np.linspace(0, 6, 20)
    points = torch.tensor(distances[:, None])
    expected = model._unit_kernel().forward(points, points[:1])[:, 0].numpy()
    np.testing.assert_allclose(model.correlation(distances), expected, atol=1e-12)


def test_trees_decide_as_scikit_learn_does_also_on_a_threshold():
    forest = ExtraTreesRegressor(20, random_state=0).fit(X, Y)
    state = export_trees(forest)
    x = np.vstack([NEW, np.repeat(state["threshold"][:, None], 3, axis=1)])
    np.testing.assert_array_equal(tree_predictions(state, x), [tree.predict(x) for tree in forest])


@pytest.mark.parametrize("name", ["auto", "robust", "gp_matern", "gp_multiscale"])
def test_many_rows_and_means_alone_agree_with_a_few_whole_answers(name):
    model = Regressor(name, settings=brief(name)).fit(X, Y)
    few = Predictive.concatenate([model.predict_distribution(x) for x in np.split(NEW, 3)])
    lower, upper = few.interval(0.68)
    for found, exact in zip(
        (model.predict(NEW), *model.predict_interval(NEW, 0.68)),
        (few.mean, lower, upper),
        strict=True,
    ):
        assert np.abs((found - exact) / (upper - lower) * 2).max() < 1e-3


def test_single_precision_is_refused_where_it_moves_an_answer():
    def off_by(error):
        return lambda x: Predictive.gaussian(x[:, 0] + error * (x[:, 0] == NEW.max(axis=0)[0]), 1)

    assert (quickest(off_by(0), off_by(0.01))(NEW).mean == NEW[:, 0]).all()
    assert (quickest(off_by(0), off_by(1e-6))(NEW).mean != NEW[:, 0]).any()


@given(
    st.integers(0, 999), st.sampled_from([1e-9, 0.05, 0.5, 0.97]), st.sampled_from([np.inf, 1, 4])
)
def test_newtons_quantile_is_brents_also_for_spikes_that_lie_far_apart(seed, level, df):
    rng = np.random.default_rng(seed)
    loc, scale = rng.normal(size=6) * 10.0 ** rng.integers(-2, 4), 10 ** rng.uniform(-4, 2, 6)
    weight = rng.dirichlet(np.ones(6) / 2)
    found = Predictive.mixture([[loc]], scale, weight, df).quantile(level)[0]
    excess = lambda y: weight @ stats.t.cdf(y, df, loc, scale) - level  # noqa: E731
    expected = optimize.brentq(excess, -1e13, 1e13, xtol=1e-14, maxiter=500)
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-10)

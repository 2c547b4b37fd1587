"""The contract that every model keeps."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from aleator import Regressor, load
from aleator.core.errors import DivergedError
from aleator.core.observations import Observations
from aleator.evaluation.scores import score
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.models.registry import MODELS, build
from aleator.saving.table import load_table

pytestmark = pytest.mark.parametrize("name", MODELS)


def brief(name):
    """Settings for tests that need a fit, but not a good one."""
    fields = MODELS[name].settings.model_fields
    short = {"epochs": 15, "trees": 20, "iterates": 3, "draws": 4, "iterations": 10, "folds": 3}
    short |= {"hidden": [16, 16], "effort": "quick"}
    return {key: value for key, value in short.items() if key in fields}


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (count, 1))
    return x, x[:, 0] + 0.5 * np.sin(2 * x[:, 0]) + 0.2 * rng.normal(size=count)


X, Y = rows(60)
NEW_X, NEW_Y = rows(300, seed=1)


def fit(name, x=X, y=Y, seed=0):
    return Regressor(name, settings=brief(name), device="cpu", random_state=seed).fit(x, y)


@cache
def reference(name):
    return fit(name)


def predictions(model, x=NEW_X):
    return np.array(model.predict(x, return_std=True))


def test_it_learns_an_easy_function_with_honest_error_bars(name):
    x, y = rows(200)
    scores = score(Regressor(name, device="cpu").fit(x, y).predict_distribution(NEW_X), NEW_Y)
    assert np.isfinite(list(scores.values())).all()
    assert 0.8 < scores["coverage_90"] <= 1
    constant = 0.5 * np.log(2 * np.pi * np.e * NEW_Y.var())
    if name == "constant":
        assert scores["nll"] == pytest.approx(constant, abs=0.05)
    else:
        assert scores["nll"] < constant - 0.9
        assert scores["r2"] > 0.85


def test_it_is_repeatable_whatever_was_fitted_before(name):
    expected = predictions(reference(name))
    fit(name, *rows(40, seed=5), seed=9)
    np.testing.assert_array_equal(predictions(fit(name)), expected)


def test_fitting_beside_others_gives_the_same_model(name):
    sets = [TrainingSet(Observations(*rows(63, seed=2)), 1), TrainingSet(Observations(X, Y), 0)]
    together = fit_models(build(name, brief(name)), sets)[1].predict(NEW_X)
    np.testing.assert_allclose(
        [together.mean, together.std], predictions(reference(name)), atol=2e-3
    )


def test_rescaling_the_target_shifts_nll_by_the_log_of_the_scale(name):
    plain = reference(name).predict_distribution(NEW_X)
    prices = fit(name, y=1e5 * Y + 2e5).predict_distribution(NEW_X)
    np.testing.assert_allclose((prices.mean - 2e5) / 1e5, plain.mean, atol=2e-3)
    np.testing.assert_allclose(prices.std / 1e5, plain.std, rtol=5e-3)
    shift = plain.log_prob(NEW_Y) - prices.log_prob(1e5 * NEW_Y + 2e5)
    assert shift.mean() == pytest.approx(np.log(1e5), abs=2e-3)


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_the_target_may_be_a_column_or_a_series(name):
    for y in (Y[:, None], pd.Series(Y, index=np.arange(60)[::-1])):
        np.testing.assert_array_equal(predictions(fit(name, y=y)), predictions(reference(name)))


@pytest.mark.parametrize("case", ["no noise", "one huge target", "constant target", "three rows"])
def test_hard_data_gives_finite_results_even_far_away(name, case):
    x = np.column_stack([np.linspace(0, 1, 30), np.ones(30)])
    y = np.full(30, 0.1) if case == "constant target" else 2 * x[:, 0]
    if case == "one huge target":
        y[7] = 1e12
    count = 3 if case == "three rows" else 30
    try:
        p = fit(name, x[:count], y[:count]).predict_distribution(np.vstack([x, 1e6 * x, -1e30 * x]))
    except DivergedError as error:
        pytest.fail(f"{case}: {error}")
    observed = np.tile(y, 3)
    assert np.isfinite([p.mean, p.log_prob(observed), p.crps(observed), *p.interval(0.9)]).all()
    assert not np.isnan(p.std).any()


def test_it_predicts_the_same_after_saving_and_loading(name, tmp_path):
    reference(name).save(tmp_path / "model", keep_rows=True)
    np.testing.assert_allclose(
        predictions(load(tmp_path / "model")), predictions(reference(name)), rtol=1e-9
    )


def test_no_row_is_in_the_shared_file_or_in_its_exports(name, tmp_path):
    from onnx import load_from_string, numpy_helper

    from aleator.exporting.onnx_model import onnx_file
    from aleator.exporting.page import calculator_page

    # Far from any weight, so that no number matches by chance; and 61 is no other length.
    x, y = rows(61)
    table = np.column_stack([1000 + 50 * x, 3000 + 50 * np.roll(x, 1), 7000 + 100 * y])
    fit(name, table[:, :2], table[:, 2]).save(tmp_path / "m")
    shared = load_table(tmp_path / "m", "cpu", with_companion=False)
    graph = load_from_string(onnx_file(shared, shared.targets)).graph
    page = calculator_page(shared, shared.targets, "m")

    def found(arrays):
        numbers = np.concatenate([np.ravel(array) for array in arrays])
        return np.isclose(table[..., None], numbers, rtol=2e-7).any(axis=2)

    for arrays in (
        list(load_file(tmp_path / "m").values()),
        [numpy_helper.to_array(n.attribute[0].t) for n in graph.node if n.op_type == "Constant"],
        [np.array(re.findall(r"\d+\.\d+", page), float)],
    ):
        assert found(arrays)[:, 2].sum() == 0
        assert found(arrays).sum() <= 4 + 1  # the ends of two ranges, and one by chance
        assert not any(len(table) in array.shape for array in arrays)
    assert found(load_file(tmp_path / "m.private").values()).all()


def test_a_rows_prediction_does_not_depend_on_the_other_rows(name):
    whole = predictions(reference(name))
    np.testing.assert_allclose(predictions(reference(name), NEW_X[::-7]), whole[:, ::-7], atol=1e-5)


def test_epistemic_variance_is_there_if_the_method_has_any(name):
    p = reference(name).predict_distribution(NEW_X)
    assert (p.aleatoric_variance > 0).all()
    assert (p.epistemic_variance.mean() > 1e-9) == (name not in ALEATORIC_ONLY)


ALEATORIC_ONLY = {
    "constant",
    "extra_trees",
    "pnn",
    "mdn",
    "network",
    "lasso",
    "random_forest",
    "svr",
}

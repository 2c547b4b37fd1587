from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aleator import Regressor
from aleator.core.arrays import flatten
from aleator.data.catalogue import DATASETS
from aleator.data.recipe import Recipe
from aleator.data.table import Table
from aleator.data.variants import make_variant
from aleator.models.registry import build
from aleator.study.store.predictions import fit_variants, predict_sets, stored_predictive

FAST = {"hvbll": {"epochs": 20, "patience": 5}, "gp_matern": {}, "extra_trees": {"trees": 10}}


@pytest.mark.parametrize(
    ("name", "mean"),
    [("concrete", 35.818), ("wine", 5.878), ("airfoil", 124.836), ("power", 454.365)],
)
def test_uci_tables_have_their_documented_shape_and_mean(name, mean, publishers_table):
    table = publishers_table(name)
    assert table.x.shape == DATASETS[name].shape == (len(table.y), len(table.inputs))
    assert table.y.mean() == pytest.approx(mean, abs=1e-3)


@pytest.mark.parametrize(("name", "mean"), [("concrete_rounded", 35.818), ("diabetes", 152.133)])
def test_bundled_tables_have_their_documented_shape_and_mean(name, mean, bundled_table):
    table = bundled_table(name)
    assert table.x.shape == DATASETS[name].shape == (len(table.y), len(table.inputs))
    assert table.y.mean() == pytest.approx(mean, abs=1e-3)


def test_the_split_is_the_first_80_percent_of_a_seeded_permutation(bundled_table):
    table = bundled_table("concrete_rounded")
    sets = make_variant("concrete", table, Recipe((0, 3), 200, 0.0, 0.2, seed=7))
    rows = np.random.default_rng(7).permutation(1030)[:200]
    np.testing.assert_array_equal(sets["training"].x, table.x[rows[:160]][:, [1, 2, 4, 5, 6, 7]])
    np.testing.assert_array_equal(sets["untouched"].y, table.y[rows[160:]])


@given(st.integers(10, 100), st.floats(0, 0.3), st.floats(0.01, 0.5), st.integers(0, 99))
def test_row_sets_share_no_row_and_lose_none(size, validation, test, seed):
    table = Table(np.zeros((100, 1)), np.arange(100.0), ("x",), "y")
    sets = make_variant("table", table, Recipe((), size, validation, test, seed))
    rows = np.concatenate([each.y for each in sets.values()])
    assert len(rows) == len(set(rows)) == size
    assert len(sets["training"].y) >= 2
    assert len(sets["untouched"].y) >= 1


@pytest.mark.parametrize("name", FAST)
def test_changing_test_rows_changes_nothing_that_is_fitted(name, bundled_table):
    table, recipe = bundled_table("concrete_rounded"), Recipe((), 100, 0.0, 0.2, seed=0)
    sets = make_variant("concrete", table, recipe)
    x, y = table.x.copy(), table.y.copy()
    x[sets["untouched"].positions] *= 1000
    y[sets["untouched"].positions] = -1e6
    changed = make_variant("concrete", replace(table, x=x, y=y), recipe)
    assert (changed["untouched"].y == -1e6).all()

    model = build(name, FAST[name])
    fits = (fit_variants(model, [each], [0])[0] for each in (sets, changed))
    before, after = (
        flatten(replace(fitted, model=None, clipping=None, known=None)) for fitted in fits
    )
    np.testing.assert_equal(after, before)


@pytest.mark.parametrize("name", FAST)
def test_regressor_and_the_workflow_fit_the_same_model(name, bundled_table):
    sets = make_variant(
        "concrete", bundled_table("concrete_rounded"), Recipe((), 100, 0.0, 0.2, seed=3)
    )
    (fitted,) = fit_variants(build(name, FAST[name]), [sets], [3])
    stored = stored_predictive(predict_sets(fitted, sets, 1030), "untouched")
    regressor = Regressor(name, settings=FAST[name], device="cpu", random_state=3)
    mean, std = regressor.fit(sets["training"].x, sets["training"].y).predict(
        sets["untouched"].x, return_std=True
    )
    np.testing.assert_allclose([stored.mean, stored.std], [mean, std], rtol=1e-9)


def test_a_table_with_a_time_can_be_fitted():
    time = np.arange(50.0)
    table = Table(time[:, None], np.sin(time), ("day",), "y", {"time": time})
    sets = make_variant("series", table, Recipe((), None, 0.0, 0.2, seed=0))
    assert set(sets["training"].arrays()) == {"x", "y", "positions"}

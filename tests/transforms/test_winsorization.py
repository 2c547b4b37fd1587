"""Clipping, Cauchy noise, and the choice of a limit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aleator import Regressor, Winsorizer, load
from aleator.core.errors import InputError
from aleator.data.recipe import Noise, Recipe
from aleator.data.table import Table
from aleator.data.variants import make_variant
from aleator.evaluation.limit_choice import by_choice, relative_efficiency
from aleator.study.config.files import parse_config
from aleator.study.planning.plan import Plan
from project import small_study

ZEROS = Table(np.zeros((5000, 2)), np.zeros(5000), ("a", "b"), "y")


@given(st.integers(1, 200), st.floats(0, 0.49), st.integers(0, 99), st.booleans())
def test_the_winsorizer_equals_scipys_on_its_training_data(rows, limit, seed, ties):
    x = np.random.default_rng(seed).standard_cauchy((rows, 3))
    x = x.round() if ties else x
    expected = stats.mstats.winsorize(x, (limit, limit), axis=0)
    np.testing.assert_array_equal(Winsorizer(limit).fit_transform(x), expected)


def test_new_rows_are_clipped_to_the_training_limits_and_missing_values_stay():
    training = np.column_stack([[*range(10), np.nan], np.full(11, np.nan)])
    clipped = Winsorizer(0.1).fit(training).transform([[-50, -50], [np.nan, 1], [50, 50]])
    np.testing.assert_array_equal(clipped, [[1, -50], [np.nan, 1], [8, 50]])
    assert Winsorizer(0).fit(training).transform([[50, 50]]).tolist() == [[50, 50]]
    with pytest.raises(InputError, match=r"such as 0\.05, not 5"):
        Winsorizer(5).fit(training)


@pytest.mark.parametrize("clip", ["inputs", "target", "both"])
def test_a_models_limit_is_a_winsorizer_on_those_columns_and_is_exported_with_it(clip, tmp_path):
    rng = np.random.default_rng(0)
    x, y, new = rng.standard_cauchy((99, 2)), rng.standard_cauchy(99), 50 * rng.normal(size=(9, 2))
    inputs = Winsorizer(0 if clip == "target" else 0.1).fit(x)
    target = Winsorizer(0 if clip == "inputs" else 0.1).fit_transform(y[:, None]).ravel()
    expected = Regressor("bayesian_ridge").fit(inputs.transform(x), target)
    Regressor("bayesian_ridge", limit=0.1, clip=clip).fit(x, y).save(tmp_path / "m")
    ours = load(tmp_path / "m").predict_distribution(new)
    np.testing.assert_allclose([ours.mean, ours.std], expected.predict(inputs.transform(new), True))


@pytest.mark.parametrize("site", ["target", "features", "both"])
def test_noise_is_standard_cauchy_at_its_site_and_spares_the_untouched_set(site):
    sets = make_variant("zeros", ZEROS, Recipe((), None, 0.1, 0.2, 0, None, Noise(site, 1, 1)))
    sizes = {use: len(rows.y) for use, rows in sets.items()}
    assert sizes == {"training": 3500, "validation": 500, "untouched": 1000, "contaminated": 1000}
    assert not sets["untouched"].x.any()
    assert not sets["untouched"].y.any()
    np.testing.assert_array_equal(sets["untouched"].positions, sets["contaminated"].positions)
    for use in ("training", "validation", "contaminated"):
        for values, spared in ((sets[use].x, "target"), (sets[use].y, "features")):
            assert values.any() == (site != spared)
            assert site == spared or stats.kstest(values.ravel(), "cauchy").pvalue > 0.001


def test_noise_in_a_fraction_hits_whole_rows():
    recipe = Recipe((), None, 0.1, 0.2, 0, None, Noise("both", 0.05, 1))
    rows = make_variant("zeros", ZEROS, recipe)["training"]
    x, y = rows.x, rows.y
    assert (y != 0).mean() == pytest.approx(0.05, abs=0.012)
    np.testing.assert_array_equal(x != 0, np.column_stack([y != 0] * 2))


def test_clipping_the_noise_site_shares_the_unclipped_cells():
    grid = {"noise_sites": ["none", "target", "features"], "limits": [0, 0.1]}
    studies = [
        small_study(name=clip, clip=clip, seeds=1, models="constant", **grid)
        for clip in ("noise_site", "both")
    ]
    site, both = Plan(parse_config({"studies": studies})).cells.values()
    assert [c.clipping.columns for c in site if c.clipping.limit] == ["both", "target", "inputs"]
    assert len({c.key for c in site} & {c.key for c in both}) == 4


def test_the_chosen_limit_ignores_test_scores_and_the_oracle_does_not():
    same = {"dataset": "d", "noise_site": "target", "noise_fraction": 1, "test_set": "untouched"}
    scores = pd.DataFrame(
        {
            "limit": [0, 0.1, 0.2],
            "validation_mae": [3, 1, 2],
            "mse": [8, 4, 2],
            "label": "m",
            "seed": 0,
        }
        | same
    )
    scores = scores.assign(omitted="", n_samples=100)
    larger = scores.assign(n_samples=1000, mse=1, validation_mae=0)
    assert len(by_choice(pd.concat([scores, larger]))) == 6
    limits = by_choice(scores).set_index("choice")["limit"].to_dict()
    assert limits == {"unclipped": 0, "chosen": 0.1, "oracle": 0.2}
    assert relative_efficiency(scores)["efficiency"].tolist() == [1, 2, 4]

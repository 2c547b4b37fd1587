"""Inputs that are missing at prediction, and rows that are unlike the training rows."""

import numpy as np
import pandas as pd
import pytest

from aleator import Regressor, load

RNG = np.random.default_rng(0)
A, B, E, F = RNG.normal(size=(4, 1300))


def coverage(p, y):
    lower, upper = p.interval(0.9)
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.parametrize("name", ["bayesian_ridge", "extra_trees", "robust", "mdn", "auto"])
def test_a_gap_widens_the_distribution_by_what_the_input_could_be(name):
    x, y = np.column_stack([A, B]), 3 * A + B + 0.2 * E
    model = Regressor(name).fit(x[:300], y[:300])
    p = model.predict_distribution(np.column_stack([np.full(1000, np.nan), B[300:]]))
    assert 0.85 < coverage(p, y[300:]) < 0.95
    assert np.median(p.std) == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize("twin", [B, B**2], ids=["straight", "curved"])
def test_an_input_that_the_others_give_away_widens_it_little(twin):
    x = np.column_stack([twin + 0.1 * F, B])
    y = 3 * x[:, 0] + 0.2 * E
    model = Regressor("bayesian_ridge").fit(x[:300], y[:300])
    p = model.predict_distribution(np.column_stack([np.full(1000, np.nan), B[300:]]))
    assert coverage(p, y[300:]) > 0.85
    assert np.median(p.std) == pytest.approx(np.hypot(0.3, 0.2), rel=0.25)


@pytest.mark.parametrize("gaps", [2, 60])
def test_gaps_in_training_that_the_model_does_not_cover_are_averaged_over_too(gaps):
    x, y = np.column_stack([A, B]), 3 * A + B + 0.2 * E
    x[:gaps, 0] = x[300:, 0] = np.nan
    p = Regressor("bayesian_ridge").fit(x[:300], y[:300]).predict_distribution(x[300:])
    assert coverage(p, y[300:]) > 0.85


def test_a_blank_label_could_be_any_label_and_rows_keep_their_order():
    frame = pd.DataFrame({"load": A, "resin": np.where(B > 0, "epoxy", "peek")})
    model = Regressor("bayesian_ridge").fit(frame, 10 * (B > 0) + 0.1 * E)
    new = pd.DataFrame({"load": 0.0, "resin": ["peek", None, "epoxy"]})
    p = model.predict_distribution(new)
    np.testing.assert_allclose([p.mean, p.std], [[0, 5, 10], [0.1, 5, 0.1]], atol=0.9)
    assert p.cdf(9)[1] - p.cdf(1)[1] < 0.15
    np.testing.assert_allclose(model.predict(new[1:2]), p.mean[1])


@pytest.mark.parametrize("others", [0, 10])
@pytest.mark.parametrize("twin", [A, A**2], ids=["straight", "curved"])
def test_inputs_that_moved_together_and_are_now_apart_are_novel(twin, others, tmp_path):
    x = np.column_stack([A, twin + 0.05 * F, np.random.default_rng(1).normal(size=(1300, others))])
    Regressor("constant").fit(x[:300], E[:300]).save(tmp_path / "m")
    model, new = load(tmp_path / "m"), x[300:].copy()
    assert model.novelty(new).mean() < 0.05
    new[:, :2] = -1, 0.2
    assert model.novelty(new).mean() > 0.99


def test_a_hole_between_clusters_is_novel_and_a_gap_alone_is_not():
    x = np.column_stack([0.3 * A + 5 * (E > 0), 0.3 * B + 5 * (F > 0)])
    novel = Regressor("constant").fit(x, E).novelty([[2.5, 2.5], [5, 0], [np.nan, 5]])
    assert list(novel) == [True, False, False]

"""Aleator's own models: what each of their parts is for."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from aleator import Predictive, Regressor, estimate_noise
from aleator.core.observations import Observations
from aleator.models.auto.blending import Blend, fit_mixture, fit_sharp
from aleator.models.auto.parts import PARTS, Line, gp
from aleator.models.auto.parts.part import Part
from aleator.models.folds import cross_fit
from aleator.models.interface import Fit, Task
from aleator.models.likelihoods import student_nll
from aleator.models.networks.folded import fit_on_folds
from aleator.models.registry import build
from aleator.transforms.outliers import fences, resolution, wild_targets
from aleator.transforms.warping import Warp


def smooth(rows, seed, noise=0.0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 3))
    return x, np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + noise * rng.normal(size=rows)


def test_the_pool_recovers_the_weights_and_spread_of_a_known_mixture():
    rng = np.random.default_rng(0)
    y = np.where(rng.random(4000) < 0.3, -3, 3) + 1.5 * rng.normal(size=4000)
    parts = [Predictive.gaussian(np.full(4000, mean), 1.0) for mean in (-3, 3, 30)]
    pool, _ = fit_mixture(parts, Observations(y[:, None], y), 0)
    np.testing.assert_allclose(pool.weights, [0.3, 0.7, 0], atol=0.025)
    assert pool.spreads == pytest.approx(1.5, rel=0.04)


def test_a_mix_of_unlike_parts_has_their_weighted_density():
    one = Predictive.mixture(np.zeros((5, 2, 1)), [[[1.0], [2.0]]], df=3.0)
    other = Predictive.mixture(np.arange(15.0).reshape(5, 1, 3), 1.0, [1, 2, 3])
    y = np.arange(5.0)
    expected = 0.25 * np.exp(one.log_prob(y)) + 0.75 * np.exp(other.log_prob(y))
    np.testing.assert_allclose(
        np.exp(Blend.mixture(np.array([0.25, 0.75]), 1.0).apply([one, other], 0.0).log_prob(y)),
        expected,
    )


def test_a_rows_held_out_prediction_comes_from_the_network_that_never_saw_it_or_its_copy():
    x, y = (np.concatenate([a, a[:20]]) for a in smooth(60, 0, 0.3))
    task, network = Task(Observations(x, y), None, 0), build("hvbll", {"epochs": 20})
    (result,) = fit_on_folds(network, [task], 4)
    members = network.predictor(result.state)(x).loc[:, :, 0]
    for index in range(4):
        fold = np.flatnonzero(result.held_out.fold == index)
        np.testing.assert_allclose(result.held_out.predicted.mean[fold], members[fold, index])
        assert set(fold[fold < 20] + 60) == set(fold[fold >= 60])


def test_the_student_loss_equals_scipys():
    r = torch.linspace(-50, 50, 11, dtype=torch.float64)
    ours = student_nll(r**2, torch.tensor(4.0).double(), torch.tensor(1.7).double())
    np.testing.assert_allclose(ours, -stats.t.logpdf(r, 1.7, scale=2), rtol=1e-6)


@pytest.mark.parametrize(("df", "learned"), [(1, (0.75, 2)), (3, (2, 5)), (1e9, (6, 200))])
def test_robust_learns_the_weight_of_the_tails(df, learned):
    x, y = smooth(600, 0)
    model = Regressor("robust", settings={"error_model": False})
    model.fit(x, y + 0.2 * np.random.default_rng(1).standard_t(df, 600))
    new, truth = smooth(300, 2)
    p = model.predict_distribution(new)
    assert learned[0] < np.median(p.df) < learned[1]
    assert np.mean((p.mean - truth) ** 2) < 0.06 * truth.var()
    assert "degrees of freedom" in model.explain()


def test_only_skewed_columns_are_warped_and_only_wild_ones_clipped():
    rng = np.random.default_rng(0)
    x = np.column_stack(
        [
            rng.normal(size=500),
            rng.random(500) < 0.1,
            rng.lognormal(0, 1.5, 500),
            rng.standard_cauchy(500),
        ]
    )
    warp = Warp.learn(x)
    assert (warp.width > 0).tolist() == [False, False, True, True]
    assert abs(stats.skew(warp.apply(x)[:, 2])) < 1
    np.testing.assert_array_equal(stats.rankdata(warp.apply(x), axis=0), stats.rankdata(x, axis=0))
    clipped = (fences(x, 2.5).apply(x) != x).mean(axis=0)
    assert clipped[0] < 0.01
    assert clipped[1] == 0
    assert 0.04 < clipped[3] < 0.15


def test_wild_targets_are_found_and_large_ones_that_the_inputs_explain_are_not():
    x = np.linspace(0, 1, 400)[:, None]
    y = np.exp(12 * x[:, 0] ** 4)
    assert not wild_targets(x, y).any()
    y[[30, 90]] += 1e6
    assert np.flatnonzero(wild_targets(x, y)).tolist() == [30, 90]


def test_auto_is_the_default_and_keeps_to_the_gp_on_a_noise_free_simulator():
    (x, y), (new, truth) = smooth(200, 0), smooth(500, 1)
    auto, gp = Regressor().fit(x, y), Regressor("gp_matern").fit(x, y)
    assert "Gaussian process" in auto.explain()
    assert "networks" not in auto.explain()
    ours, theirs = (m.predict_distribution(new) for m in (auto, gp))
    assert ours.crps(truth).mean() < 1.1 * theirs.crps(truth).mean()
    assert 0.82 < np.mean(np.abs(ours.cdf(truth) - 0.5) < 0.45) < 0.98


def test_auto_turns_robust_when_targets_are_wild():
    (x, y), (new, truth) = smooth(300, 0, 0.3), smooth(1000, 1, 0.3)
    spoiled = y.copy()
    spoiled[:15] += np.linspace(10, 100, 15) * y.std()
    settings = {"wild_values": "mistakes", "effort": "quick"}
    clean, dirty = (Regressor(settings=settings).fit(x, target) for target in (y, spoiled))
    assert "wild targets" not in clean.explain()
    assert "wild targets: 15" in dirty.explain()
    before, after = (m.predict_distribution(new).crps(truth).mean() for m in (clean, dirty))
    assert after < 1.1 * before


def test_auto_puts_no_spike_on_repeated_integer_scores():
    x, y = smooth(100, 0, 0.5)
    x, y = np.tile(x, (3, 1)), np.tile(y.round(), 3)
    assert (resolution(y), resolution(x[:100, 0])) == (0.5, 0)
    assert (
        Regressor(settings={"epochs": 30, "target_steps": "none"})
        .fit(x, y)
        .predict_distribution(x)
        .scale.min()
        >= 0.5 - 1e-9
    )


def test_auto_drops_the_gp_when_rows_are_many():
    assert (
        "Gaussian"
        not in Regressor(settings={"gp_max_rows": 50, "epochs": 5}).fit(*smooth(100, 0)).explain()
    )


def test_the_gp_estimate_of_the_noise_holds_where_algorithm_1_overshoots():
    x, y = smooth(150, 0, 0.05)
    assert estimate_noise(x, y, method="neighbours").e_noise > 10 * 0.05**2
    assert estimate_noise(x, y, method="gp").e_noise == pytest.approx(0.05**2, rel=0.4)


def test_the_gp_estimate_calls_noise_in_many_dimensions_noise():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(size=(100, 100)), rng.normal(size=100)
    assert estimate_noise(x, y, method="gp").e_noise == pytest.approx(1, rel=0.3)


class Flat(Part):
    title = "a flat line"

    def fit_one(self, rows):
        state = {"mean": np.array(0.0)}
        held_out = cross_fit(
            self.folds(rows.plain), lambda fold: self.predictor(state)(fold.held.x)
        )
        return Fit(state, held_out=held_out)

    def predictor(self, state):
        return lambda x: Predictive.gaussian(np.full(len(x), state["mean"]), 1.0)


def test_a_part_is_one_class_and_one_line(monkeypatch):
    monkeypatch.setitem(PARTS, "flat", Line(f"{__name__}:Flat", choice="trees"))
    x, _ = smooth(100, 0)
    model = Regressor(settings={"parts": ["trees"], "error_model": False}).fit(
        x, stats.norm.rvs(size=100, random_state=1)
    )
    assert "a flat line" in model.explain()
    assert model.predict_distribution(x).loc.shape[1] == model.explain().count("%")


def test_parts_that_cannot_win_are_not_fitted(monkeypatch):
    fitted, fit_one = [], gp.Gp.fit_one
    monkeypatch.setattr(
        gp.Gp, "fit_one", lambda part, rows: fitted.append(rows) or fit_one(part, rows)
    )
    settings = {"effort": "quick", "epochs": 5}
    Regressor(settings=settings).fit(*smooth(200, 0, 0.5))
    assert not fitted
    Regressor(settings=settings).fit(*smooth(200, 0))
    assert len(fitted) == 1


def test_the_blend_averages_errors_away_and_stays_as_sharp_as_that_allows():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 5, 2000)
    parts = [Predictive.gaussian(y + rng.normal(0, s, 2000), s**2) for s in (1.0, 2.0)]
    blend, _ = fit_sharp(parts, Observations(y[:, None], y), 0, 0.0)
    # Inverse-variance weights, and the variance that they leave.
    np.testing.assert_allclose(blend.shares, [0.8, 0.2], atol=0.03)
    blended = blend.apply(parts, 0.0)
    assert np.mean(blended.std**2) == pytest.approx(0.8, rel=0.1)
    assert blended.crps(y).mean() < 0.92 * parts[0].crps(y).mean()
    apart = np.abs(parts[0].mean - parts[1].mean)
    assert stats.spearmanr(blended.epistemic_variance, apart).statistic > 0.99


def test_the_sparse_linear_part_leads_among_many_weak_inputs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1100, 60))
    y = x[:, :3].sum(axis=1) + rng.normal(size=1100)
    model = Regressor(settings={"effort": "quick"}).fit(x[:100], y[:100])
    assert model.explain().startswith("A blend of a sparse linear model")
    # The noise alone costs 0.564.
    assert model.predict_distribution(x[100:]).crps(y[100:]).mean() < 0.68


def test_a_label_with_many_levels_is_used_whole_and_never_from_a_rows_own_target():
    rng = np.random.default_rng(0)
    level, other, x = rng.integers(120, size=1500), rng.integers(120, size=1500), rng.random(1500)
    y = rng.normal(size=120)[level] + 2 * x + 0.3 * rng.normal(size=1500)
    frame = pd.DataFrame(
        {"x": x, "site": [f"s{i}" for i in level], "junk": [f"j{i}" for i in other]}
    )
    model = Regressor(settings={"effort": "quick"}).fit(frame[:900], y[:900])
    assert "each level's effect: 2" in model.explain()
    predicted = model.predict_distribution(frame[900:])
    assert np.sqrt(np.mean((predicted.mean - y[900:]) ** 2)) < 0.42
    assert 0.85 < np.mean(np.abs(predicted.cdf(y[900:]) - 0.5) < 0.45) < 0.97

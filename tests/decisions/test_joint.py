import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator import Predictive, Regressor, load
from aleator.core.errors import InputError
from aleator.decisions.joint import Joint
from simulations import benchmark

CORRELATION = np.array([[1, -0.7, 0.3], [-0.7, 1, 0], [0.3, 0, 1]])


def steels(rows=150):
    rng = np.random.default_rng(0)
    x, errors = rng.uniform(size=(rows, 2)), rng.multivariate_normal([0, 0, 0], CORRELATION, rows)
    y = {
        "strength": 900 + 50 * x[:, 0] + 40 * errors[:, 0],
        "elongation": 8 + x[:, 1] + errors[:, 1],
    }
    return pd.DataFrame(x, columns=["c", "mn"]), pd.DataFrame(y)


def gaussians():
    targets = {n: Predictive.gaussian([0, m], 4) for m, n in enumerate("abc", 1)}
    return Joint(targets, CORRELATION[None], np.zeros(2, int))


def test_the_probability_of_a_box_matches_scipy_and_the_samples():
    joint, limits = gaussians(), {"c": (-1, 4), "a": (0.5, None), "b": (None, 1)}
    peer = stats.multivariate_normal(cov=4 * CORRELATION)
    low, high = np.array([0.5, -99, -1]), np.array([99, 1, 4])
    expected = [peer.cdf(high - mean, lower_limit=low - mean) for mean in joint.mean]
    np.testing.assert_allclose(joint.probability(limits), expected, atol=1e-3)
    draws = joint.sample(20_000, random_state=0)
    assert draws.shape == (2, 20_000, 3)
    np.testing.assert_allclose(
        ((low <= draws) & (draws <= high)).all(2).mean(1), expected, atol=0.01
    )


def test_a_small_risk_keeps_its_digits():
    assert gaussians().probability({"a": (20, None)})[0] == pytest.approx(
        stats.norm.sf(10), abs=0, rel=1e-6
    )


@pytest.mark.parametrize(
    ("limits", "message"),
    [({"d": (0, 1)}, "no target"), ({"a": 3}, "pair"), ({"a": (2, 1)}, "lowest"), ({}, "at least")],
)
def test_wrong_limits_are_named(limits, message):
    with pytest.raises(InputError, match=message):
        gaussians().probability(limits)


def test_targets_with_gaps_keep_their_dependence_through_saving(tmp_path):
    x, y = steels()
    y.iloc[:30, 0], y.iloc[-40:, 1] = np.nan, np.nan
    model = Regressor("bayesian_ridge").fit(x, y, sample_weight=np.arange(150) % 9 > 0)
    model.save(tmp_path / "m")
    joint = load(tmp_path / "m").predict_distribution(x)
    assert joint.correlation[0, 1] == pytest.approx(-0.7, abs=0.15)
    np.testing.assert_allclose(joint.mean, model.predict(x))
    assert model.predict_interval(x)[0].shape == model.tolerance_bound(x).shape == (150, 2)
    alone = Regressor("bayesian_ridge").fit(
        x[30:], y["strength"][30:], sample_weight=np.arange(30, 150) % 9 > 0
    )
    np.testing.assert_allclose(joint["strength"].mean, alone.predict(x))


def test_each_target_has_its_own_censoring():
    x, y = steels()
    censored = pd.DataFrame({"elongation": y["elongation"] > 8.5})
    model = Regressor("constant").fit(x, y.clip(upper=[np.inf, 8.5], axis=1), censored=censored)
    np.testing.assert_allclose(model.predict(x[:1])[0], y.mean(), rtol=0.02)
    with pytest.raises(InputError, match="each of 2 targets"):
        model.fit(x, y, censored=censored["elongation"])


def test_the_joint_probability_beats_the_product(monkeypatch):
    simulation = benchmark("joint")
    monkeypatch.setitem(
        simulation.brier_scores.__globals__, "Regressor", lambda: Regressor("bayesian_ridge")
    )
    scores = simulation.brier_scores(*steels(300))
    assert scores["joint"] < scores["product"]


def test_the_dependence_may_differ_by_label(tmp_path):
    rng = np.random.default_rng(0)
    (a, b), kind = rng.normal(size=(2, 160)), np.array(["cast", "forged"])[np.arange(160) % 2]
    x = pd.DataFrame({"c": rng.uniform(size=160), "kind": kind})
    y = pd.DataFrame({"u": a, "v": np.where(kind == "cast", 0.8, -0.8) * a + 0.6 * b})
    Regressor("bayesian_ridge").fit(x, y).save(tmp_path / "m")
    joint = load(tmp_path / "m").predict_distribution(x[:2])
    exact = 0.25 + np.arcsin([0.8, -0.8]) / (2 * np.pi)
    np.testing.assert_allclose(
        joint.probability({"u": (0, None), "v": (0, None)}), exact, atol=0.06
    )
    drawn = joint.sample(4000, random_state=0)
    np.testing.assert_allclose([np.corrcoef(row.T)[0, 1] for row in drawn], [0.8, -0.8], atol=0.1)

"""Error bars on skewed, bounded and piled targets, and what counts as a wild value."""

import numpy as np
import pytest
from scipy import stats

from aleator import Predictive, Regressor, load
from aleator.core.errors import InputError
from aleator.evaluation.scores import covered, events_at, log_scores, score
from aleator.transforms.bounds import find_piles, infer_bounds

INF = np.inf
RNG = np.random.default_rng(1)
X = RNG.uniform(size=(1300, 2))
U, V = X.T
E = np.concatenate([stats.zscore(RNG.normal(size=count)) for count in (300, 1000)])
TRAIN, TEST = slice(300), slice(300, None)
# The target, its bounds and its piles.
TARGETS = {
    "five decades": (np.exp(15 - 9 * U - 2 * V + 0.6 * E), (0, INF), []),
    "mostly zero": ((RNG.random(1300) < 0.4 * U) * np.exp(2 + V + 0.5 * E), (0, INF), [0]),
    "a share": (1 / (1 + np.exp(2 - 7 * U - 0.8 * E)), (0, 1), []),
    "counts": (RNG.poisson(np.exp(3 * U - 1.5)).astype(float), (0, INF), [0]),
    "a gauge that saturates": (np.minimum(20 + 10 * U + E, 27), (-INF, 27), [27]),
    "losses": (-np.exp(3 * U + 0.5 * E), (-INF, 0), []),
    "often no change": (np.where(RNG.random(1300) < 0.6, 0, 4 * U - 2 + E), (-INF, INF), [0]),
    "a temperature": (50 + 10 * U + E, (-INF, INF), []),
    "scores": (np.round(5.5 + U + 0.7 * E), (-INF, INF), []),
}


@pytest.mark.parametrize("name", TARGETS)
def test_bounds_and_piles_are_found_only_where_there_are_some(name):
    y, bounds, piles = TARGETS[name]
    assert infer_bounds(y[TRAIN]) == bounds
    assert list(find_piles(y[TRAIN], *bounds)) == piles


@pytest.mark.parametrize("name", list(TARGETS)[:7])
def test_autos_error_bars_hold_and_keep_within_the_bounds(name, tmp_path):
    y, (low, high), piles = TARGETS[name]
    Regressor().fit(X[TRAIN], y[TRAIN]).save(tmp_path / "m")
    model = load(tmp_path / "m")
    p = model.predict_distribution(X[TEST])
    scores = score(p, y[TEST])
    assert np.isfinite(list(scores.values())).all()
    assert 0.86 < scores["coverage_90"] < 0.95
    assert scores["calibration_error"] < 0.05
    assert low <= p.quantile(1e-4).min() <= p.quantile(1 - 1e-4).max() <= high
    for pile in piles:
        assert p.mass(pile).mean() == pytest.approx(np.mean(y == pile), abs=0.06)
    assert ("pile up" in model.explain()) == bool(piles)
    assert "set aside" not in model.explain()


def test_any_model_takes_a_link_and_comes_close_to_the_truth():
    y = TARGETS["five decades"][0]
    model = Regressor("bayesian_ridge", settings={"target_link": "infer"}).fit(X[TRAIN], y[TRAIN])
    true = stats.norm.logpdf(E) - np.log(0.6 * y)
    assert model.predict_distribution(X[TEST]).log_prob(y[TEST]).mean() > true[TEST].mean() - 0.04
    assert "logarithmic" in model.explain()
    assert Regressor("bayesian_ridge").fit(X, y).predict_distribution(X).link is None


def test_given_bounds_overrule_inferred_ones_and_must_hold_the_targets():
    y = TARGETS["a share"][0]

    def ends(bounds):
        model = Regressor(settings={"parts": ["trees"]}, bounds=bounds).fit(X[TRAIN], y[TRAIN])
        return list(model.predict_distribution(X[:1]).quantiles([0, 1])[0])

    assert ends((-1, INF)) == pytest.approx([-1, INF], rel=1e-12)
    assert ends(None) == [-INF, INF]
    with pytest.raises(InputError, match=r"outside the bounds 0\.5 and inf"):
        ends((0.5, None))


@pytest.mark.parametrize("name", ["five decades", "mostly zero", "a share"])
def test_conformal_intervals_keep_their_coverage_and_the_bounds(name):
    y, (low, high), _ = TARGETS[name]
    settings = {"target_link": "infer", "target_bounds": "infer"}
    model = Regressor("bayesian_ridge", settings=settings, calibration_fraction=0.5)
    lower, upper = model.fit(X[:600], y[:600]).predict_interval(X[600:], 0.9)
    assert 0.86 < np.mean((lower <= y[600:]) & (y[600:] <= upper)) < 0.97
    assert low <= lower.min() <= upper.max() <= high


def test_clipping_makes_no_pile():
    y = TARGETS["a temperature"][0]
    assert "pile" not in Regressor(settings={"parts": ["trees"]}, limit=0.2).fit(X, y).explain()


def set_aside(y):
    fitted = Regressor(settings={"parts": ["trees"]}).fit(X[:600], y[:600]).fitted_.first
    return int(fitted.state["set_aside"])


def test_screening_knows_a_tail_and_rare_events_from_typos():
    rng, strength = np.random.default_rng(0), 30 + 40 * U + 4 * E
    assert set_aside(np.exp(U + 1.5 * E)) == 0
    assert set_aside((1 + U) * (1 + rng.pareto(1.5, 1300))) <= 1
    assert set_aside(U + 0.3 * E + 30 * ((V > 0.9) & (rng.random(1300) < 0.4))) == 0
    for count in (3, 30):
        assert set_aside(np.where(np.arange(1300) < count, 10 * strength, strength)) == count
    assert set_aside(U + rng.standard_cauchy(1300)) > 15


def test_a_probability_is_never_compared_with_a_density():
    y = TARGETS["mostly zero"][0]
    models = [Regressor("constant", bounds=bounds) for bounds in (None, (0, None))]

    def lead(unit):
        events = events_at([0], unit * y)
        ps = (model.fit(X, unit * y).predict_distribution(X) for model in models)
        return np.subtract(*(log_scores(p, unit * y, events).mean() for p in ps))

    assert lead(1) > 0
    assert lead(1e-6) == pytest.approx(lead(1), abs=1e-3)


def test_a_value_beyond_a_bound_scores_badly_and_not_infinitely():
    y = TARGETS["a share"][0]
    p = Regressor("constant", bounds=(0, 1)).fit(X, y).predict_distribution(X[:3])
    assert p.log_prob(1.1)[0] == -INF
    assert 5 < log_scores(p, np.array([1.1, 0.2, 0.9]))[0] < 20


def test_coverage_is_the_expectation_of_the_randomised_transform():
    y = TARGETS["counts"][0]
    p = Regressor("constant", bounds=(0, None)).fit(X, y).predict_distribution(X)
    drawn = p.cdf(y) - np.random.default_rng(0).random((200, 1300)) * p.mass(y)
    found = covered(p, y, np.array([0.9])).mean()
    assert found == pytest.approx(np.mean(abs(drawn - 0.5) <= 0.45), abs=0.003)
    assert not Predictive.gaussian([0], 1).mass(0)


def test_few_rows_and_many_inputs_do_not_fool_the_calibration():
    shares = []
    for seed in (10, 11):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(540, 80))
        y = x[:, :3] @ [2, -1, 1] + rng.normal(size=540)
        p = Regressor().fit(x[:40], y[:40]).predict_distribution(x[40:])
        shares.append(covered(p, y[40:], np.array([0.9])).mean())
    assert np.mean(shares) > 0.84


def test_a_tiny_variation_on_a_large_offset_keeps_its_error_bars():
    y = 1e-5 * (U + 0.1 * E)
    near, far = (
        Regressor("bayesian_ridge").fit(X, y + c).predict_distribution(X) for c in (0, 1e9)
    )
    np.testing.assert_allclose(far.std, near.std, rtol=0.1)


@pytest.mark.parametrize("link", ["log", "logit"])
def test_heavy_tails_behind_a_link_keep_the_mean_near_the_targets(link):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(150, 2))
    y = np.exp(2 * x[:, 0] + 0.1 * np.clip(rng.standard_t(2, 150), -15, 15))
    settings = {"target_link": link, "epochs": 60}
    model = Regressor("robust", settings=settings, bounds=(0, 100 if link == "logit" else None))
    np.testing.assert_allclose(model.fit(x, y).predict(x), np.exp(2 * x[:, 0]), rtol=0.3)


def test_a_target_of_only_its_two_bounds_has_both():
    y = 100.0 * (V[:60] < 0.4)
    p = (
        Regressor(settings={"effort": "quick"})
        .fit(U[:60, None], y)
        .predict_distribution(X[:60, :1])
    )
    assert p.mass(100).mean() == pytest.approx(y.mean() / 100, abs=0.08)
    np.testing.assert_allclose(p.mass(0) + p.mass(100), 1, atol=0.03)


def test_a_design_value_stays_high_where_results_reach_their_upper_bound():
    heat = np.repeat(np.arange(6.0), 8)
    cure = np.minimum(65 + 9 * heat + 4 * E[:48], 100)
    model = Regressor(bounds=(0, 100), settings={"effort": "quick"}).fit(heat[:, None], cure)
    assert 80 < model.tolerance_bound([[5.0]])[0] <= 100


def test_one_weight_that_outweighs_all_others_is_refused():
    with pytest.raises(InputError, match="weight"):
        Regressor().fit(X[:60], E[:60], sample_weight=np.r_[1e4, np.ones(59)])

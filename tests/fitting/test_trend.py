"""Directions and laws: what the engineer knows of the inputs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from aleator import Regressor, load
from aleator.core.errors import InputError
from aleator.decisions.importance import traced

pytestmark = pytest.mark.filterwarnings("ignore:Some (rows|bounds)")
QUICK = {"parts": ["linear", "quantile_trees", "multiscale"], "effort": "quick"}
LEVELS = [0.005, 0.05, 0.5, 0.95, 0.995]


def lives(rows=60, seed=0, exponent=-6.0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(
        {"stress": rng.uniform(200, 400, rows), "celsius": rng.choice([60.0, 90, 120], rows)}
    )
    return x, true_life(x, exponent) * np.exp(0.4 * rng.normal(size=rows))


def true_life(x, exponent=-6.0):
    arrhenius = np.exp(0.5 * 11604.5 * (1 / (x["celsius"] + 273.15) - 1 / 363.15))
    return (1e4 * (x["stress"] / 300) ** exponent * arrhenius).to_numpy()


@pytest.fixture(scope="module")
def lawful():
    x, y = lives()
    laws = {"stress": "power", "celsius": "arrhenius_celsius"}
    return Regressor(settings=QUICK, laws=laws).fit(x, np.minimum(y, 1e5), censored=y > 1e5)


@pytest.fixture(scope="module")
def shared(lawful, tmp_path_factory):
    path = tmp_path_factory.mktemp("laws") / "m"
    lawful.save(path)
    whole = load(path)
    Path(f"{path}.private").unlink()
    return whole, load(path)


def answers(model, x):
    bounds = [
        model.tolerance_bound(x, *asked)
        for asked in [(0.9, 0.95, "lower"), (0.99, 0.95, "lower"), (0.95, 0.8, "upper")]
    ]
    return np.column_stack(
        [model.predict_distribution(x).quantiles(LEVELS), model.predict(x), *bounds]
    )


def test_the_slopes_agree_with_lifelines(lawful):
    lifelines = pytest.importorskip("lifelines")
    x, y = lives()
    terms = {"stress": np.log(x["stress"]), "celsius": 11604.5 / (x["celsius"] + 273.15) - 32}
    frame = pd.DataFrame(terms | {"life": np.minimum(y, 1e5), "failed": y <= 1e5})
    peer = lifelines.LogNormalAFTFitter().fit(frame, "life", "failed").summary.loc["mu_"]
    estimates = lawful.fitted_.first.trend.estimates * [[1], [-1 / 11604.5]]
    np.testing.assert_allclose(estimates[:, 0], peer.loc[list(terms), "coef"], rtol=0.01)
    half_widths = np.abs(estimates[:, 1] - estimates[:, 0])
    np.testing.assert_allclose(half_widths, 2.06 * peer.loc[list(terms), "se(coef)"], rtol=0.05)
    assert f"an activation energy of {estimates[1, 0]:.3g} eV (95 % interval" in lawful.explain()


def test_a_law_carries_the_trend_far_beyond_the_tests(lawful, shared):
    x = pd.DataFrame({"stress": [100, 800, 300, 120], "celsius": [90, 90, 20, 200]})
    for model in (lawful, *shared):
        lower, upper = model.predict_interval(x)
        assert ((lower < true_life(x)) & (true_life(x) < upper) & (upper < 25 * lower)).all()
    np.testing.assert_array_equal(answers(lawful, x), answers(shared[0], x))
    assert shared[1].laws == lawful.laws


@pytest.mark.parametrize("name", ["stress", "celsius"])
def test_every_answer_falls_in_both_models(lawful, shared, name):
    x = pd.DataFrame({"stress": 250.0, "celsius": 100.0}, range(80))
    x[name] = np.linspace(0.1, 2.5, 80) * x[name]
    for model in (lawful, shared[1]):
        assert (np.diff(np.log(answers(model, x)), axis=0) < 1e-9).all()
        assert (np.diff(model.tolerance_bound(x)) < 0).all()


def test_solve_follows_a_law_far_out(lawful):
    x = pd.DataFrame({"celsius": [60.0, 120]})
    stress = lawful.solve(x, "stress", 1e8)
    assert (stress < 130).all()
    np.testing.assert_allclose(
        lawful.tolerance_bound(x.assign(stress=stress)[["stress", "celsius"]]), 1e8, rtol=1e-3
    )


@pytest.mark.parametrize("model", ["auto", "extra_trees"])
def test_directions_hold_with_piles_and_keep_an_interaction(model):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(400, 3))
    mean = (x[:, 0] - x[:, 1] ** 2 + 0.4) * (1 + 2 * (x[:, 2] > 0.5))
    y = np.maximum(mean + 0.25 * rng.normal(size=400), 0)
    free = Regressor(model, settings=QUICK if model == "auto" else {}, bounds=(0, None))
    kept = clone(free).set_params(monotone={0: 1, 1: -1})
    scores = [
        m.fit(x[:150], y[:150]).predict_distribution(x[150:]).crps(y[150:]) for m in (free, kept)
    ]
    assert scores[1].mean() < 1.03 * scores[0].mean()
    for column, sign in kept.monotone.items():
        along = np.tile([0.6, 0.3, 0.7], (50, 1))
        along[:, column] = np.linspace(-0.5, 1.5, 50)
        np.testing.assert_array_less(
            -1e-9, (sign * np.diff(answers(kept, along), axis=0)).min(axis=0)
        )


def test_a_gap_in_a_known_input_widens_the_answer(lawful):
    x = pd.DataFrame({"stress": [np.nan, 300], "celsius": 90})
    lower, upper = lawful.predict_interval(x)
    assert lower[0] < lower[1] < upper[1] < upper[0]


@pytest.mark.parametrize(
    ("known", "bend", "message"),
    [
        ({"monotone": {"stress": 1}}, 0, 'only rises with "stress"'),
        ({"laws": {"stress": "power"}}, 20, 'contradict a power law in "stress"'),
    ],
)
def test_the_fit_says_if_the_rows_contradict_it(known, bend, message):
    x, y = lives(120)
    y = y * np.exp(bend * np.log(x["stress"] / 300) ** 2)
    model = Regressor("bayesian_ridge", settings={"target_link": "log"}, **known)
    with pytest.warns(UserWarning, match=message):
        model.fit(x, y)
    assert message in model.explain()


def test_true_knowledge_is_seldom_contradicted():
    model = Regressor(
        "bayesian_ridge", laws={"stress": "power"}, monotone={"stress": -1, "celsius": -1}
    )
    trends = [model.fit(*lives(30, seed)).fitted_.first.trend for seed in range(30)]
    assert sum(trend.bends.any() or trend.goes_back.any() for trend in trends) <= 1
    assert sum(trend.estimates[0, 1] < -6 < trend.estimates[0, 2] for trend in trends) >= 26


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"laws": {"stres": "power"}}, 'Did you mean "stress"'),
        ({"laws": {"stress": "basquin"}}, "no law"),
        ({"monotone": {"stress": 2}}, "takes 1 if"),
        ({"monotone": [1, -1]}, "dictionary"),
        ({"laws": {"offset": "power"}}, "must be above 0"),
        ({"monotone": {"rig": 1}}, "two different values"),
    ],
)
def test_mistakes_are_named(known, message):
    x, y = lives()
    with pytest.raises(InputError, match=message):
        Regressor("bayesian_ridge", **known).fit(x.assign(offset=x["stress"] - 300, rig=1), y)


def test_a_law_refuses_values_that_it_has_no_answer_for(lawful):
    x, y = lives()
    with pytest.raises(InputError, match="target above zero"):
        Regressor(laws={"stress": "power"}).fit(x, y - y.min())
    with pytest.raises(InputError, match='"stress" follows a power law'):
        lawful.predict(x.assign(stress=-1.0))


def test_a_drawn_curve_follows_a_knee():
    def curves(stress):
        return np.exp(12 + 8 / (1 + np.exp((stress - 230) / 4))) * np.array([[1], [0.5], [2]])

    at, drawn = traced(curves, np.linspace(200, 500, 40))
    fine = np.linspace(200, 500, 2000)
    np.testing.assert_allclose(np.interp(fine, at, drawn[0]), curves(fine)[0], rtol=0.03)


def test_fit_says_what_matters_first_and_explain_draws_the_design_curve(run):
    x, y = lives()
    x.assign(hours=[f">{1e5}" if each > 1e5 else each for each in y]).to_csv("l.csv", index=False)
    fit = ("fit", "l.csv", "--target", "hours", "--model", "gp_matern", "--keep-rows", "--out", "m")
    assert "such as stress=power" in run(*fit, "--law", "power")[0]
    assert "in both" in run(*fit, "--rises-with", "Stress", "--falls-with", "stress")[0]
    code, printed = run(*fit, "--law", "Stress=power", "--falls-with", "celsius")
    assert (code, printed.splitlines()[0]) == (0, "Fitted to 60 rows.")
    assert (load("m").laws, load("m").monotone) == ({"stress": "power"}, {"celsius": -1})
    assert run("explain", "m", "--out", "page")[0] == 0
    assert "The design curve for stress" in Path("page/report.html").read_text("utf-8")


def test_the_shared_corners_give_no_tested_value_away():
    x, y = lives(rows=41)  # so that each octile is one of the tests
    model = Regressor("bayesian_ridge", monotone={"stress": 1}).fit(x, -np.log(y))
    corners = model.fitted_.first.trend.index.corners[0]
    inner = ((corners - 0.2 * np.linspace(corners[0], corners[-1], len(corners))) / 0.8)[1:-1]
    tested = np.sort(x["stress"])
    assert np.abs(inner[:, None] - tested).min() > 1e-6
    np.testing.assert_allclose(inner, tested[5:-1:5], atol=15)

"""Error bars for the particular case, on processes whose truth is known.

A linear model stands in for `auto` where the mean is linear: the error model is the same for any.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator import Regressor, load
from aleator.core.observations import Observations
from aleator.fitting.errors.shapes import BODIES, Noise

pytestmark = pytest.mark.filterwarnings("ignore:Some ")
NEW = np.linspace([0.1, 0.9], [0.9, 0.1], 9)


def linear(**settings):
    return Regressor("bayesian_ridge", settings={"error_model": True} | settings)


def quick(**settings):
    return Regressor(settings={"effort": "quick"} | settings)


def generators(count):
    return map(np.random.default_rng, range(count))


def coverage_and_widening(truth, ends):
    lower, upper = ends
    exact = truth.ppf(0.95) - truth.ppf(0.05)
    return np.mean(truth.cdf(upper) - truth.cdf(lower)), np.mean((upper - lower) / exact)


def assert_holds(found, least, widest):
    coverage, widening = np.mean(found, axis=0)
    assert coverage > least
    assert widening < widest


def errors(y):
    return Observations(np.ones((len(y), 1)), y)


def test_normal_noise_has_the_posterior_of_the_textbook():
    y = np.random.default_rng(0).normal(3, 2, 20)
    noise, levels = (
        Noise.fit(errors(y), None, np.random.default_rng(1), "normal"),
        [0.05, 0.5, 0.95],
    )
    means = stats.t(19, y.mean(), y.std(ddof=1) / 20**0.5).ppf(levels)
    scales = y.std(ddof=1) * np.sqrt(19 / stats.chi2.isf(levels, 19))
    np.testing.assert_allclose(np.quantile(noise.offset, levels), means, atol=0.12)
    np.testing.assert_allclose(np.quantile(noise.scale, levels), scales, rtol=0.05)


def test_the_posterior_over_shapes_is_that_of_a_long_markov_chain():
    rng = np.random.default_rng(0)
    y = -rng.gumbel(size=30)
    laws, priors = zip(*BODIES.values(), strict=True)

    def log_posterior(body, centre, log_scale):
        z = (y - centre[:, None]) / np.exp(log_scale)[:, None]
        each = np.array([law.logpdf(z).sum(axis=1) for law in laws]) + np.log(priors)[:, None]
        return each[body, np.arange(len(body))] - len(y) * log_scale

    chains = 2000
    state = np.zeros(chains, int), np.full(chains, y.mean()), np.full(chains, np.log(y.std()))
    now = log_posterior(*state)
    for _ in range(120):
        steps = 0.17 * rng.normal(size=(2, chains))
        proposed = rng.integers(len(laws), size=chains), state[1] + steps[0], state[2] + steps[1]
        then = log_posterior(*proposed)
        taken = np.log(rng.random(chains)) < then - now
        state = tuple(np.where(taken, a, b) for a, b in zip(proposed, state, strict=True))
        now = np.where(taken, then, now)
    tenths = state[1] + np.exp(state[2]) * np.array([law.ppf(0.1) for law in laws])[state[0]]

    noise = Noise.fit(errors(y), None, rng)
    ours = noise.offset - noise.depth(np.array([0.1]), 1)[0]
    shares = [np.bincount(body, minlength=len(laws)) / len(body) for body in (noise.body, state[0])]
    np.testing.assert_allclose(*shares, atol=0.05)
    np.testing.assert_allclose(*(np.quantile(q, [0.05, 0.5]) for q in (ours, tenths)), atol=0.12)


def test_plain_noise_costs_next_to_nothing():
    truth, found = stats.norm(NEW @ [3, 1], 1), []
    for rng in generators(6):
        x = rng.uniform(size=(200, 2))
        model = linear().fit(x, x @ [3, 1] + rng.normal(size=200))
        found.append(coverage_and_widening(truth, model.predict_interval(NEW)))
    assert_holds(found, 0.88, 1.08)


def test_defects_keep_their_rate_unless_they_are_mistakes(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(120, 2))
    y = 500 + 30 * x[:, 0] + 5 * rng.normal(size=120)
    y[:6] -= np.linspace(70, 140, 6)
    real, mistakes = (quick(wild_values=kind).fit(x, y) for kind in ("real", "mistakes"))
    p = real.predict_distribution(NEW)
    assert 0.025 < p.cdf(470.0).mean() < 0.09
    assert mistakes.predict_distribution(NEW).cdf(470.0).mean() < 0.003
    np.testing.assert_allclose(p.median, 500 + 30 * NEW[:, 0], atol=4)
    assert "wild_values" in real.explain()
    real.save(tmp_path / "m")
    np.testing.assert_allclose(
        load(tmp_path / "m").predict_distribution(NEW).cdf(470.0), p.cdf(470.0)
    )


def test_a_bound_lies_beyond_the_quantile_that_it_is_for():
    for rng in generators(4):
        x = rng.uniform(size=(60, 2))
        model = linear().fit(x, x[:, 0] + rng.standard_t(3, size=60))
        for content in (0.9, 0.99):
            low, high = model.predict_distribution(NEW).quantiles([1 - content, content]).T
            assert (model.tolerance_bound(NEW, content) <= low).all()
            assert (model.tolerance_bound(NEW, content, side="upper") >= high).all()


def test_an_unseen_label_gets_the_scatter_between_labels():
    truth, unseen, known = stats.norm(2 * NEW[:, 0], np.hypot(4, 1)), [], []
    for rng in generators(5):
        x, maker, effects = rng.uniform(size=80), np.arange(80) % 10, 4 * rng.normal(size=10)
        table = pd.DataFrame({"x": x, "maker": [f"m{i}" for i in maker]})
        model = linear().fit(table, 2 * x + effects[maker] + rng.normal(size=80))
        for name, law, found in (
            ("new", truth, unseen),
            ("m0", stats.norm(2 * NEW[:, 0] + effects[0]), known),
        ):
            new = pd.DataFrame({"x": NEW[:, 0], "maker": name})
            found.append(coverage_and_widening(law, model.predict_interval(new)))
    assert_holds(unseen, 0.82, 1.5)
    assert_holds(known, 0.82, 1.4)


def test_few_batches_leave_a_new_one_uncertain():
    truth, found = stats.norm(NEW @ [3, 0], np.hypot(2, 1)), []
    for rng in generators(30):
        x, batch = rng.uniform(size=(45, 2)), np.arange(45) % 3
        y = x @ [3, 0] + 2 * rng.normal(size=3)[batch] + rng.normal(size=45)
        found.append(coverage_and_widening(truth, linear().fit(x, y, batch).predict_interval(NEW)))
    assert_holds(found, 0.84, 2.2)


def test_the_one_noisy_label_is_wide_and_the_others_are_not():
    found = {"a": [], "b": []}
    for rng in generators(5):
        x, kind = rng.uniform(size=100), np.array(list("abcd"))[np.arange(100) % 4]
        y = 5 * x + np.where(kind == "a", 4, 1) * rng.normal(size=100)
        model = linear().fit(pd.DataFrame({"x": x, "kind": kind}), y)
        for name, scale in (("a", 4), ("b", 1)):
            ends = model.predict_interval(pd.DataFrame({"x": NEW[:, 0], "kind": name}))
            found[name].append(coverage_and_widening(stats.norm(5 * NEW[:, 0], scale), ends))
    for each in found.values():
        assert_holds(each, 0.83, 1.35)


def test_repeated_readings_are_not_new_specimens():
    truth, found = stats.norm(NEW @ [3, 2], np.hypot(1, 0.1)), []
    for rng in generators(6):
        specimen = np.arange(120) // 4
        x, own = rng.uniform(size=(30, 2))[specimen], rng.normal(size=30)[specimen]
        model = quick().fit(x, x @ [3, 2] + own + 0.1 * rng.normal(size=120))
        found.append(coverage_and_widening(truth, model.predict_interval(NEW)))
    assert_holds(found, 0.8, 1.6)


@pytest.mark.parametrize(("step", "least", "most"), [(0.5, 1.8, 6), (0.0, 0.9, 1.6)])
def test_intervals_grow_with_the_horizon_if_the_level_drifts(step, least, most):
    growth = []
    for rng in generators(4):
        table = pd.DataFrame({"day": np.arange(100.0), "x": rng.uniform(size=100)})
        y = table["x"] + np.cumsum(step * rng.normal(size=100)) + rng.normal(size=100)
        model = linear().fit(table, y, time="day")
        lower, upper = model.predict_interval(pd.DataFrame({"day": [99.0, 150.0], "x": 0.5}))
        growth.append((upper - lower)[1] / (upper - lower)[0])
    assert least < np.mean(growth) < most


def test_intervals_widen_beyond_the_range_of_an_input_that_matters():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(150, 2))
    model = linear().fit(x, 10 * x[:, 0] + rng.normal(size=150))
    lower, upper = model.predict_interval([[0.5, 0.5], [0.5, 1.6], [1.6, 0.5]])
    inside, idle, relevant = upper - lower
    assert relevant > 1.4 * inside
    assert idle < 1.25 * inside


def test_only_a_target_that_presses_against_zero_stays_above_it():
    rng = np.random.default_rng(3)
    x = np.column_stack([np.linspace(0, 1, 60), rng.uniform(size=60)])
    margin = 0.7 + 9 * x[:, 0] + 0.5 * rng.normal(size=60)
    life = np.exp(4 * x[:, 0] + rng.normal(size=60))
    assert margin.min() > 0
    chances = [
        quick().fit(x, y).predict_distribution([[0.0, 0.5]]).cdf(0.0)[0] for y in (margin, life)
    ]
    assert chances[0] > 0.01
    assert chances[1] == 0


def test_a_few_gaps_that_all_say_the_same_are_heeded():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(100, 2))
    x[:7, 1] = np.nan
    y = x[:, 0] + np.nan_to_num(x[:, 1], nan=4) + 0.2 * rng.normal(size=100)
    assert linear().fit(x, y).predict([[0.5, np.nan]]) == pytest.approx(4.5, abs=0.3)

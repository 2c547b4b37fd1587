import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator import Regressor, load
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.decisions.handbook import extreme_value_bound
from aleator.decisions.tolerance import SIDES
from simulations import benchmark

SIMULATION = benchmark("tolerance")


def normal_factor(count, content):
    return stats.nct.ppf(0.95, count - 1, stats.norm.ppf(content) * count**0.5) / count**0.5


def one_condition(y, groups=None, model="constant"):
    x = pd.DataFrame({"condition": ["dry"] * len(y)})
    return Regressor(model).fit(x, y, groups), x[:1]


@pytest.mark.filterwarnings("ignore:Too few")
@pytest.mark.parametrize("content", [0.9, 0.99])
def test_one_condition_gives_the_exact_normal_bound_on_either_side(content):
    y = np.random.default_rng(0).normal(140, 6, 18)
    model, x = one_condition(y, model="auto")
    reach = normal_factor(18, content) * y.std(ddof=1)
    lower, upper = (model.tolerance_bound(x, content, side=s, shape="normal") for s in SIDES)
    assert (lower, upper) == (pytest.approx(y.mean() - reach), pytest.approx(y.mean() + reach))
    logs = np.log(y)
    expected = np.exp(logs.mean() - normal_factor(18, content) * logs.std(ddof=1))
    assert model.tolerance_bound(x, content, shape="lognormal") == pytest.approx(expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_weibull_bound_has_its_confidence(sign):
    rng, law = np.random.default_rng(0), stats.gumbel_l(5, 0.1)
    samples = (Observations(np.ones((8, 1)), law.rvs(8, random_state=rng)) for _ in range(600))
    bounds = np.array([extreme_value_bound(rows, 0.9, 0.8, sign) for rows in samples])
    truth = law.ppf(0.1 if sign > 0 else 0.9)
    assert np.mean(sign * bounds < sign * truth) == pytest.approx(0.8, abs=0.04)


def test_batches_give_vangels_bound_and_both_scatters():
    rng, batch = np.random.default_rng(1), np.repeat(np.arange(5), 6)
    y = 100 + 8 * rng.normal(size=5)[batch] + 3 * rng.normal(size=30)
    between, within = 6 * y.reshape(5, 6).mean(1).var(ddof=1), y.reshape(5, 6).var(1, ddof=1).mean()
    k0, k1, u = normal_factor(30, 0.9), normal_factor(5, 0.9), between / within
    k = (k0 - k1 / 6**0.5 + (k1 - k0) * (u / (u + 5)) ** 0.5) / (1 - 6**-0.5)
    model, x = one_condition(y, batch)
    expected = y.mean() - k * np.sqrt(between / 6 + 5 / 6 * within)
    assert model.tolerance_bound(x, shape="normal") == pytest.approx(expected)
    assert (
        f"about {((between - within) / 6) ** 0.5:.3g}, and that within them {within**0.5:.3g}"
        in model.explain()
    )


@pytest.mark.parametrize(
    "name", ["linear", "noise that grows", "skewed down", "batches", "one noisy label"]
)
def test_the_b_basis_is_mostly_on_the_safe_side(name):
    means = pd.DataFrame([SIMULATION.run(name, "bayesian_ridge", s, 60) for s in range(15)]).mean()
    assert means["b_safe"] > 0.85
    # The benchmark's limit is 2, and a mean of 15 fits is uncertain by a tenth.
    assert name != "linear" or means["margin"] < 2.2 * means["exact"]


def test_the_a_basis_allows_for_weibull_scatter():
    truth, rng = stats.weibull_min(20, scale=1000), np.random.default_rng(0)
    fits = (one_condition(truth.rvs(150, random_state=rng)) for _ in range(20))
    bases = np.array(
        [[m.tolerance_bound(x, 0.99, shape=s)[0] for s in (None, "normal")] for m, x in fits]
    )
    default, normal = np.mean(bases < truth.ppf(0.01), axis=0)
    assert default >= 0.85
    assert normal < 0.4
    assert np.median(bases[:, 0]) > truth.ppf(1e-3)


@pytest.mark.filterwarnings("ignore:Some bounds")
def test_autos_bound_needs_no_refit_and_survives_saving(tmp_path):
    arguments, new, values = SIMULATION.draw("skewed up", 0, 80)
    truth = np.quantile(values, 0.1, axis=1)
    model = Regressor(settings={"effort": "quick"}).fit(**arguments)
    model.save(tmp_path / "m")
    assert load(tmp_path / "m").fitted_.first.sample.held_out is not None
    b, a = (load(tmp_path / "m").tolerance_bound(new, content) for content in (0.9, 0.99))
    np.testing.assert_allclose(b, model.tolerance_bound(new))
    assert ((a > 0) & (a < b) & (b < model.predict_distribution(new).quantile(0.1))).all()
    assert np.mean(b < truth) > 0.8


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        (np.arange(8.0), None, "Too few rows"),
        (np.arange(30.0), np.zeros(30), "nothing of a new batch"),
    ],
)
def test_it_says_what_a_bound_lacks(y, groups, message):
    model, x = one_condition(y, groups)
    with pytest.warns(UserWarning, match=message):
        model.tolerance_bound(x)


def test_it_says_when_a_row_is_outside_the_tests():
    x = np.random.default_rng(0).uniform(size=(40, 2))
    y = x[:, 0] + np.random.default_rng(1).normal(size=40)
    with pytest.warns(UserWarning, match="outside the training range"):
        Regressor("bayesian_ridge").fit(x, y).tolerance_bound([[3.0, 0.5]])


@pytest.mark.parametrize(
    "wrong", [{"content": 90}, {"confidence": 1}, {"side": "both"}, {"shape": "bell"}]
)
def test_a_wrong_request_is_named(wrong):
    model, x = one_condition(np.arange(20.0))
    with pytest.raises(InputError, match=next(iter(wrong))):
        model.tolerance_bound(x, **wrong)


def test_an_answer_does_not_jump_beside_a_tested_condition():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(11, size=70), rng.integers(2, size=70)]).astype(float)
    y, batch = 100 - 3 * x[:, 0] + rng.normal(size=70), np.arange(70) % 6
    model = Regressor("bayesian_ridge", settings={"error_model": True}).fit(x, y, batch)
    at, beside = model.tolerance_bound([[5, 0], [5.01, 0]])
    assert at - beside == pytest.approx(0.03, abs=0.05)

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator import Regressor, load
from aleator.core.errors import InputError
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
    assert model.tolerance_bound(x, content) == pytest.approx(y.mean() - reach)
    assert model.tolerance_bound(x, content, side="upper") == pytest.approx(y.mean() + reach)


def test_batches_give_vangels_bound_and_both_scatters():
    rng, batch = np.random.default_rng(1), np.repeat(np.arange(5), 6)
    y = 100 + 8 * rng.normal(size=5)[batch] + 3 * rng.normal(size=30)
    between, within = 6 * y.reshape(5, 6).mean(1).var(ddof=1), y.reshape(5, 6).var(1, ddof=1).mean()
    k0, k1, u = normal_factor(30, 0.9), normal_factor(5, 0.9), between / within
    k = (k0 - k1 / 6**0.5 + (k1 - k0) * (u / (u + 5)) ** 0.5) / (1 - 6**-0.5)
    model, x = one_condition(y, batch)
    expected = y.mean() - k * np.sqrt(between / 6 + 5 / 6 * within)
    assert model.tolerance_bound(x) == pytest.approx(expected)
    assert (
        f"about {((between - within) / 6) ** 0.5:.3g}, and that within them {within**0.5:.3g}"
        in model.explain()
    )


@pytest.mark.parametrize("name", ["linear", "noise that grows", "skewed down", "batches"])
def test_the_b_basis_is_mostly_on_the_safe_side(name):
    trials = [
        SIMULATION.trial(SIMULATION.PROCESSES[name], "bayesian_ridge", s, 60) for s in range(20)
    ]
    means = pd.DataFrame(trials).mean()
    assert means["safe"] > 0.87
    assert name != "linear" or means["margin"] < 2.2 * means["exact"]


def test_autos_bound_needs_no_refit_and_survives_saving(tmp_path):
    x, y, _, new, truth = SIMULATION.draw(SIMULATION.PROCESSES["skewed up"], 0, 80)
    model = Regressor(settings={"effort": "quick"}).fit(x, y)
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
        (np.arange(30.0), np.arange(30) % 2, "Too few batches"),
        (np.arange(30.0), np.zeros(30), "nothing of a new batch"),
        (-np.exp(np.linspace(0, 6, 40)), None, "longer tail"),
    ],
)
def test_it_says_what_a_bound_lacks(y, groups, message):
    model, x = one_condition(y, groups)
    with pytest.warns(UserWarning, match=message):
        model.tolerance_bound(x)


def test_it_says_when_a_row_is_outside_the_tests():
    x, y, *_ = SIMULATION.draw(SIMULATION.PROCESSES["linear"], 0, 40)
    with pytest.warns(UserWarning, match="outside the training range"):
        Regressor("bayesian_ridge").fit(x, y).tolerance_bound([[3.0, 0.5]])


@pytest.mark.parametrize("wrong", [{"content": 90}, {"confidence": 1}, {"side": "both"}])
def test_a_wrong_request_is_named(wrong):
    model, x = one_condition(np.arange(20.0))
    with pytest.raises(InputError, match=next(iter(wrong))):
        model.tolerance_bound(x, **wrong)

import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from aleator import Predictive
from aleator.core.errors import InputError
from aleator.evaluation.scores import score


def random_mixture(seed, df, rows=3):
    rng = np.random.default_rng(seed)
    shape = (rows, 2, 3)
    loc, scale, weight = rng.normal(0, 2, shape), rng.uniform(0.2, 2, shape), rng.random(shape)
    return Predictive.mixture(loc, scale, weight + 0.01, df)


def scipy_cdf(p, row):
    return lambda t: (p.weight[row] * stats.t.cdf(t, p.df[row], p.loc[row], p.scale[row])).sum()


TAILS = [np.inf, 5.0, 1.0, [2.5, np.inf, 30.0]]


def test_gaussian_mixture_scores_equal_scoringrules():
    p, y = random_mixture(0, np.inf, rows=50), np.linspace(-6, 6, 50)
    loc, scale, weight = (a.reshape(50, -1) for a in (p.loc, p.scale, p.weight))
    np.testing.assert_allclose(p.crps(y), scoringrules.crps_mixnorm(y, loc, scale, weight))
    np.testing.assert_allclose(-p.log_prob(y), scoringrules.logs_mixnorm(y, loc, scale, weight))


def test_student_t_scores_equal_scoringrules():
    y = np.array([-300.0, -2, 1, 1.3, 40])
    p = Predictive.mixture(np.ones((5, 1, 1)), 0.7, df=3.0)
    np.testing.assert_allclose(p.crps(y), scoringrules.crps_t(y, 3.0, 1.0, 0.7), rtol=1e-6)
    np.testing.assert_allclose(p.log_prob(y), stats.t.logpdf(y, 3, 1, 0.7))


@pytest.mark.parametrize("df", TAILS)
def test_crps_equals_the_integral_that_defines_it(df):
    p, y = random_mixture(1, df, rows=2), np.array([0.3, -9.0])
    for row, value in enumerate(p.crps(y)):
        cdf = scipy_cdf(p, row)
        below = integrate.quad(lambda t, cdf=cdf: cdf(t) ** 2, -np.inf, y[row])[0]
        above = integrate.quad(lambda t, cdf=cdf: (1 - cdf(t)) ** 2, y[row], np.inf)[0]
        assert value == pytest.approx(below + above, rel=1e-4)


@given(st.integers(0, 1000), st.sampled_from(TAILS), st.floats(1e-6, 1 - 1e-6))
def test_quantiles_invert_an_independent_cdf(seed, df, probability):
    p = random_mixture(seed, df)
    for row, value in enumerate(p.quantile(probability)):
        assert scipy_cdf(p, row)(value) == pytest.approx(probability, abs=1e-9)


def test_quantiles_of_nearly_equal_components_are_finite():
    p = Predictive.mixture(1e6 + np.array([[[0.0], [1e-10]]]), 1.0)
    np.testing.assert_allclose(p.quantile(0.95), 1e6 + stats.norm.ppf(0.95), rtol=1e-12)
    assert (p.quantile(0)[0], p.quantile(1)[0]) == (-np.inf, np.inf)


def test_moments_equal_those_of_the_density():
    p = random_mixture(2, [6.0, np.inf, 9.0], rows=1)

    def moment(power):
        return integrate.quad(lambda t: t**power * np.exp(p.log_prob(t)[0]), -np.inf, np.inf)[0]

    assert moment(0) == pytest.approx(1)
    assert p.mean[0] == pytest.approx(moment(1))
    assert p.std[0] ** 2 == pytest.approx(moment(2) - moment(1) ** 2)


def test_members_disagree_epistemically_and_components_aleatorically():
    members = Predictive.mixture([[[-1.0], [1.0]]], 0.5)
    components = Predictive.mixture([[[-1.0, 1.0]]], 0.5)
    closed_form = Predictive.gaussian([0.0], 0.25, 1.0)
    for p, split in ((members, (0.25, 1)), (components, (1.25, 0)), (closed_form, (0.25, 1))):
        assert (p.aleatoric_variance[0], p.epistemic_variance[0]) == pytest.approx(split)


def test_very_heavy_tails_give_an_infinite_std_and_the_location_as_mean():
    p = Predictive.mixture([[[3.0, 0.0]], [[0.0, 3.0]]], 1.0, [[[1, 0]], [[0, 1]]], [0.9, np.inf])
    assert p.mean.tolist() == [3, 3]
    assert p.std.tolist() == [np.inf, 1]


def test_a_column_of_targets_scores_like_a_vector():
    p, y = random_mixture(3, np.inf), np.arange(3.0)
    np.testing.assert_array_equal(p.log_prob(y[:, None]), p.log_prob(y))
    with pytest.raises(InputError, match="each of 3 rows"):
        p.log_prob(np.zeros(4))
    with pytest.raises(InputError, match=r"such as 0\.9"):
        p.interval(90)


def test_scores_of_the_true_distribution_take_their_expected_values():
    rng = np.random.default_rng(0)
    mean = rng.normal(0, 2, 100_000)
    y = mean + 2 * rng.normal(size=len(mean))
    expected = {
        "nll": stats.norm(0, 2).entropy(),
        "crps": 2 / np.sqrt(np.pi),
        "mae": 2 * np.sqrt(2 / np.pi),
        "mse": 4,
        "r2": 0.5,
        "median_ae": 2 * stats.norm.ppf(0.75),
        "coverage_90": 0.9,
        "width_90": 4 * stats.norm.ppf(0.95),
    }
    scores = score(Predictive.gaussian(mean, 4.0), y)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=0.015)
    assert scores["calibration_error"] < 0.005
    assert score(Predictive.gaussian(mean, 1.0), y)["calibration_error"] > 0.2


def test_one_position_gives_that_row():
    p = Predictive.gaussian([1.0, 2.0, 3.0], [1.0, 4.0, 9.0])
    assert (p[0].mean, p[-1].std, p[np.int64(1)].median) == (1, 3, 2)
    assert [len(row) for row in p] == [1, 1, 1]

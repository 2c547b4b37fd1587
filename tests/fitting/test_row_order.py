"""The order of a table's rows does not matter, however many of them are sampled."""

import numpy as np
import pandas as pd
import pytest

from aleator import Regressor
from aleator.core.seeds import subsample

pytestmark = pytest.mark.filterwarnings("ignore")


def test_a_subsample_takes_from_every_place_of_a_repeating_pattern():
    for period in (2, 3, 5):
        shares = np.bincount(subsample(2000 * period, 2000, 0, "test") % period) / 2000
        np.testing.assert_allclose(shares, 1 / period, atol=0.03)


def test_two_rigs_in_turn_both_calibrate_the_blend():
    rng, rig = np.random.default_rng(0), np.arange(4000) % 2
    x = rng.uniform(size=(4000, 1))
    y = 5 * x[:, 0] + np.array([1, 4])[rig] * rng.normal(size=4000)
    lower, upper = Regressor(settings={"parts": ["linear"]}).fit(x, y).predict_interval(x)
    assert np.mean((lower < y) & (y < upper)) == pytest.approx(0.89, abs=0.03)


def test_two_rigs_in_turn_both_reach_the_design_value():
    y = 100 - 6 * (np.arange(2100) % 2) + np.random.default_rng(0).normal(size=2100)
    (basis,) = Regressor("constant").fit(np.ones((2100, 1)), y).tolerance_bound([[1.0]])
    assert basis == pytest.approx(y.mean() - 1.33 * y.std(), abs=0.2)


def test_targets_with_different_gaps_keep_the_same_rows():
    rng = np.random.default_rng(0)
    x, luck = rng.uniform(size=(30_000, 1)), rng.normal(size=30_000)
    y = pd.DataFrame({"u": luck, "v": -0.9 * luck + 0.19**0.5 * rng.normal(size=30_000)})
    y.loc[0, "v"] = np.nan
    joint = Regressor("bayesian_ridge").fit(x, y).predict_distribution(x[:1])
    assert joint.correlation[0, 1] == pytest.approx(-0.9, abs=0.01)

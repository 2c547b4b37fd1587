"""Where the report on a user's table says that the noise is."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator.report.sections.noise_pattern import TESTS_PER_INPUT, strongest


def errors(x, spread, rng, name="load"):
    return pd.Series(x, name=name), pd.Series(np.abs(rng.normal(0, spread, len(x))))


@pytest.mark.parametrize(
    ("loud", "where"),
    [
        (lambda x: x > 0, "is high"),
        (lambda x: x < 0, "is low"),
        (lambda x: abs(x) > 1 / 3, "is either low or high"),
        (lambda x: abs(x) < 1 / 3, "is in the middle of its range"),
    ],
)
@pytest.mark.parametrize("levels", [None, [-1.0, -0.5, 0.0, 0.5, 1.0]])
def test_the_noisy_part_of_an_input_is_named(loud, where, levels):
    rng = np.random.default_rng(0)
    x = rng.choice(levels, 1500) if levels else rng.uniform(-1, 1, 1500)
    values, size = errors(x, np.where(loud(x), 4.0, 1.0), rng)
    values[::10] = np.nan
    pattern = strongest(values, size)
    assert pattern.where == where
    assert pattern.pvalue < 1e-6
    median = stats.halfnorm.median()
    assert (pattern.noisy, pattern.quiet) == pytest.approx((4 * median, median), rel=0.2)


def test_one_noisy_tail_is_not_taken_for_two():
    rng = np.random.default_rng(0)
    for _ in range(20):
        x = rng.uniform(size=500)
        assert strongest(*errors(x, np.where(x > 0.85, 8.0, 1.0), rng)).where == "is high"


def test_a_rare_category_holds_or_does_not():
    rng = np.random.default_rng(0)
    x = (rng.uniform(size=500) < 0.15).astype(float)
    assert strongest(*errors(x, 1 + 4 * x, rng, "kiln = old")).where == "holds"
    assert strongest(*errors(x, 5 - 4 * x, rng, "kiln = old")).where == "does not hold"


def test_even_noise_shows_a_pattern_no_more_often_than_the_level_allows():
    rng = np.random.default_rng(0)
    pvalues = [strongest(*errors(rng.normal(size=90), 1.0, rng)).pvalue for _ in range(400)]
    assert np.mean(np.array(pvalues) < 0.05 / TESTS_PER_INPUT) <= 0.05

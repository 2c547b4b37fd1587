"""Targets that take few values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aleator import Regressor, load
from aleator.core.observations import Observations
from aleator.distributions.predictive import Predictive
from aleator.evaluation.scores import covered
from aleator.fitting.steps import Steps

QUICK = {"effort": "quick"}
LEVELS = np.linspace(0.01, 0.99, 50)


def ratings(rows, seed):
    """From 1 to 5 in halves."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    return x, np.round(2 * (3 + 0.5 * x[:, 0] + 0.2 * rng.normal(size=rows))).clip(2, 10) / 2


@pytest.fixture(scope="module")
def model():
    return Regressor(settings=QUICK).fit(*ratings(150, 0))


def test_rounding_gives_each_step_the_probability_of_its_cell():
    p = Steps(0.1, 0.5, 6, low=0.0).rounded(Predictive.gaussian([1.0, 40.0], 0.7**2))
    law = stats.norm(1, 0.7)
    np.testing.assert_allclose(p[0].mass(1.1), law.cdf(1.35) - law.cdf(0.85), rtol=1e-6)
    np.testing.assert_allclose(p[0].mass(0.1), law.cdf(0.35), rtol=1e-6)
    assert p.median.tolist() == [1.1, 40.1]
    draws = p.sample(40_000, 0)
    by_draws = np.abs(draws - 1.6).mean(axis=1) - np.abs(draws - draws[:, ::-1]).mean(axis=1) / 2
    np.testing.assert_allclose(p.crps(1.6), by_draws, rtol=0.02)
    np.testing.assert_allclose([p.mean, p.std], [draws.mean(axis=1), draws.std(axis=1)], rtol=0.02)


def test_every_answer_is_a_value_that_can_occur_also_in_a_shared_model(model, tmp_path):
    model.save(tmp_path / "m")
    Path(tmp_path / "m.private").unlink()
    x = ratings(200, 1)[0].clip(-2, 2)
    for each in (model, load(tmp_path / "m")):
        p = each.predict_distribution(x)
        answers = [
            p.quantiles(LEVELS),
            p.sample(50, 0),
            *each.predict_interval(x),
            each.tolerance_bound(x),
        ]
        assert (np.column_stack(answers) % 0.5 == 0).all()


def test_it_is_sharper_than_a_density_and_holds(model):
    x, y = ratings(1500, 2)
    smooth = Regressor(settings=QUICK | {"target_steps": "none"}).fit(*ratings(150, 0))
    p = model.predict_distribution(x)
    assert p.crps(y).mean() < 0.9 * smooth.predict_distribution(x).crps(y).mean()
    assert covered(p, y, np.array([0.9])).mean() == pytest.approx(0.9, abs=0.04)
    assert (p.epistemic_variance > 0).all()


def test_a_step_that_was_not_seen_keeps_some_probability():
    x, y = ratings(150, 0)
    p = (
        Regressor(settings=QUICK)
        .fit(x[y != 3.5], y[y != 3.5])
        .predict_distribution([[1, 0], [3, 0]])
    )
    assert p.mass(3.5)[0] > 0.05
    assert p.mass(y.max() + 0.5)[1] > 1e-3


@pytest.mark.parametrize(
    ("values", "size"),
    [
        ([0.1, 0.3, 0.7], 0.2),
        ([-5, 0, 20], 5),
        ([1 / 3, 2 / 3, 1], None),
        ([1, 2, 500], None),
        ([1e17, 2e17], None),
        (np.arange(40), None),
    ],
)
def test_a_scale_is_found_only_where_the_rows_show_one(values, size):
    steps = Steps.of(Observations(np.arange(60.0)[:, None], np.resize(values, 60).astype(float)))
    assert (steps and steps.size) == size
    if steps:
        assert steps.nearest(np.array(values) + 0.4 * size).tolist() == list(values)


def test_copies_of_a_few_rows_show_no_scale():
    x = np.repeat([0.0, 1, 2], 20)
    assert Steps.of(Observations(x[:, None], 2 * x)) is None


@pytest.mark.parametrize("wild_values", ["real", "mistakes"])
def test_wild_targets_off_the_scale_do_not_pass_for_its_step(wild_values):
    (x, y), (new_x, _) = ratings(150, 0), ratings(200, 1)
    y[:12] += np.pi * np.arange(4, 40, 3) * np.resize([1, -1], 12)
    spoiled = Regressor(settings=QUICK | {"wild_values": wild_values}).fit(x, y)
    # Rounding alone gives a standard deviation of 0.14, and the noise adds 0.2.
    lower, upper = spoiled.predict_distribution(new_x).interval(0.5)
    assert np.mean(upper - lower) < 0.5
    assert bool(spoiled.fitted_.first.steps) == (wild_values == "mistakes")


def test_mistakes_leave_the_scale_of_a_table_with_gaps_and_labels():
    x, y = ratings(150, 0)
    frame = pd.DataFrame(x).rename(columns=str).assign(kind=np.resize(["a", "b", None], 150))
    frame.iloc[::7, 0], y[:6] = np.nan, y[:6] + np.pi * np.arange(10, 16)
    settings = {"wild_values": "mistakes", "target_steps": "infer"}
    spoiled = Regressor("bayesian_ridge", settings=settings).fit(frame, y)
    assert spoiled.fitted_.first.steps.size == Steps.of(Observations(x[6:], y[6:])).size

import numpy as np
import pandas as pd
import pytest

from aleator import Regressor
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.decisions.beliefs import Beliefs
from aleator.models.gp.multiscale import MultiscaleGp, joint_posterior
from aleator.models.interface import Task
from aleator.models.settings import MultiscaleGpSettings
from simulations import benchmark

GRID = np.linspace(0, 1, 201)[:, None]


@pytest.fixture(scope="module")
def hill():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(30, 1))
    y = {"strength": -((x[:, 0] - 0.7) ** 2), "cost": x[:, 0]}
    return Regressor("gp_matern").fit(x, pd.DataFrame(y) + 0.01 * rng.normal(size=(30, 2)))


def test_picks_go_for_the_goal_and_are_no_near_copies(hill):
    candidates = np.repeat(GRID, 3, axis=0)
    best = candidates[hill.suggest(candidates, 4), 0]
    assert best[0] == pytest.approx(0.7, abs=0.08)
    assert np.diff(np.sort(best)).min() > 0.02
    assert GRID[hill.suggest(GRID, 1, "minimize"), 0] < 0.05
    assert GRID[hill.suggest(GRID, 1, target="cost"), 0] > 0.95


def test_a_limit_on_another_target_is_kept(hill):
    picked = GRID[hill.suggest(GRID, 1, require={"cost": (None, 0.4)}), 0]
    assert 0.33 < picked < 0.42


def test_every_candidate_can_be_picked_once(hill):
    assert sorted(hill.suggest(np.zeros((4, 1)), 4)) == [0, 1, 2, 3]


def test_learning_goes_where_there_are_no_tests_and_not_where_the_noise_is():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(0, 0.35, 80), rng.uniform(0.65, 1, 80)])
    y = np.sin(9 * x) + np.where(x > 0.8, 0.8, 0.05) * rng.normal(size=160)
    picks = GRID[Regressor().fit(x[:, None], y).suggest(GRID, 2, "learn"), 0]
    assert 0.35 < picks[0] < 0.65
    assert picks[1] < 0.8


def test_a_replay_needs_fewer_tests_than_random_choice():
    simulation, rng = benchmark("suggest"), np.random.default_rng(0)
    x = rng.uniform(size=(500, 3))
    y = -((x - 0.7) ** 2).sum(axis=1) + 0.01 * rng.normal(size=500)
    assert simulation.replay(x, y, simulation.by_suggest, 0) <= 10  # chance takes 35


def test_joint_draws_have_the_fits_doubt_and_follow_near_rows(hill):
    fitted, x = hill.fitted_.first, np.array([[1.3], [1.31], [-0.3]])
    drawn, predicted = Beliefs.of(fitted, x)._replace(mean=None).draws(), fitted.predict(x)
    np.testing.assert_allclose(drawn.var(axis=1), predicted.epistemic_variance, rtol=0.2)
    near, far = np.corrcoef(drawn)[0, 1:]
    assert near > 0.95 > 0.5 > abs(far)


def test_the_joint_posterior_has_the_predictors_means_and_variances():
    rng, gp = np.random.default_rng(0), MultiscaleGp(MultiscaleGpSettings())
    x = rng.normal(size=(40, 2))
    state = gp.fit_one(Task(Observations(x[:30], np.sin(x[:30]).sum(axis=1)))).state
    (mean, covariance), each = joint_posterior(state, x[30:]), gp.predictor(state)(x[30:])
    np.testing.assert_allclose(mean, each.mean, atol=1e-4)
    np.testing.assert_allclose(covariance.diagonal(), each.epistemic_variance, atol=1e-5)


@pytest.mark.parametrize(
    "wrong", [{"count": 0}, {"count": 999}, {"goal": "maximise"}, {"target": "x"}]
)
def test_a_wrong_request_is_named(hill, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        hill.suggest(GRID, **wrong)


def test_a_candidate_with_a_gap_comes_last():
    x = np.linspace(0, 1, 30)[:, None]
    y = x[:, 0] + np.random.default_rng(0).normal(size=30) / 20
    model = Regressor("bayesian_ridge").fit(x, y)
    for goal in ("maximize", "learn"):
        assert model.suggest([[np.nan], [0.2], [0.6]], 3, goal)[-1] == 0


def test_every_goal_keeps_to_limits_that_can_be_met(hill):
    for goal in ("maximize", "learn", "meet"):
        assert GRID[hill.suggest(GRID, 10, goal, require={"cost": (None, 0.2)})].max() < 0.22
    with pytest.raises(InputError, match="needs limits"):
        hill.suggest(GRID, goal="meet")


def test_a_row_that_was_tested_comes_last(hill):
    tested = hill.fitted_.first.sample.rows.x
    best = tested[np.abs(tested - 0.7).argmin()]
    assert hill.suggest([best, [0.1], [0.3]], 3)[-1] == 0

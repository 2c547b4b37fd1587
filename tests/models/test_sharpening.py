"""What makes `auto` sharper and quicker: retouching, single precision, ridge and its threads."""

import threading
import time

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from aleator import Regressor
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.parallel import on_cores, side_by_side
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts import ridge
from aleator.models.auto.retouching import Retouch
from aleator.models.folds import make_folds
from aleator.models.gp import multiscale
from aleator.models.interface import Task
from aleator.models.settings import MultiscaleGpSettings


def test_retouching_finds_a_familys_bias_and_its_scatter():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(3, size=(600, 2)), rng.normal(size=600)])
    y = (x[:, 0] == 0) + np.where(x[:, 1] == 0, 1.5, 0.5) * rng.normal(size=600)
    blended = Predictive.gaussian(np.full(600, 1 / 3), 1.0)
    retouch, held = Retouch.learn(make_folds(Observations(x, y), 0), blended, 0)
    new = retouch.predictor()(np.array([[0.0, 1, 0], [1, 1, 0], [1, 0, 0]]), blended[:3])
    assert new.mean[0] - new.mean[1] == pytest.approx(1, abs=0.25)
    assert new.std[2] / new.std[1] > 1.8
    assert held.crps(y).mean() < 0.9 * blended.crps(y).mean()


def test_errors_without_a_pattern_are_seldom_retouched():
    def is_retouched(seed):
        x = np.random.default_rng(seed).normal(size=(150, 4))
        folds = make_folds(Observations(x[:, 1:], x[:, 0]), 0)
        return Retouch.learn(folds, Predictive.gaussian(np.zeros(150), 1.0), 0) is not None

    assert sum(map(is_retouched, range(12))) <= 2


@pytest.fixture(scope="module")
def gp():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 2))
    rows = Observations(x, np.sin(x[:, 0]) + 0.1 * rng.normal(size=80))
    return multiscale.MultiscaleGp(MultiscaleGpSettings()).fit_one(Task(rows)).state, rows


def test_single_precision_gives_the_same_gradient(gp):
    state, rows = gp
    rank = multiscale.ranks(rows.x, state["knots"])
    (a, single), (b, double) = (
        multiscale.marginal_nll(state, rows, rank, kind) for kind in (np.float32, np.float64)
    )
    assert a == pytest.approx(b, abs=0.02)
    for name in double:
        np.testing.assert_allclose(single[name], double[name], atol=0.02)


@pytest.mark.parametrize("inputs", [12, 80])
def test_ridge_agrees_with_scikit_learn(inputs):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 4)) @ rng.normal(size=(4, inputs)) + 0.1 * rng.normal(
        size=(40, inputs)
    )
    y = x[:, 0] + 0.3 * rng.normal(size=40)
    peer = RidgeCV(ridge._PENALTIES).fit(x, y)
    np.testing.assert_allclose(ridge._ridge(Observations(x, y))["slopes"], peer.coef_, atol=1e-6)


def test_the_fit_is_the_same_on_any_number_of_cores():
    x = np.random.default_rng(0).normal(size=(160, 4))
    y = np.maximum(np.sin(x[:, 0]) + 0.2 * x[:, 3], 0)
    settings = {"effort": "quick", "epochs": 60, "skip_parts": False}
    one, three = (
        Regressor(settings=settings, n_jobs=n)
        .fit(x[:100, :3], y[:100])
        .predict_interval(x[100:, :3])
        for n in (1, 3)
    )
    np.testing.assert_array_equal(one, three)
    with pytest.raises(InputError, match="n_jobs"):
        Regressor(n_jobs=0).fit(x, y)


def test_nested_work_uses_all_its_cores_and_no_more():
    busy, seen = set(), []

    def work(item):
        busy.add(threading.get_ident())
        time.sleep(0.03)
        seen.append(len(busy))
        busy.remove(threading.get_ident())
        return 1 / item

    with on_cores(3):
        assert (
            side_by_side(lambda _: side_by_side(work, [1, 2, 4]), range(4)) == [[1, 0.5, 0.25]] * 4
        )
    assert max(seen) == 3
    with pytest.raises(ZeroDivisionError), on_cores(2):
        side_by_side(lambda _: side_by_side(work, [1, 0]), range(3))

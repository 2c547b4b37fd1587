"""Weights and censoring: each model heeds them, or refuses them by name."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from scipy import stats
from test_models import brief

from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.models.interface import Task
from aleator.models.likelihoods import mixture_nll, student_log_tail
from aleator.models.registry import MODELS, build

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (240, 1))
Y = X[:, 0] + 0.2 * RNG.normal(size=240)


@dataclass(frozen=True, eq=False)
class WithErrors(Observations):
    errors: np.ndarray | None = None


def predicted(name, rows, at):
    longer = {"epochs": 120} if MODELS[name].is_network else {}
    (fitted,) = fit_models(build(name, brief(name) | longer), [TrainingSet(rows, 0)])
    return fitted.predict(np.reshape(at, (-1, 1)))


@pytest.mark.parametrize("name", MODELS)
def test_rows_without_weight_move_neither_the_mean_nor_the_spread(name):
    bad = np.arange(240) % 2
    p = predicted(name, Observations(X, Y + 20 * bad, weights=np.where(bad, 1e-7, 1)), X[:50] / 3)
    lower, upper = p.interval(0.68)
    assert p.mean.mean() == pytest.approx(0, abs=0.25)
    assert np.mean(upper - lower) / 2 == pytest.approx(
        Y.std() if name == "constant" else 0.2, rel=0.5
    )


@pytest.mark.parametrize("name", MODELS)
def test_censored_rows_are_heeded_or_refused(name):
    rows = Observations(X, np.minimum(Y, 0.4), censored=(Y > 0.4).astype(int))
    if "censored" in MODELS[name].takes:
        p = predicted(name, rows, 0.7)
        if name == "constant":
            assert p.std[0] > 1.15 * rows.y.std()
        else:
            assert p.mean[0] == pytest.approx(0.7, abs=0.18)
    else:
        with pytest.raises(InputError, match=f'{name} does not take "censored".*deep_ensemble'):
            predicted(name, rows, 0.7)


def test_a_new_field_follows_its_rows_and_is_refused_by_models_that_do_not_know_it():
    rows = WithErrors(X, Y, errors=np.arange(240))
    part = Task(rows).changed(y=2 * Y).with_validation(0.2)
    np.testing.assert_array_equal(part.validation.y, 2 * Y[part.validation.errors])
    with pytest.raises(InputError, match='hvbll does not take "errors"'):
        predicted("hvbll", rows, 0)
    assert predicted("bayesian_ridge", WithErrors(X, Y), 1).mean[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("df", [0.75, 1, 2.5, 10, 150])
def test_the_student_tail_and_its_slope_equal_scipys(df):
    z = torch.tensor([-300, -4, -0.3, 0, 0.3, 1, 4, 30, 1e4], dtype=torch.float64).requires_grad_()
    tail = student_log_tail(z, torch.tensor(df, dtype=torch.float64))
    at, t = z.detach().numpy(), stats.t(df)
    np.testing.assert_allclose(tail.detach()[:-1], t.logsf(at[:-1]), atol=1e-4)
    (slope,) = torch.autograd.grad(tail.sum(), z)
    hazard = np.exp(t.logpdf(at[:-1]) - t.logsf(at[:-1]))
    np.testing.assert_allclose(-slope[:-1], hazard, atol=2e-3)
    assert slope[-1] == pytest.approx(-df / 1e4, rel=1e-2)


@pytest.mark.parametrize("df", [None, 3.0])
def test_a_censored_row_scores_the_mixtures_probability_beyond_it(df):
    mean, scale, weight = np.array([[0.0, 2.0], [1.0, 0.5], [0.3, 0.7]])
    parts = stats.t(df or np.inf, mean, scale)
    heads = [torch.tensor(a).expand(1, 3, 2) for a in (mean, scale**2, np.log(weight))]
    y, side = torch.full((1, 3), 1.2).double(), torch.tensor([[0.0, 1, -1]])
    found = mixture_nll(y, *heads, df and torch.tensor(df).double(), side)
    expected = [weight @ each(1.2) for each in (parts.pdf, parts.sf, parts.cdf)]
    np.testing.assert_allclose((-found[0]).exp(), expected, rtol=1e-4)


def test_rows_with_the_same_gap_are_copies():
    x = np.array([[np.nan, 1], [0, 1], [np.nan, 1]])
    first, other, second = Observations(x, np.ones(3)).copies()
    assert first == second != other

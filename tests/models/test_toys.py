import numpy as np
import pytest

from aleator.core.observations import Observations
from aleator.data.sets import toys
from aleator.data.settings import ToySettings
from aleator.evaluation.noise_fit import noise_fit
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.models.registry import build
from aleator.study.config.files import read_yaml
from project import ROOT

FOUR = [ToySettings(**c["settings"]) for c in read_yaml(ROOT / "config/studies/toys.yaml")["cases"]]


def fitted(name, table, rows, seeds=3, **settings):
    parts = [slice(seed * rows, (seed + 1) * rows) for seed in range(seeds)]
    sets = [
        TrainingSet(Observations(table.x.astype(float), table.y)[p], seed)
        for seed, p in enumerate(parts)
    ]
    return fit_models(build(name, settings), sets)


@pytest.mark.parametrize("inputs", [1, 4])
@pytest.mark.parametrize("equation", [13, 28, 29, 30, 31])
def test_generated_rows_have_the_stated_mean_and_noise(equation, inputs):
    toy = ToySettings(equation=equation, inputs=inputs)
    table = toys.generate({}, toy)
    residual = table.y - toys.true_mean(toy, table.x.astype(float))
    assert (residual**2).mean() == pytest.approx(toys.true_e_noise(toy), rel=0.04)
    assert (residual / toys.true_noise(toy, table.x.astype(float))).std() == pytest.approx(
        1, rel=0.01
    )


def test_the_noise_of_eq_13_is_the_papers():
    assert toys.true_e_noise(ToySettings(equation=13, amplitude=0.05)) == pytest.approx(
        0.052, abs=5e-4
    )


@pytest.mark.parametrize("toy", FOUR, ids=lambda toy: str(toy.equation))
def test_hvbll_learns_the_noise_that_vbll_averages(toy):
    table = toys.generate({}, toy)
    x, y = table.x[-3000:].astype(float), table.y[-3000:]

    def measured(name, rows, seeds):
        ps = [model.predict(x) for model in fitted(name, table, rows, seeds)]
        fits = np.mean([noise_fit(p, y, toys.true_noise(toy, x)) for p in ps], axis=0)
        return -np.mean([p.log_prob(y) for p in ps]), *fits

    nll, correlation, *_ = measured("hvbll", 200, 4)
    assert correlation >= 0.8
    assert nll < measured("vbll", 200, 4)[0]
    _, _, slope, _, middle, noisy = measured("hvbll", 2000, 2)
    assert 0.8 <= slope <= 1.2
    assert 0.85 <= min(middle, noisy) <= max(middle, noisy) <= 0.95


def test_epistemic_variance_grows_away_from_the_data_and_shrinks_with_more():
    table = toys.generate({}, ToySettings(equation=13, amplitude=0.05))
    grid = table.extras["grid"]
    inside = np.abs(grid[:, 0] - 0.5) <= 1
    few, many = (
        np.mean(
            [model.predict(grid).epistemic_variance for model in fitted("hvbll", table, rows)], 0
        )
        for rows in (20, 200)
    )
    assert few[~inside].mean() > 1.5 * few[inside].mean()
    assert many[~inside].mean() > 1.5 * many[inside].mean()
    assert many[inside].mean() < few[inside].mean() / 2

"""The weight of its noise prior, as `hvbll` chooses it."""

import numpy as np
import pytest

import aleator
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.registry import build, resolve_settings

QUICK = {"epochs": 80, "hidden": [8], "features": 4}


def growing_noise(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1.7, 1.7, (rows, 1))
    return x, 0.5 * x[:, 0] + 0.3 * np.exp(x[:, 0]) * rng.normal(size=rows)


def test_noise_that_clearly_varies_gets_a_light_prior_and_then_a_fit_to_all_rows():
    x, y = growing_noise(150)
    task, model = Task(Observations(x, y)), build("hvbll", QUICK)
    state = model.fit([task])[0].state
    chosen = state["noise.prior_rows"].item()
    assert chosen < 160
    fixed = build("hvbll", QUICK | {"noise_prior_rows": chosen})
    expected = fixed.predictor(fixed.fit([task])[0].state)(x)
    np.testing.assert_allclose(model.predictor(state)(x).std, expected.std, rtol=1e-3)


def test_too_few_rows_to_choose_get_the_fixed_weight_and_a_saved_model_says_so(tmp_path):
    aleator.Regressor("hvbll", settings={"epochs": 3}).fit(*growing_noise(12)).save(tmp_path / "m")
    assert "counts as 160 rows" in aleator.load(tmp_path / "m").explain()


@pytest.mark.parametrize("name", ["auto", "robust", "hvbll_ensemble", "vbll"])
def test_no_other_model_chooses(name):
    assert resolve_settings(name, {}).noise_prior_rows == 160
    with pytest.raises(InputError, match="noise_prior_rows"):
        resolve_settings(name, {"noise_prior_rows": "choose"})

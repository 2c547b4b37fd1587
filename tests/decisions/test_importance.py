import numpy as np
import pandas as pd
import pytest

from aleator import Regressor


def test_the_true_drivers_of_the_mean_and_of_the_noise_come_first():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(size=(400, 5)), columns=list("abcde"))
    x["resin"] = rng.choice(["epoxy", "vinyl", "peek"], 400)
    y = np.sin(6 * x["b"]) + (x["resin"] == "peek") + (0.05 + 0.5 * x["d"]) * rng.normal(size=400)
    shares = Regressor().fit(x, y).importance()
    assert list(shares.index) == list(x)
    assert list(shares["mean"].nlargest(2).index) == ["b", "resin"]
    assert shares["noise"].idxmax() == "d"
    np.testing.assert_allclose(shares.sum(), 1)


def test_a_lines_shares_are_those_of_its_variance_and_even_noise_is_said():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 3))
    model = Regressor("bayesian_ridge").fit(x, x @ [3, 1, 0] + rng.normal(size=900))
    with pytest.warns(UserWarning, match="same everywhere"):
        shares = model.importance()
    np.testing.assert_allclose(shares["mean"], [0.9, 0.1, 0], atol=0.03)
    assert not shares["noise"].any()


@pytest.mark.filterwarnings("ignore:The noise")
def test_inputs_that_add_up_to_another_are_said_to_be_entangled():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(size=(100, 3)), columns=["sand", "cement", "age"])
    x["water"] = 2 - x["sand"] - x["cement"]
    with pytest.warns(UserWarning, match='apart: "sand", "cement", "water"\\.'):
        Regressor("bayesian_ridge").fit(x, x["sand"] + rng.normal(size=100)).importance()


@pytest.mark.filterwarnings("ignore:The noise")
def test_among_many_inputs_the_drivers_get_their_shares_and_a_rare_one_is_found():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 200))
    x[:, 150] = rng.uniform(size=1000) < 0.1
    y = 2 * x[:, 7] + x[:, 150] / 0.3 + 0.01 * rng.normal(size=1000)
    shares = Regressor("bayesian_ridge").fit(x, y).importance()["mean"]
    np.testing.assert_allclose(shares[[7, 150]], [0.8, 0.2], atol=0.05)


def test_pure_noise_has_no_drivers():
    for rng in map(np.random.default_rng, range(4)):
        model = Regressor("extra_trees").fit(rng.uniform(size=(60, 3)), rng.normal(size=60))
        with pytest.warns(UserWarning, match="no input|same everywhere"):
            assert not model.importance()["mean"].any()

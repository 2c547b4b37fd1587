import pandas as pd
import pytest

from simulations import benchmark


@pytest.mark.parametrize("name", ["no batch effect", "batches dominate"])
def test_good_batches_pass_and_weak_ones_do_not(name):
    simulation = benchmark("batches")
    rejected = pd.DataFrame(simulation.run(name, "bayesian_ridge", s, 5) for s in range(20)).mean()
    assert rejected["good"] < 0.12
    assert rejected["weak"] > 0.6

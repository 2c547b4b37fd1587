"""What NumPy would turn into wrong numbers is read rightly, or refused."""

import numpy as np
import pandas as pd
import pytest

import aleator
from aleator.core.errors import InputError

RNG = np.random.default_rng(0)
X = pd.DataFrame({"load": RNG.uniform(size=60)})
Y = 10 * X["load"] + RNG.normal(0, 0.1, 60)


def ridge():
    return aleator.Regressor("bayesian_ridge")


def test_a_duration_is_an_input_in_any_unit(run):
    model = ridge().fit(pd.DataFrame({"cure": pd.to_timedelta(48 * X["load"], unit="h")}), Y)
    new = pd.DataFrame({"cure": pd.to_timedelta([12, 36], unit="h").as_unit("s")})
    np.testing.assert_allclose(model.predict(new), [2.5, 7.5], atol=0.1)
    with pytest.raises(InputError, match="must hold durations"):
        model.predict(pd.DataFrame({"cure": [12.0]}))
    with pytest.raises(InputError, match="must hold numbers"):
        ridge().fit(X, Y).predict(new.set_axis(["load"], axis=1))
    model.save("m")
    new.assign(id=1).to_csv("new.csv", index=False)
    assert run("predict", "m", "new.csv", "--out", "p.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("p.csv")["mean"], model.predict(new))


def test_durations_without_a_column_have_no_unit():
    hours = pd.to_timedelta(Y, unit="h")
    for x, y in ((X, hours), (hours.to_numpy()[:, None], Y)):
        with pytest.raises(InputError, match=r"durations\. Convert them"):
            ridge().fit(x, y)


def test_what_lies_behind_a_mask_is_missing():
    gaps = X.mask(X > 0.9).to_numpy()
    masked = np.ma.masked_equal(np.nan_to_num(gaps, nan=-9999), -9999)
    expected = ridge().fit(gaps, Y).predict(gaps)
    np.testing.assert_array_equal(ridge().fit(masked, Y).predict(masked), expected)
    assert np.nanmin(aleator.Winsorizer(0).fit_transform(masked)) >= 0
    for use in (ridge().fit, aleator.estimate_noise):
        with pytest.raises(ValueError, match=r"NaN|missing|finite"):
            use(X, masked[:, 0])


@pytest.mark.parametrize("name", ["y", "groups", "sample_weight", "censored", "counts"])
def test_an_index_in_another_order_is_refused(name):
    with pytest.raises(InputError, match=f"X and {name} have the same index in different orders"):
        ridge().fit(X, **{"y": Y, name: Y.sort_values()})


def test_rows_with_unrelated_indexes_are_paired_by_position():
    assert ridge().fit(X.set_axis(range(100, 160)), Y).score(X, Y) > 0.99


def test_counts_are_repeated_rows():
    counts = RNG.integers(0, 4, 60)
    repeated = ridge().fit(X.to_numpy().repeat(counts, axis=0), Y.to_numpy().repeat(counts))
    counted = ridge().fit(X.to_numpy(), Y, counts=counts)
    new = np.array([[0.2], [2.0]])
    np.testing.assert_array_equal(counted.predict(new, True), repeated.predict(new, True))
    for wrong, message in ((counts / 2, "whole numbers"), (counts * 10**9, "1,000,000")):
        with pytest.raises(InputError, match=message):
            ridge().fit(X, Y, counts=wrong)

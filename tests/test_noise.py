import numpy as np
import pytest

from aleator import estimate_noise
from aleator.core.errors import InputError
from aleator.report.published import published


@pytest.mark.parametrize(
    "row",
    list(published("hvbll_noise_levels").itertuples()),
    ids=lambda r: f"{r.dataset} {r.omitted}",
)
def test_e_noise_is_within_15_percent_of_table_5(row, publishers_table):
    table = publishers_table(row.dataset)
    x = np.delete(table.x, [int(index) for index in row.omitted.split()], axis=1)
    assert estimate_noise(x, table.y, method="neighbours").e_noise == pytest.approx(
        row.e_noise, rel=0.15
    )


@pytest.mark.parametrize("method", ["neighbours", "kmeans"])
def test_on_dense_rows_the_estimate_is_four_fifths_of_the_noise(method):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(4000, 1))
    level = estimate_noise(x, 10 * x[:, 0] + 0.5 * rng.normal(size=4000), method=method)
    assert level.e_noise == pytest.approx(0.8 * 0.25, rel=0.08)
    assert level.v_mean == pytest.approx(100 / 12, rel=0.06)


def test_the_order_of_tied_rows_does_not_matter():
    rng = np.random.default_rng(0)
    x, hidden = np.repeat(np.arange(10.0), 100)[:, None], np.tile(np.linspace(0, 1, 100), 10)
    level = estimate_noise(x, hidden + 0.001 * rng.normal(size=1000), method="neighbours")
    assert level.e_noise == pytest.approx(0.8 / 12, rel=0.15)


def test_the_units_of_the_inputs_do_not_matter():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 20)), rng.normal(size=200)
    rescaled = x * np.logspace(-5, 5, 20)
    assert vars(estimate_noise(rescaled, y)) == pytest.approx(vars(estimate_noise(x, y)))


def test_on_sparse_rows_the_default_does_not_take_the_signal_for_noise():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(80, 6))
    y = x.sum(axis=1) + 0.1 * rng.normal(size=80)
    assert estimate_noise(x, y).e_noise == pytest.approx(0.01, rel=0.5)
    assert estimate_noise(x, y, method="neighbours").e_noise > 0.05


@pytest.mark.parametrize("y", [[1, 2], [3, 3, 3], [1, 2, 4]])
def test_the_fewest_rows_give_a_share_of_their_variance(y):
    level = estimate_noise(np.arange(len(y))[:, None], y)
    assert 0 <= level.e_noise <= level.v_total


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1, 2], [1, 2], {}, "rows, columns"),
        ([[1], [np.nan]], [1, 2], {}, "missing or infinite"),
        ([[1]], [1], {}, "at least 2 rows"),
        ([[1], [2]], [1, 2], {"method": "neighbors"}, 'Did you mean "neighbours"'),
    ],
)
def test_bad_input_is_refused_with_the_reason(x, y, options, message):
    with pytest.raises(InputError, match=message):
        estimate_noise(x, y, **options)


@pytest.mark.parametrize("method", ["neighbours", "gp"])
@pytest.mark.parametrize("decimals", [0, 9])
def test_copies_of_rows_do_not_hide_the_noise(method, decimals):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(200, 1))
    y = (10 * x[:, 0] + rng.normal(size=200)).round(decimals)
    copied = estimate_noise(np.repeat(x, 5, axis=0), np.repeat(y, 5), method=method)
    assert copied == estimate_noise(x, y, method=method)

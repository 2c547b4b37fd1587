"""What a laboratory types keeps its meaning, and each reading that is not obvious is stated."""

import gzip

import numpy as np
import pandas as pd
import pytest

from aleator import Regressor
from aleator.core.errors import InputError
from aleator.data.doubts import doubts
from aleator.data.sets.user_table import as_table
from aleator.tables.options import ReadOptions, Roles
from aleator.tables.reading import read_training_table

ROWS = 36
LOAD = np.random.default_rng(0).uniform(1, 2, ROWS).round(2)
STRENGTH = (10 * LOAD + np.random.default_rng(1).normal(size=ROWS)).round(2)


@pytest.fixture
def read(tmp_path):
    def with_column(cells, name="x", sep=",", group=None, whole=False, **options):
        frame = pd.DataFrame({name: np.resize(cells, ROWS), "load": LOAD, "strength": STRENGTH})
        frame = (
            (100 * frame[["load", "strength"]]).astype(int).join(frame[name]) if whole else frame
        )
        frame.to_csv(tmp_path / "t.csv", index=False, sep=sep)
        return read_training_table(
            tmp_path / "t.csv", Roles(target="strength", group=group), ReadOptions(**options)
        )

    return with_column


def account(reading):
    return "\n".join(as_table(reading).extras["notes"])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["Co", "CO", "Ni"], 3),
        (["PbS", "PBS", "water"], 3),
        (["5 mW", "5 MW"], 2),
        (["Li", "Na", "K"], 3),
        (["+", "-"], 2),
        (["0/45/90", "0/90/90", "45/45/90"], 3),
        (["10/20/70", "20/30/50", "30/30/40"], 3),
        (["1:10", "1:20", "1:50"], 3),
        (["<10", "10-20", ">20"], 3),
        (["Steel", "STEEL", "steel ", "Fe", "FE"], 2),
        (["yes", "YES", "No", "NO", "no"], 2),
    ],
    ids=str,
)
def test_labels_are_as_many_as_the_things_that_they_name(read, cells, labels):
    x = as_table(read(cells)).x[:, :-1]
    assert x.shape[1] == labels
    assert (x.sum(axis=1) == 1).all()


def test_merged_spellings_and_words_for_missing_are_stated(read):
    notes = account(read(["Steel", "STEEL", "NA", "wood"]))
    assert '"STEEL" and "Steel" are one' in notes
    assert '"NA" are read as missing' in notes


def test_groups_are_kept_apart_as_labels_are(read):
    groups = as_table(read(["Co", "CO", "Na", "zinc", "ZINC"], group="x")).extras["group"]
    assert (len(groups), len(set(groups))) == (ROWS, 4)


def test_a_symbol_in_another_case_than_in_training_is_said():
    frame = pd.DataFrame({"metal": np.resize(["Co", "Fe"], ROWS)})
    model = Regressor("bayesian_ridge").fit(frame, STRENGTH)
    with pytest.warns(UserWarning, match='"CO" is taken for the training label "Co"'):
        model.predict(pd.DataFrame({"metal": ["CO", "FE"]}))


@pytest.mark.parametrize(
    ("cells", "numbers", "said"),
    [
        (["36.4 ± 0.4", "35+/-1", "30.25(12)"], [36.4, 35, 30.25], "without the uncertainty"),
        (["1.5e-3 ± 2e-4", "2 ± 1"], [0.0015, 2], "without the uncertainty"),
        (["12 % ± 1 %", "0"], [0.12, 0], "without the uncertainty"),
        (["1 days 02:30:00.000000", "0 days 00:15:00"], [26.5, 0.25], "in hours"),
        (["<0.05"] * 9 + ["0.7"], [0.025] * 9 + [0.7], "half of that limit"),
        (["<LOD", "< LOQ", "bdl", "0.7"], [0, 0, 0, 0.7], "as 0"),
        ([">100", "~5", "7"], [100, 5, 7], "as that limit"),
        (["10²", "1.5×10⁻³", "2 x 10^3"], [100, 0.0015, 2000], "number"),
        (["18.00.00", "06.30.00", "00.00.36"], [18, 6.5, 0.01], "in hours"),
        (["6:30:00 PM", "12:15 am", "36:00:00"], [18.5, 0.25, 36], "in hours"),
    ],
    ids=str,
)
def test_measurements_as_typed_are_numbers(read, cells, numbers, said):
    reading = read(cells)
    np.testing.assert_allclose(reading.inputs["x"], np.resize(numbers, ROWS))
    assert said in account(reading)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["n.d."] * 9 + ["0.7"], "--na-values.*<LOD"),
        ([f"{i}.5 ± 0.4 MPa" for i in range(ROWS)], "is not a number"),
        (["980", "1.620", "2.400"], '"1.620" may be a decimal or thousands.*--decimal'),
        (pd.date_range("2023-01-05", periods=ROWS, freq="9D").strftime("%y-%m-%d"), "'%y-%m-%d'"),
    ],
    ids=["not detected", "units", "thousands", "year first"],
)
def test_what_has_two_readings_is_asked(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(cells, whole=True)


def test_the_likelier_of_two_readings_is_stated(read):
    days = pd.date_range("2023-01-05", periods=ROWS, freq="9D")
    reading = read(days.strftime("%d-%m-%y"))
    assert list(reading.inputs["x"]) == list(days)
    assert "%d-%m-%y. If not, give --date-format" in account(reading)
    assert list(read(days.strftime("%y-%m-%d"), date_format="%y-%m-%d").inputs["x"]) == list(days)
    assert "give --decimal ," in account(read(["1.620", "2.400"], whole=True))
    assert read(["980", "1.620"], whole=True, decimal=",").inputs["x"].max() == 1620


@pytest.mark.parametrize(
    ("name", "kept"), [("%No", False), ("Sample no.", False), ("S/N", False), ("cycle no", True)]
)
def test_row_numbers_are_left_out(read, name, kept):
    assert (name in read(range(1, ROWS + 1), name).inputs) == kept


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ((STRENGTH * 0.145).round(3), '"x" all but gives'),
        (np.exp(STRENGTH), '"x" all but gives'),
        ((STRENGTH / LOAD).round(3), '"x" and "load" together'),
        (STRENGTH - 7 * LOAD, '"x" and "load" together'),
        (np.where(STRENGTH > 15, "pass", "fail"), '"x" all but gives'),
    ],
    ids=["other units", "monotone", "a ratio", "a difference", "a verdict"],
)
def test_an_input_that_gives_the_target_away_gets_a_warning(read, cells, named):
    (doubt,) = list(doubts(read(cells)))
    assert named in doubt


def test_the_targets_scatter_gets_a_warning_and_an_ordinary_input_none(read):
    assert "scatter" in next(doubts(read(LOAD[::-1], "strength_sd")))
    assert list(doubts(read(LOAD[::-1], "sd of grain size"))) == []
    assert list(doubts(read(STRENGTH + LOAD[::-1]))) == []


def test_a_file_that_is_not_text_is_not_only_blamed_on_its_encoding(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n"))
    with pytest.raises(InputError, match=r"--encoding.*workbook.*compressed"):
        read_training_table(tmp_path / "t.csv.gz", Roles(target="b"), ReadOptions())


def test_a_tab_among_aligned_numbers_is_a_space(tmp_path):
    lines = (
        f'{y}   {x}   4\t"car {i}"\n' for i, (x, y) in enumerate(zip(LOAD, STRENGTH, strict=True))
    )
    (tmp_path / "t.data").write_text("".join(lines))
    reading = read_training_table(tmp_path / "t.data", Roles(target="1"), ReadOptions())
    np.testing.assert_array_equal(reading.target, STRENGTH)


@pytest.mark.parametrize("answer", ["predict", "predict_interval", "tolerance_bound"])
def test_a_label_that_was_never_seen_gets_a_warning(answer, recwarn):
    frame = pd.DataFrame({"resin": np.resize(["p", "q"], ROWS), "load": LOAD})
    ask = getattr(Regressor("bayesian_ridge").fit(frame, STRENGTH), answer)
    ask(frame)
    assert not [each for each in recwarn if "never seen" in str(each.message)]
    with pytest.warns(UserWarning, match='"resin" has labels that the model has never seen'):
        ask(frame.replace("p", "pp"))


def test_percentages_are_said_to_be_shares(read):
    assert 'such as "55.0%" are read as shares of 1' in account(read(["55.0%", "61.5%", "7%"]))

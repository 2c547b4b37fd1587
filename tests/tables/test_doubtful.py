"""Where a reading is in doubt it is refused, with the row and a flag that settles it."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from test_workbooks import save

from aleator.core.errors import InputError
from aleator.data.sets.user_table import as_table, read
from aleator.data.settings import TableSettings

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 2, 30).round(2)
Y = (500 + 20 * X + RNG.normal(0, 3, 30)).round(1)
ROWS = [[f"T-{i}", float(x), float(y)] for i, (x, y) in enumerate(zip(X, Y, strict=True))]
STRESS = np.resize([300, 320, 340, 380, 420, 460], 42)
LIFE = (5e6 * (STRESS / 325) ** -10 * RNG.lognormal(0, 0.4, 42)).round()
STOPPED, CYCLES = LIFE > 5e6, np.minimum(LIFE, 5e6)


@pytest.fixture
def reading(tmp_path):
    def of(table, target="y", **flags):
        path = tmp_path / "t.csv"
        if isinstance(table, dict):
            pd.DataFrame(table).to_csv(path, index=False)
        elif isinstance(table, list):
            save(path, [["specimen", "x", "y"], *table])
        else:
            path = table
        return read(path, TableSettings(path=path, target=target, **flags))

    return of


def statistics(labels, rows=ROWS):
    functions = (np.mean, lambda v: np.std(v, ddof=1), np.min, np.max)
    columns = np.array([row[1:] for row in rows]).T
    return [
        [n, *(round(f(c), 3) for c in columns)] for n, f in zip(labels, functions, strict=False)
    ]


@pytest.mark.parametrize(
    "labels",
    [("Mean", "SD", "Min", "Max"), ("Average:", "Std. dev. (MPa)"), ("mean", "s", "n", "CV %")],
    ids=str,
)
def test_named_statistics_under_the_specimens_are_left_out(reading, labels):
    found = reading([*ROWS, [], *statistics(labels)])
    np.testing.assert_array_equal(found.target, Y)
    assert "statistic" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([*ROWS, *statistics(["Mittelwert", "Streuung"])], 32),
        ([*ROWS, *statistics(["", ""])], 32),
        ([r for a in (ROWS[:15], ROWS[15:]) for r in (*a, *statistics(["Batch mean"], a))], 17),
    ],
    ids=["another language", "no name", "after each batch"],
)
def test_other_statistics_are_known_by_their_values(reading, rows, line):
    with pytest.raises(InputError, match=f"row {line}: .*statistics.*--as-is"):
        reading(rows)
    assert len(reading(rows, as_is=True).target) == 32


def test_levels_that_are_named_like_statistics_and_centre_points_are_specimens(reading):
    levels = np.resize(["average", "min", "max"], 30)
    assert len(reading([[n, *row[1:]] for n, row in zip(levels, ROWS, strict=True)]).target) == 30
    corners = np.resize([[-1, -1], [-1, 1], [1, -1], [1, 1]], (16, 2))
    a, b = np.vstack([corners, np.zeros((3, 2))]).T
    y = [*Y[:16], *[Y[:16].mean().round(1)] * 3]
    assert len(reading({"a": a, "b": b, "y": y}).target) == 19


@pytest.mark.parametrize(
    ("cells", "message", "readings"),
    [
        (
            ["7", "(5.5)"],
            "--brackets",
            {("brackets", "negative"): -5.5, ("brackets", "plain"): 5.5},
        ),
        (
            ["1:02:10", "45:00"],
            "--short-times",
            {("short_times", "mm:ss"): 0.75, ("short_times", "hh:mm"): 45},
        ),
        (["61.6%", "0.5"], "% sign.*--as-is", {("as_is", True): 0.5}),
    ],
    ids=["brackets", "minutes", "percent"],
)
def test_a_cell_with_two_meanings(reading, cells, message, readings):
    table = {"x": X, "z": np.resize(cells, 30), "y": Y}
    with pytest.raises(InputError, match=f'row 3, column "z".*{message}'):
        reading(table)
    for (flag, word), value in readings.items():
        assert reading(table, **{flag: word}).inputs["z"][3] == value


def test_a_row_of_units_may_hold_one(reading):
    np.testing.assert_array_equal(reading([["", "-", "MPa"], *ROWS]).target, Y)


def marked_workbook(path, hidden=(), limited=()):
    """Lines that are hidden, and lines whose target is shown behind a >."""
    rows = [["specimen", "x", "y"], *ROWS]
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        sheet, sign = book.add_sheet("Tests"), xlwt.easyxf(num_format_str="\\>0.0")
        for line, row in enumerate(rows, 1):
            sheet.row(line - 1).hidden = line in hidden
            for column, value in enumerate(row):
                sheet.write(line - 1, column, value, *[sign] * (line in limited and column == 2))
        book.save(path)
    elif path.suffix == ".ods":
        save(path, rows, hidden=hidden, shown={(line, 3): "&gt;5" for line in limited})
    else:
        book = openpyxl.load_workbook(save(path, rows))
        for line in range(2, 32):
            book.active.row_dimensions[line].hidden = line in hidden
            book.active.cell(line, 3).number_format = '">"0' if line in limited else "[>9]0.0;0"
        book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_hidden_rows_and_signs_in_formats(reading, tmp_path, suffix):
    path = marked_workbook(tmp_path / f"t.{suffix}", hidden=[5, 9], limited=[3, 20])
    with pytest.raises(InputError, match=r"hides 2 rows \(5, 9\).*--skip-hidden.*--as-is"):
        reading(path)
    np.testing.assert_array_equal(reading(path, as_is=True).target, Y)
    found = reading(path, skip_hidden=True)
    np.testing.assert_array_equal(found.target, np.delete(Y, [3, 7]))
    assert list(found.sides.query("y == 1").index) == [3, 20]


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter"])
def test_formulas_without_results(reading, tmp_path, writer):
    path = tmp_path / "t.xlsx"
    rows = [["x", "y", "z"], *([x, y, f"=A{i}*2"] for i, (_, x, y) in enumerate(ROWS, 2))]
    if writer == "openpyxl":
        save(path, rows)
    else:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    for target in "yz":
        with pytest.raises(InputError, match=r'row 2, column "z".*formula.*save it again'):
            reading(path, target)
    assert list(reading(path, drop="z").inputs) == ["x"]


def test_durations_in_parquet_are_hours(reading, tmp_path):
    pd.DataFrame({"cure": pd.to_timedelta(30 * X, unit="h"), "y": Y}).to_parquet(tmp_path / "t.pq")
    np.testing.assert_allclose(reading(tmp_path / "t.pq").inputs["cure"], 30 * X)


@pytest.mark.parametrize(("code", "scale"), [(-999, 1), (-999, 3000), (9999, 1), (-200, 1)])
def test_a_code_for_missing(reading, code, scale):
    table = {"x": np.where(X > 1.8, code, scale * X), "y": Y}
    with pytest.raises(InputError, match=f"(?s)first in row 6.*--na-values={code}\n.*--as-is"):
        reading(table)
    assert reading(table, na_values=code).inputs["x"].isna().sum() == (X > 1.8).sum()
    assert code in reading(table, as_is=True).inputs["x"].values


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("run-out", STOPPED.astype(int)),
        ("Durchläufer", np.where(STOPPED, "x", "")),
        ("result", np.where(STOPPED, "runout", "failed")),
    ],
)
def test_a_column_that_marks_run_outs_is_no_input(reading, name, marks):
    with pytest.raises(InputError, match=f'"{name}" would be an input.*--censored'):
        reading({"stress": STRESS, name: marks, "y": CYCLES})


def test_a_measured_run_out_is_an_input(reading):
    assert "runout" in reading({"runout": X, "y": Y}).inputs


@pytest.mark.parametrize(("name", "y"), [("c", CYCLES), ("event", LIFE)], ids=["values", "name"])
def test_a_1_that_marks_failures(reading, name, y):
    table = {"stress": STRESS, name: (~STOPPED).astype(int), "y": y}
    with pytest.raises(InputError, match="--censored-means failed"):
        reading(table, censored=name)
    for words in (table[name], np.where(STOPPED, "run-out", "failed")):
        found = reading(table | {name: words}, censored=name, censored_means="failed")
        np.testing.assert_array_equal(found.sides["y"], STOPPED)
    found = reading(table | {name: words}, censored=name)
    np.testing.assert_array_equal(found.sides["y"], STOPPED)


def test_lives_that_stop_at_a_round_number(reading):
    table = {"stress": STRESS, "y": CYCLES}
    with pytest.raises(InputError, match=r"stops at 5e\+06.*run-outs.*--censored.*--bounds"):
        reading(table)
    assert len(reading(table, bounds=(0, 5e6)).target) == 42
    assert len(reading({"stress": STRESS, "y": CYCLES / 5e4}).target) == 42  # a share, up to 100


def test_counts_of_units_repeat_their_rows_and_are_no_weights(reading):
    table = {"rig": 1, "y": [3, 5, 6, 8, 9], "stop": [0, 0, 0, 0, 1], "units": [1, 2, 0, 1, 20]}
    found = as_table(reading(table, censored="stop", count="units"))
    assert (list(found.y[:5]), found.extras["censored"].sum()) == ([3, 5, 5, 8, 9], 20)
    longer = {"stress": STRESS, "y": CYCLES, "stop": STOPPED, "units": 1 + 4 * STOPPED}
    for flags in ({"weight": "units"}, {}):
        with pytest.raises(InputError, match=r"number of units.*--count"):
            reading(longer, censored="stop", **flags)


ROLES = ["group", "time", "weight", "count", "censored", "target"]


@pytest.mark.parametrize(
    ("first", "second"), [(a, b) for i, a in enumerate(ROLES) for b in ROLES[i + 1 :]]
)
def test_a_column_in_two_roles(reading, first, second):
    with pytest.raises(InputError, match=f"--{first}.*--{second}|--{second}.*--{first}"):
        reading({"x": X, "c": np.arange(30) % 2, "y": Y}, **{first: "c", second: "c"})

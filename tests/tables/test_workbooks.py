"""Merged cells, headers of two rows, and workbooks that ask for too much."""

import csv
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

from aleator.core.errors import InputError
from aleator.data.doubts import doubts
from aleator.tables import workbooks
from aleator.tables.options import ReadOptions, Roles
from aleator.tables.reading import read_training_table

NUMBERS = np.random.default_rng(0).uniform(1, 2, (15, 4)).round(2)


def save(path, rows, merged=(), **ods):
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    elif path.suffix == ".ods":
        save_ods(path, rows, merged, **ods)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(path)
    return path


def save_ods(path, rows, merged, hidden=(), shown=None):
    cells = [
        [
            f'<table:table-cell office:value-type="float" office:value="{value}"/>'
            if isinstance(value, float)
            else f'<table:table-cell office:value-type="string"><text:p>{value or ""}</text:p>'
            "</table:table-cell>"
            for value in row
        ]
        for row in rows
    ]
    for each in map(openpyxl.worksheet.cell_range.CellRange, merged):
        (row, column), *covered = each.cells
        span = 'table:number-rows-spanned="{rows}" table:number-columns-spanned="{columns}" '
        own = cells[row - 1][column - 1]
        cells[row - 1][column - 1] = own.replace("office:", span.format(**each.size) + "office:", 1)
        for row, column in covered:
            cells[row - 1][column - 1] = "<table:covered-table-cell/>"
    for (row, column), text in (shown or {}).items():
        closed = f"><text:p>{text}</text:p></table:table-cell>"
        cells[row - 1][column - 1] = cells[row - 1][column - 1].replace("/>", closed)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    filtered = ' table:visibility="filter"'
    body = "".join(
        f"<table:table-row{filtered * (line in hidden)}>{''.join(row)}</table:table-row>"
        for line, row in enumerate(cells, 1)
    )
    with ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Tests">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def read(path, target, **options):
    return read_training_table(path, Roles(target=target), ReadOptions(**options))


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_merged_value_holds_for_its_rows_and_a_plain_gap_stays_one(tmp_path, suffix):
    rows = [["Spring tests", None, None, None], list("abcy"), *NUMBERS.tolist()]
    rows[13][0] = None
    path = save(tmp_path / f"t.{suffix}", rows, ["A1:D1", "A3:A7", "A8:A12", "B3:C4"])
    expected = NUMBERS[:, :3].copy()
    expected[:5, 0], expected[5:10, 0], expected[11, 0] = NUMBERS[0, 0], NUMBERS[5, 0], np.nan
    expected[:2, 1:] = NUMBERS[0, 1]
    np.testing.assert_array_equal(read(path, "y").inputs, expected)


def test_merged_cells_that_were_saved_as_text_get_a_warning(tmp_path):
    rows = [[None if i % 3 else a, *rest] for i, (a, *rest) in enumerate(NUMBERS.tolist())]
    (doubt,) = list(doubts(read(save(tmp_path / "t.csv", [list("abcy"), *rows]), "y")))
    assert "merged" in doubt


HEADERS = {
    "merged down": (
        [["Load", "Age", "Strength", None], [None, None, "mean", "sd"]],
        ["A1:A2", "B1:B2", "C1:D1"],
    ),
    "names below": ([[None, None, "Strength", None], ["Load", "Age", "mean", "sd"]], ["C1:D1"]),
}


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "csv"])
@pytest.mark.parametrize("form", HEADERS)
def test_the_targets_siblings_are_no_inputs(tmp_path, suffix, form):
    header, merged = HEADERS[form]
    path = save(tmp_path / f"t.{suffix}", [*header, *NUMBERS.tolist()], merged)
    with pytest.raises(InputError, match=r'two-row header.*mean" and ".*sd"'):
        read(path, "Strength")
    for target in ("mean", "Strength mean"):
        reading = read(path, target)
        assert list(reading.inputs) == ["Load", "Age"]
        np.testing.assert_array_equal(reading.target, NUMBERS[:, 2])


def test_a_heading_over_columns_with_full_names_leaves_none_out(tmp_path):
    header = [["Mix", "Measured", None, None], ["a", "b", "c", "y"]]
    reading = read(save(tmp_path / "t.xlsx", [*header, *NUMBERS.tolist()], ["B1:D1"]), "y")
    assert list(reading.inputs) == ["a", "b", "c"]
    assert '"c" is an input, under one heading with the target' in reading.notes[-1]


@pytest.mark.parametrize("form", HEADERS)
def test_the_lower_row_alone_keeps_the_siblings(tmp_path, form):
    header, merged = HEADERS[form]
    path = save(tmp_path / "t.xlsx", [*header, *NUMBERS.tolist()], merged)
    assert list(read(path, "mean", header_row=2).inputs) == ["Load", "Age", "sd"]


@pytest.mark.parametrize(
    ("header", "merged", "inputs"),
    [
        ([["Load", "Cure", None, "y"], [None, "°C", "h", None]], ["B1:C1"], "Load|Cure °C|Cure h"),
        ([["Load", "Day", None, "y"], [None, 7, 28, None]], ["B1:C1"], "Load|Day 7|Day 28"),
        ([["Wet", None, "Dry", None], ["a", "b", "a", "y"]], ["A1:B1"], "Wet a|b|Dry a"),
        ([["Spring tests", None, None, None], ["a", "b", "c", "y"]], ["A1:D1"], "a|b|c"),
        ([["a", "b", "c", "y"], [None, "mm", "N", "MPa"]], ["A1:A2"], "a|b|c"),
    ],
    ids=["words", "numbers", "repeated", "a title", "units"],
)
def test_columns_are_named_from_both_rows(tmp_path, header, merged, inputs):
    reading = read(save(tmp_path / "t.xlsx", [*header, *NUMBERS.tolist()], merged), "y")
    assert "|".join(reading.inputs) == inputs
    np.testing.assert_array_equal(reading.target, NUMBERS[:, 3])


def test_the_decimal_flag_settles_text_among_a_workbooks_numbers(tmp_path):
    rows = [list("abcy"), ["2,5", "1.620", 1.234, 1.0], *NUMBERS.tolist()]
    assert list(read(save(tmp_path / "t.xlsx", rows), "y", decimal=",").inputs.iloc[0]) == [
        *(2.5, 1620, 1.234)
    ]


@pytest.mark.parametrize("corner", ["XFD1048576", "CV250000"])
def test_one_far_cell_is_refused(tmp_path, corner):
    book = openpyxl.load_workbook(save(tmp_path / "t.xlsx", [list("abcy"), *NUMBERS.tolist()]))
    book.active[corner] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="20,000,000 cells"):
        read(tmp_path / "t.xlsx", "y")


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "_MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="may unpack to"):
        read(save(tmp_path / "t.xlsx", [list("abcy"), *NUMBERS.tolist()]), "y")


def test_text_that_is_named_as_a_workbook_is_told_so(tmp_path):
    (tmp_path / "t.xls").write_text("a,y\n1,2\n")
    with pytest.raises(InputError, match=r"If it is text, name it \.csv"):
        read(tmp_path / "t.xls", "y")

"""Tables as people save them give the clean table's numbers, or a message with the cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aleator.core.errors import InputError
from aleator.data.sets.user_table import as_table
from aleator.tables import reading, values
from aleator.tables.layout import TEXT
from aleator.tables.options import ReadOptions, Roles
from aleator.tables.reading import read_training_table
from samples import specimens

FRAME = specimens()
CLEAN = FRAME.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines(keepends=True)


def read(tmp_path, content, target="strength", name="t.csv", **options):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return as_table(reading.read_training_table(path, Roles(target=target), ReadOptions(**options)))


def changed(column, how, **options):
    return FRAME.assign(**{column: FRAME[column].map(how, na_action="ignore")}).to_csv(
        index=False, **options
    )


def with_cell(column, text):
    frame = FRAME.astype({column: str}).replace("nan", "")
    frame.loc[9, column] = text
    return frame.to_csv(index=False)


def assert_is_the_sample(table):
    days = (FRAME["tested"] - pd.Timestamp(0)).dt.days
    resins = [FRAME["resin"] == name for name in ("epoxy", "PEEK", "vinyl ester")]
    expected = np.column_stack([days, *resins, FRAME["load (N)"], FRAME["thickness"]])
    np.testing.assert_allclose(table.x, expected, rtol=1e-12)
    np.testing.assert_array_equal(table.y, FRAME["strength"])


SAME = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="NA"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "Excel's sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "titles": "Results, spring 2024\nLab 3\n\n" + CLEAN,
    "units": HEADER + ",,,N,mm,MPa\n" + "".join(LINES),
    "empty rows and columns": "".join(f",{line.rstrip()},,\n,,,\n" for line in [HEADER, *LINES]),
    "stray spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.upper(),
    "an index": FRAME.to_csv(),
    "thousands": changed("load (N)", "{:,}".format),
    "money": changed("load (N)", "${:,}".format),
    "percent": changed("thickness", lambda value: f"{100 * value:.0f}%"),
    "day first": FRAME.to_csv(index=False, date_format="%d.%m.%Y"),
    "month first": FRAME.to_csv(index=False, date_format="%m/%d/%y"),
    "month names": FRAME.to_csv(index=False, date_format="%d %B %Y"),
    "missing as words": FRAME.to_csv(index=False, na_rep="#N/A"),
    "total and note": CLEAN + "Total,,,1,2,3\nMeasured by the lab\n",
    "pasted together": CLEAN.replace(LINES[30], HEADER + LINES[30]),
    "a row without a target": CLEAN + "S999,2025-01-01,epoxy,1,2,\n",
}


@pytest.mark.parametrize("form", SAME)
def test_a_saved_form_gives_the_clean_table(tmp_path, form):
    assert_is_the_sample(read(tmp_path, SAME[form]))


def test_excel_and_parquet_give_the_clean_table(tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    assert_is_the_sample(read(tmp_path, None, name="t.parquet"))
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": ["spring 2024"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Results", startrow=2, startcol=1, index=False)
    table = read(tmp_path, None, name="t.xlsx")
    assert_is_the_sample(table)
    assert table.extras["line"][0] == 4


def test_parquet_keeps_its_types_and_heeds_the_flags(tmp_path):
    frame = pd.DataFrame(
        {
            "name": [*"ab" * 6, "Total"],
            "single": np.linspace(0, 1, 13, dtype=np.float32),
            "count": pd.array([None, -999, *range(11)], dtype="Int64"),
            "price": [Decimal("1.234")] * 13,
            "when": pd.date_range("2024-01-01", periods=13, tz="Etc/GMT-2"),
            "furnace": pd.Categorical([*[1, 2] * 6, 1]),
            "y": np.arange(13.0),
        }
    )
    frame.to_parquet(path := tmp_path / "t.parquet")
    found = read_training_table(
        path, Roles(target="y"), ReadOptions(na_values=[-999], text=["furnace"])
    ).inputs
    np.testing.assert_array_equal(found["single"], frame["single"][:12])
    np.testing.assert_array_equal(found["count"], [np.nan, np.nan, *range(10)])
    assert (found["price"] == 1.234).all()
    assert found["when"][1] == pd.Timestamp("2023-12-31 22:00")
    assert list(found["furnace"][:2]) == ["1", "2"]
    frame.assign(single=np.inf).to_parquet(path)
    with pytest.raises(InputError, match='row 1, column "single": "inf" is infinite'):
        read_training_table(path, Roles(target="y"), ReadOptions())


def test_several_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        specimens(seed=1).to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"Old, New.*--sheet"):
        read(tmp_path, None, name="t.xlsx")
    assert_is_the_sample(read(tmp_path, None, name="t.xlsx", sheet="New"))


@pytest.mark.parametrize(
    ("content", "message", "flags"),
    [
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        (CLEAN.replace("(N)", "(µN)").encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (
            FRAME.to_csv(index=False, na_rep="broke"),
            'row 7.*"broke".*--na-values',
            {"na_values": "broke"},
        ),
        (FRAME.to_csv(index=False, na_rep="inf"), "row 7.*infinite", {"na_values": "inf"}),
        (FRAME.to_csv(index=False, header=False), "No header was found", {"target": "6"}),
    ],
    ids=["UTF-16", "cp1252", "a word", "infinity", "no header"],
)
def test_what_cannot_be_known_is_asked_for_and_a_flag_settles_it(tmp_path, content, message, flags):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
    assert_is_the_sample(read(tmp_path, content, **flags))


def test_ambiguous_numbers_and_dates_are_not_guessed(tmp_path):
    numbers = "x;strength\n" + "".join(f"{i};1,{100 + i}\n" for i in range(12))
    with pytest.raises(InputError, match=r'"1,100".*--decimal'):
        read(tmp_path, numbers)
    assert [read(tmp_path, numbers, decimal=mark).y[0] for mark in ",."] == [1.1, 1100]
    dates = "day,strength\n" + "".join(f"{i:02}/02/1970,{i}\n" for i in range(1, 13))
    with pytest.raises(InputError, match="--date-format"):
        read(tmp_path, dates)
    assert read(tmp_path, dates, date_format="%d/%m/%Y").x[0, 0] == 31


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (HEADER + "".join(LINES[:4]), "4 usable rows"),
        (CLEAN.replace("strength", "strenght"), 'no column "strength". Did you mean "strenght"'),
        (CLEAN.replace("resin", "thickness"), 'several columns named "thickness"'),
        (changed("strength", lambda value: 7), "the same in every row"),
        (changed("strength", lambda value: "high" if value > 150 else "low"), "holds text"),
        (changed("thickness", "{} mm".format), 'row 2, column "thickness".*not a number'),
        (with_cell("thickness", "2,5"), "another decimal mark"),
        (with_cell("tested", "soon"), 'row 11.*"soon" is not a date'),
        (CLEAN + "S1,2024-01-01,epoxy,1,5,2,150\n", "row 62: 7 fields"),
        (CLEAN + "S1,2024-01-01,1,150\n", "row 62: 4 fields"),
        (CLEAN.replace("S050", '"S050'), "line 52.*quotes"),
        (FRAME[["specimen", "strength"]].to_csv(index=False), "No column can serve as an input"),
        (",".join(f"c{i}" for i in range(2001)), "more than 2,000 columns"),
    ],
    ids=lambda value: value[:25] if "\n" not in value else "",
)
def test_bad_input_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, end):
    content = "x,strength\n" + "1,2\n" * 400 + "1,2,too many fields\n" * 1_000_000
    with pytest.raises(InputError, match="at most 1,000,000"):
        read(tmp_path, content.replace("\n", end))


def test_the_account_names_every_column_and_every_row_left_out(tmp_path):
    table = read(
        tmp_path, "Title\n" + CLEAN + "S1,2025-01-01,epoxy,1,2,\n", drop="TESTED", text="thickness"
    )
    notes = "\n".join(table.extras["notes"])
    for words in (
        "header in row 2): 60 rows used",
        "row 63, which has no target",
        '"tested": dropped',
    ):
        assert words in notes
    assert all(f'"{name}": ' in notes for name in FRAME)
    assert "; 1 missing" in notes


@given(st.floats(-1e9, 1e9), st.sampled_from(["", ",", " ", "'"]), st.booleans())
def test_numbers_read_back_under_any_grouping_and_decimal_mark(value, group, comma):
    text = f"{value:,.2f}".replace(",", group)
    text = text.translate(str.maketrans(",.", ".,")) if comma else text
    parsed = values.to_numbers(pd.Series([text], dtype=TEXT), "," if comma else ".")
    assert parsed[0] == float(f"{value:.2f}")


def test_a_category_called_average_is_not_a_row_of_totals(tmp_path):
    frame = FRAME.assign(specimen=["Good", "Average", "Poor"] * 20)
    assert len(read(tmp_path, frame.to_csv(index=False)).y) == 60

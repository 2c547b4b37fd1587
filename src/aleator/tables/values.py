"""Numbers as people write them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aleator.errors import InputError

MISSING = frozenset(
    {
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "null",
        "nat",
        "-",
        "--",
        "–",
        "—",
        "?",
        ".",
        "<na>",
        "missing",
    }
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# Alternatives are grouped, as pandas 2.2 anchors only the last of them in a full match.
_PLAIN = r"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[+-]?(?i:inf|infinity))"
_MONEY = "[$€£¥]"


class Cells(NamedTuple):
    """One column's stripped text, with missing values as NA, indexed by line number.

    A file with typed columns gives its numbers and times as they are.
    """

    text: pd.Series
    name: str
    file: str

    @property
    def stored_kind(self) -> str | None:
        if pd.api.types.is_datetime64_any_dtype(self.text):
            return "date"
        return "number" if pd.api.types.is_numeric_dtype(self.text) else None

    def error(self, where: pd.Series, problem: str) -> InputError:
        line = where.index[where.to_numpy(dtype=bool, na_value=False)][0]
        return InputError(
            f'{self.file}, row {line}, column "{self.name}": "{self.text[line]}" {problem}'
        )


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’_]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    )
    return rf"(?:[+-]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?|[+-]?(?i:inf|infinity))"


def to_numbers(text: pd.Series, decimal: str) -> pd.Series:
    """Floats, and NaN where a cell is not a number under this decimal mark. 12% is 0.12."""
    if decimal == "." and text.str.fullmatch(_PLAIN).all():
        return _floats(text)
    text = text.str.normalize("NFKC").str.replace("[−–]", "-", regex=True).str.removeprefix("'")
    text = text.str.replace(rf"{_MONEY} ?| ?{_MONEY}", "", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    percent = text.str.endswith("%").to_numpy(dtype=bool, na_value=False)
    text = text.str.replace(" ?%$", "", regex=True)
    text = text.where(text.str.fullmatch(_pattern(decimal)))
    text = text.str.replace("[, '’_]" if decimal == "." else "[. '’_]", "", regex=True)
    return _floats(text.str.replace(",", ".")) / np.where(percent, 100, 1)


def _floats(text: pd.Series) -> pd.Series:
    parsed = text.str.removeprefix("+").astype("float64[pyarrow]")
    return pd.Series(parsed.to_numpy(dtype=float, na_value=np.nan), text.index)


def is_number(text: pd.Series) -> pd.Series:
    found = text.str.fullmatch(_PLAIN).to_numpy(dtype=bool, na_value=False)
    # Only the others are worth the slow reading.
    if (others := ~found & text.notna().to_numpy()).any():
        point, comma = (to_numbers(text[others], mark).notna() for mark in ".,")
        found[others] = point | comma
    return pd.Series(found, text.index)


def decimal_evidence(text: pd.Series) -> set[str]:
    """The marks under which some cell is a number and under the other is not."""
    point, comma = (to_numbers(text, mark).notna() for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def parse_numbers(cells: Cells, decimal: str | None) -> pd.Series:
    """`decimal` is the table's mark, if its columns agree on one."""
    numbers = cells.text.astype(float) if cells.stored_kind else _written_numbers(cells, decimal)
    if (infinite := np.isinf(numbers)).any():
        raise cells.error(infinite, "is infinite. Correct it, or name it with --na-values.")
    return numbers


def _written_numbers(cells: Cells, decimal: str | None) -> pd.Series:
    own = decimal_evidence(cells.text) if decimal is None else {decimal}
    if not own and (commas := cells.text.str.contains(r"\d,\d")).any():
        raise cells.error(commas, "may be a decimal or thousands. Give --decimal , or --decimal .")
    numbers = to_numbers(cells.text, "," if own == {","} else ".")
    if (bad := numbers.isna() & cells.text.notna()).any():
        if is_number(cells.text[bad]).iloc[0]:
            raise cells.error(bad, "has another decimal mark than the other numbers. Correct it.")
        raise cells.error(
            bad,
            "is not a number. Correct it, name it with --na-values if it means missing, or "
            "give the column to --text or --drop.",
        )
    return numbers


def looks_numeric(text: pd.Series) -> bool:
    """Also if only part of it is numbers, or they carry units: that must not pass as text."""
    filled = text.dropna()
    numeric = is_number(filled)
    few_words = filled[~numeric].nunique() <= 2 and filled[numeric].nunique() > 5
    measured = filled.str.fullmatch(r"[<>~≈]? ?[+-]?\d[\d.,]*(?: ?[^\d\s]{1,8}\d?)?")
    return bool(
        numeric.mean() >= 0.5 or few_words or (measured.mean() > 0.9 and filled.nunique() > 10)
    )

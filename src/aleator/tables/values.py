"""Numbers as people write them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from aleator.core.errors import InputError
from aleator.tables.options import ReadOptions

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "nat", "-", "--", "–", "—", "?", ".", "<na>"}
    | {"missing", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# Alternatives are grouped, as pandas 2.2 anchors only the last of them in a full match.
_PLAIN = r"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[+-]?(?i:inf|infinity))"
_MONEY, _SPACE = "[$€£¥]", "[ \xa0\u2009\u202f]*"
ABOVE, BELOW = f"(?:>=?|≥|＞){_SPACE}", f"(?:<=?|≤|＜){_SPACE}"
_PLUS_MINUS, _HALF = f"{_SPACE}(?:±|\\+/?[-−]){_SPACE}", "as half of that limit"
# Measurements as they are typed: the pattern, its number, and the reading in words.
_TYPED = (
    (rf"^(.*\d(?: ?%)?){_PLUS_MINUS}[\d.,]+ ?%?$", r"\1", "without the uncertainty"),
    (rf"^(.*\d[eE].*\d){_PLUS_MINUS}[\d.,]+[eE][-+]?\d+$", r"\1", "without the uncertainty"),
    (r"^(.*\d[.,]\d+)\(\d\d?\)$", r"\1", "without the uncertainty"),
    (rf"^[~≈]{_SPACE}(.+)$", r"\1", "as exact"),
    (rf"^(?:{BELOW}[A-Za-z][A-Za-z. ]*|(?i:bdl|b\.d\.l?\.?))$", "0", "as 0"),
    (rf"^{ABOVE}(.+)$", r"\1", "as that limit"),
    (rf"^{BELOW}(.+)$", r"\1", _HALF),
)
_BRACKETED = rf"{_MONEY}? ?\([^()]*\d[^()]*\) ?{_MONEY}?"
# Not detected, or not determined.
_ND = r"(?i:n\.?d\.?|n/d|trace|tr\.?)"

_TELLING = r"[.,](?:\d{0,2}|\d{4,})(?:\D|$)|[.,]\d+[.,]|(?:^|\D)0?[.,]|\d{4}[.,]|\d\D\d{3}[.,]"
_SAMPLE = 2000


class Cells(NamedTuple):
    """One column's stripped text, with missing values as NA, indexed by line number.

    A file with typed columns gives its numbers and times as they are. `remarks` is the table's
    account of readings that are not obvious.
    """

    text: pd.Series
    name: str
    file: str
    remarks: dict[tuple[str, str], str]
    options: ReadOptions

    @property
    def stored_kind(self) -> str | None:
        if pd.api.types.is_datetime64_any_dtype(self.text):
            return "date"
        return "number" if pd.api.types.is_numeric_dtype(self.text) else None

    def error(self, where: pd.Series, problem: str) -> InputError:
        line = _first(where)
        return InputError(
            f'{self.file}, row {line}, column "{self.name}": "{self.text[line]}" {problem}'
        )

    def remark(self, where: pd.Series, how: str) -> None:
        if where.any():
            words = f'"{self.name}": values such as "{self.text[_first(where)]}" are read {how}.'
            self.remarks.setdefault((self.name, how), words)


def _first(where: pd.Series) -> int:
    return where.index[where.to_numpy(dtype=bool, na_value=False)][0]


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’_]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    )
    return rf"(?:[+-]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?|[+-]?(?i:inf|infinity))"


def _tidy(text: pd.Series) -> pd.Series:
    """With ordinary digits and signs, powers of ten as exponents, and no currency."""
    if not text.str.contains("[^-+0-9.,eE]").any():
        return text
    if text.str.contains("[^ -~]").any():
        # Otherwise 10² would become 102.
        text = text.str.replace("([⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+)", r"^\1", regex=True).str.normalize("NFKC")
    text = text.str.replace("[−–]", "-", regex=True).str.removeprefix("'")
    text = text.str.replace(r" ?[x×*·] ?10\^", "e", regex=True)
    text = text.str.replace(r"^10\^", "1e", regex=True)
    text = text.str.replace(rf"{_MONEY} ?| ?{_MONEY}", "", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    return text.str.replace(" ?%$", "%", regex=True)


def to_numbers(text: pd.Series, decimal: str) -> pd.Series:
    """Floats, and NaN where a cell is not a number under this decimal mark. 12% is 0.12."""
    if decimal == "." and text.str.fullmatch(_PLAIN).all():
        return _floats(text)
    text = _tidy(text)
    percent = text.str.endswith("%").to_numpy(dtype=bool, na_value=False)
    text = text.str.removesuffix("%")
    text = text.where(text.str.fullmatch(_pattern(decimal)))
    text = text.str.replace("[, '’_]" if decimal == "." else "[. '’_]", "", regex=True)
    return _floats(text.str.replace(",", ".")) / np.where(percent, 100, 1)


def plain_numbers(text: pd.Series) -> pd.Series | None:
    """Floats, if each cell is empty or is written as a program writes a finite number."""
    cells = pyarrow.array(text)
    try:
        cells = compute.if_else(compute.equal(cells, ""), None, cells)
        numbers = cells.cast(pyarrow.float64()).to_numpy(zero_copy_only=False)
    except pyarrow.ArrowInvalid:
        return None
    return None if np.isinf(numbers).any() else pd.Series(numbers, text.index)


def _floats(text: pd.Series) -> pd.Series:
    parsed = text.str.removeprefix("+").astype("float64[pyarrow]")
    return pd.Series(parsed.to_numpy(dtype=float, na_value=np.nan), text.index)


def _valid(text: pd.Series) -> list[pd.Series]:
    """Whether each cell is a number with a decimal point, and whether with a decimal comma."""
    text = _tidy(text)
    return [text.str.fullmatch(f"{_pattern(m)}%?").fillna(False).astype(bool) for m in ".,"]


def is_number(text: pd.Series) -> pd.Series:
    plain = text.str.fullmatch(_PLAIN).fillna(False).astype(bool)
    if plain.sum() == text.count():
        return plain
    point, comma = _valid(text)
    return point | comma


def _bare(text: pd.Series) -> tuple[pd.Series, dict[str, pd.Series]]:
    """The numbers in measurements as typed, and which cells are read in which way."""
    ways: dict[str, pd.Series] = {}
    if text.str.contains(r"[±~≈<>≤≥＜＞(bB]|\+/?[-−]").any():
        for pattern, number, how in _TYPED:
            before, text = text, text.str.replace(pattern, number, regex=True)
            ways[how] = (before != text).fillna(False) | ways.get(how, False)
    return text, ways


def is_measurement(text: pd.Series) -> pd.Series:
    return is_number(_bare(text)[0])


def decimal_evidence(columns: Iterable[pd.Series]) -> set[str]:
    """The marks under which some cell is a number and under the other is not."""
    marks: set[str] = set()
    for text in columns:
        # Which leaves out what has no mark, or one that may stand before thousands.
        text = text[text.str.contains(_TELLING).fillna(False)].head(_SAMPLE)
        if marks != {"."} or text.str.contains(",", regex=False).any():
            point, comma = _valid(_bare(text)[0])
            marks |= {m for m, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
    return marks


def parse_numbers(cells: Cells, mark: str) -> pd.Series:
    """With both marks in `mark`, a cell has the first one under which it is a number."""
    numbers = cells.text.astype(float) if cells.stored_kind else _written_numbers(cells, mark)
    if (infinite := np.isinf(numbers)).any():
        raise cells.error(infinite, "is infinite. Correct it, or name it with --na-values.")
    return numbers


def _written_numbers(cells: Cells, marks: str) -> pd.Series:
    text, ways = _bare(cells.text)
    if (bracketed := text.str.fullmatch(_BRACKETED)).any() and not cells.options.brackets:
        raise cells.error(
            bracketed,
            "may be negative, as in accounts, or a value that is marked as doubtful. Give "
            "--brackets negative or --brackets plain, or delete it.",
        )
    if cells.options.brackets == "plain":
        text = text.mask(bracketed.fillna(False), text.str.replace("[()]", "", regex=True))
    numbers = to_numbers(text, marks[0])
    numbers = numbers.fillna(to_numbers(text, marks[1])) if marks[1:] else numbers
    if (bad := numbers.isna() & text.notna()).any():
        if is_number(text[bad]).iloc[0]:
            raise cells.error(bad, "has another decimal mark than the other numbers. Correct it.")
        raise cells.error(
            bad,
            "is not a number. Correct it, name it with --na-values if it means missing, write "
            "<LOD if it means below detection, or fit with the column in --text or --drop.",
        )
    for how, where in ways.items():
        cells.remark(where, how)
    percent = text.str.contains("%", regex=False)
    if percent.any() and (bare := ~percent & (numbers != 0)).any() and not cells.options.as_is:
        raise cells.error(
            bare,
            f'has no % sign, and "{text[_first(percent)]}" has. Write it on all values or on none, '
            "or give --as-is if 12% and 0.12 are the same here.",
        )
    cells.remark(percent, "as shares of 1, so that 12% is 0.12")
    return numbers.mask(ways[_HALF] & (numbers > 0), numbers / 2) if ways else numbers


def column_decimal(cells: Cells, table: str | None) -> str:
    """The column's mark where none is given. `table` is that on which all columns agree."""
    text = _bare(cells.text)[0]
    commas, points = (text.str.contains(rf"\d[{mark}]\d{{3}}(?:\D|$)") for mark in ",.")
    if table and not (commas.any() or (points.any() and table == ",")):
        return table
    if evidence := decimal_evidence([text]):
        return table or ("," if evidence == {","} else ".")
    if table:
        decimals, thousands = (commas, points) if table == "," else (points, commas)
        cells.remark(thousands, "as thousands. If they are decimals, correct their mark")
        cells.remark(decimals, "as decimals, like those of other columns")
        return table
    whole, parts = (to_numbers(text[where.fillna(False)], ".").abs() for where in (~points, points))
    # As 1.620 does beside 980.
    looks_odd = len(parts) and (whole >= 100).any() and parts.median() < whole.max() / 10
    if commas.any() or looks_odd:
        raise cells.error(
            commas | points, "may be a decimal or thousands. Give --decimal , or --decimal ."
        )
    cells.remark(points, "as decimals. If the point marks thousands, give --decimal , instead")
    return "."


def looks_numeric(filled: pd.Series) -> bool:
    """Also if only part of it is numbers, or they carry units: that must not pass as text."""
    numeric = is_number(filled)
    few_words = filled[~numeric].nunique() <= 2 and filled[numeric].nunique() > 5
    with_units = filled.str.fullmatch(
        rf"[<>~≈]? ?[+-]?\d[\d.,]*(?:{_PLUS_MINUS}[\d.,]+)?(?: ?[^\d\s]{{1,8}}\d?)?"
    )
    if numeric.mean() >= 0.5 or few_words or (with_units.mean() > 0.9 and filled.nunique() > 10):
        return True
    # Limits alone, as in <10 and >10, are the names of classes.
    typed, limit = is_measurement(filled), filled.str.match(f"(?:{ABOVE}|{BELOW}|[bB])")
    return bool((typed | filled.str.fullmatch(_ND)).mean() >= 0.9 and (typed & ~limit).any())

"""Writing tables that a spreadsheet opens without running anything in them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from aleator.tables.formats import TEXT
from aleator.tables.values import is_number, plain_numbers

_FORMULA = r"(?: *[=+\-@].|[\t\r])"
_STRING = pyarrow.large_string()


def as_text(cells: pd.Series) -> pd.Series:
    """An apostrophe before what a spreadsheet would take for a formula. Numbers stay numbers."""
    if pd.api.types.is_numeric_dtype(cells) or pd.api.types.is_datetime64_any_dtype(cells):
        return cells
    cells = cells.astype("string")
    risky = cells.str.match(f"(?s){_FORMULA}").fillna(False)
    if risky.any():
        risky &= ~is_number(cells.str.strip())
    return cells.mask(risky, "'" + cells)


def joined(given: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A user's columns and then ours. Where both have a name, theirs is marked."""
    names = [f"{name} (input)" if name in added else name for name in given]
    return pd.concat([given.set_axis(names, axis=1), added], axis=1)


def csv_lines(frame: pd.DataFrame, header: bool) -> bytes:
    """In UTF-8, with text as `as_text` gives it. pyarrow's own writer would quote every cell."""
    comma, end, nothing = (pyarrow.scalar(text, _STRING) for text in (",", "\n", ""))
    columns = [_fields(cells) for _, cells in frame.items()]
    lines = compute.binary_join_element_wise(*columns, comma, null_handling="replace")
    lines = compute.binary_join_element_wise(lines, nothing, end)
    names = ",".join(_fields(pd.Series(frame.columns, dtype=TEXT)).to_pylist())
    return (f"{names}\n" * header + "".join(lines.to_pylist())).encode()


def _fields(cells: pd.Series) -> Any:
    if cells.dtype.kind == "f":
        text = pyarrow.array(cells).cast(_STRING)
        return compute.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    if isinstance(cells.dtype, pd.ArrowDtype):
        return pyarrow.array(cells).cast(_STRING)
    if cells.dtype == bool:
        return pyarrow.array(np.where(cells, "True", "False"), _STRING)
    if cells.dtype != TEXT or plain_numbers(cells) is None:
        cells = as_text(cells).astype(str).where(cells.notna()).astype(TEXT)
        quoted = '"' + cells.str.replace('"', '""') + '"'
        cells = cells.mask(cells.str.contains('[",\r\n]').fillna(False), quoted)
    return pyarrow.array(cells).cast(_STRING)

"""Writing tables that a spreadsheet opens without running anything in them."""

import pandas as pd

from aleator.tables.values import is_number

_FORMULA = r"[=+\-@\t\r]"


def as_text(cells: pd.Series) -> pd.Series:
    """An apostrophe before what a spreadsheet would take for a formula. Numbers stay numbers."""
    if pd.api.types.is_numeric_dtype(cells) or pd.api.types.is_datetime64_any_dtype(cells):
        return cells
    cells = cells.astype("string")
    risky = cells.str.match(_FORMULA).fillna(False) & (cells.str.len() > 1).fillna(False)
    if risky.any():
        risky &= ~is_number(cells)
    return cells.mask(risky, "'" + cells)

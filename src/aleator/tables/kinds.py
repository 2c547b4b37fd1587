"""What kind of value a column holds, and its cells as values of that kind."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from aleator.core.seeds import subsample
from aleator.tables import dates, values
from aleator.tables.formats import TEXT, as_labels
from aleator.tables.layout import Layout
from aleator.tables.options import ReadOptions
from aleator.tables.values import Cells

_SAMPLE = 2000


def kind_of(cells: Cells, date_format: str | None) -> str:
    """One of "empty", "number", "date", "time" and "text"."""
    filled = cells.text.dropna()
    if filled.empty or cells.stored_kind:
        return "empty" if filled.empty else str(cells.stored_kind)
    sample = filled.iloc[np.sort(subsample(len(filled), _SAMPLE, 0, "kind"))]
    if values.is_number(sample).all():
        return "number"
    if len(sample) < len(filled):  # with the rare values, such as those above a detection limit
        sample = pd.concat([sample, filled.drop_duplicates().head(100)], ignore_index=True)
    if dates.looks_like_dates(sample, date_format):
        return "date"
    if dates.looks_like_times(sample):
        return "time"
    return "number" if values.looks_numeric(sample) else "text"


def decimal_mark(layout: Layout, chunks: Iterable[Iterable[Cells]]) -> str | None:
    """The mark that is given, that the first chunk with evidence shows, or that training had."""
    if layout.options.decimal:
        return layout.options.decimal
    # Cells that hold numbers as text may differ from those that we wrote.
    for columns in () if layout.source.typed else chunks:
        if marks := values.decimal_evidence(cells.text for cells in columns):
            return marks.pop() if len(marks) == 1 else None
    return layout.earlier.decimal if layout.earlier.separator == layout.source.separator else None


def typed(layout: Layout, cells: Cells, kind: str, decimal: str | None) -> pd.Series:
    options = layout.options
    if cells.stored_kind not in (None, kind):
        cells = cells._replace(text=as_labels(cells.text))
    if kind == "text":
        return cells.text
    if kind == "time":
        layout.formats[cells.name] = "time"
        return dates.parse_times(cells)
    if kind == "date":
        # A format holds for the rest of the file.
        given = options.date_format or layout.formats.get(cells.name)
        parsed, form = dates.parse_dates(cells, given, layout.earlier.formats.get(cells.name))
        layout.formats |= {} if form == dates.ISO else {cells.name: form}
        return parsed
    if cells.stored_kind or (decimal and (options.decimal or layout.source.typed)):
        mark = f"{decimal}." if decimal and layout.source.typed else decimal or "."
    else:
        mark = values.column_decimal(cells, decimal)
    if not cells.stored_kind and cells.text.str.contains("%", regex=False).any():
        layout.formats[cells.name] = "%"
    return _without_codes(values.parse_numbers(cells, mark), options)


def at_once(layout: Layout, text: pd.Series, decimal: str | None) -> pd.Series | None:
    """A column as numbers, if it leaves nothing to choose or to say."""
    if text.dtype != TEXT or (decimal != "." and text.str.contains(".", regex=False).any()):
        return None
    numbers = values.plain_numbers(text)
    return None if numbers is None else _without_codes(numbers, layout.options)


def _without_codes(numbers: pd.Series, options: ReadOptions) -> pd.Series:
    """Mask the missing-value codes by value, so that -999 also stands for -999.0."""
    if not options.na_values:
        return numbers
    codes = values.to_numbers(pd.Series(map(str, options.na_values), dtype=TEXT), ".")
    return numbers.mask(numbers.isin(codes.dropna()))

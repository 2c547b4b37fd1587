"""A file as a typed data frame, with an account of what was read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.errors import InputError
from aleator.names import canonical, find_column
from aleator.tables import values
from aleator.tables.formats import TEXT, as_labels
from aleator.tables.layout import Layout, open_table
from aleator.tables.options import ReadOptions
from aleator.tables.values import Cells

MIN_ROWS = 10
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
_ROW_NUMBER = re.compile(r"column 1|unnamed: 0|#|id|index|no\.?|nr\.?|row")


@dataclass(frozen=True)
class Reading:
    """All parts are indexed by line number. `notes` says what was left out, and why."""

    inputs: pd.DataFrame
    target: pd.Series
    group: pd.Series | None
    time: pd.Series | None
    notes: list[str]
    weight: pd.Series | None = None


def read_training_table(
    path: Path,
    target: str,
    options: ReadOptions,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
) -> Reading:
    if group and time:
        raise InputError("Split by --group or by --time, not both.")
    layout = open_table(path, options, [target])
    raw = _whole(layout)
    target, *dropped = (column(layout, name) for name in (target, *options.drop))
    group, time, weight = (name and column(layout, name) for name in (group, time, weight))
    if target in (*dropped, group, time, weight):
        raise InputError(
            f'"{target}" is the target, so it cannot be dropped, split by or a weight.'
        )
    needed = {
        role: name
        for role, name in (("target", target), ("group", group), ("time", time), ("weight", weight))
        if name
    }
    for role, name in needed.items():
        absent = layout.cells(raw, name).text.isna()
        if absent.any():
            layout.skipped[f"has no {role}"] = list(raw.index[absent])
        raw = raw[~absent]
    if len(raw) < MIN_ROWS:
        raise InputError(
            f"{path} has {len(raw)} usable rows, and a model needs at least {MIN_ROWS}."
        )

    columns = {
        name: layout.cells(raw, name)
        for name in raw
        if name not in dropped or name in (time, weight)
    }
    as_text = {column(layout, name) for name in options.text} | {group}
    kinds = {n: "text" if n in as_text else _kind(c) for n, c in columns.items()}
    if kinds[target] != "number":
        example = columns[target].text.iloc[0]
        raise InputError(
            f'{path}: the target "{target}" holds text such as "{example}". '
            "Choose a column of numbers."
        )
    if time and kinds[time] not in ("number", "date"):
        raise InputError(f'{path}: "{time}" holds neither dates nor numbers, so it gives no order.')
    decimal = decimal_mark(layout, (c for name, c in columns.items() if kinds[name] == "number"))
    frame = pd.DataFrame(
        {name: typed(c, kinds[name], decimal, options) for name, c in columns.items()}
    )
    if weight and (kinds[weight] != "number" or not (frame[weight] >= 0).all()):
        raise InputError(f'{path}: the weights in "{weight}" must be numbers of at least zero.')
    if weight and (weightless := frame[weight] == 0).any():
        layout.skipped["has the weight zero"] = list(frame.index[weightless])
        frame = frame[~weightless]
    if frame[target].nunique() <= 1:
        raise InputError(f'{path}: the target "{target}" is the same in every row. Choose another.')

    left_out = dict.fromkeys(dropped, "dropped as asked") | (
        {group: "groups the rows"} if group else {}
    )
    left_out |= {
        name: "a row number, left out"
        for name in frame
        if _counts_rows(frame[name]) and name != time
    }
    left_out |= {weight: "weights the rows"} if weight else {}
    left_out.pop(target, None)
    empty = [name for name in frame if kinds[name] == "empty" and name.startswith("column ")]
    inputs = frame.drop(columns=[target, *left_out, *empty], errors="ignore")
    notes = [
        f"{path.name} ({layout.describe()}): {len(frame):,} rows used.",
        *skipped_notes(layout),
    ]
    if decimal == ",":
        notes.append("Decimal commas.")
    notes += [f'"{target}": the target', *(f'"{name}": {why}' for name, why in left_out.items())]
    return Reading(
        inputs, frame[target], frame.get(group), frame.get(time), notes, frame.get(weight)
    )


def column(layout: Layout, name: str) -> str:
    """By name, or by its number from 1 in a table without a header."""
    numbered = layout.header is None and name.isdigit()
    try:
        return find_column(f"column {name}" if numbered else name, layout.names, str(layout.path))
    except InputError as error:
        hint = " No header was found: give the column's number, or --header-row."
        raise InputError(f"{error}{'' if layout.header else hint}") from None


def typed(cells: Cells, kind: str, decimal: str | None, options: ReadOptions) -> pd.Series:
    if cells.stored_kind not in (None, kind):
        cells = cells._replace(text=as_labels(cells.text))
    if kind == "date":
        return values.parse_dates(cells, options.date_format)
    if kind == "text":
        return cells.text
    numbers = values.parse_numbers(cells, decimal)
    # So that -999 also stands for -999.0.
    codes = values.to_numbers(pd.Series(map(str, options.na_values), dtype=TEXT), ".")
    return numbers.mask(numbers.isin(codes.dropna()))


def decimal_mark(layout: Layout, columns: Iterable[Cells]) -> str | None:
    """The mark that is given, or that all evidence in the table points to."""
    if layout.source.typed:
        return None  # cells that hold numbers as text may differ from those that we wrote
    if layout.options.decimal:
        return layout.options.decimal
    marks = set().union(*(values.decimal_evidence(cells.text.head(2000)) for cells in columns))
    return marks.pop() if len(marks) == 1 else None


def skipped_notes(layout: Layout) -> list[str]:
    return [
        f"Left out: {_rows(lines)}, which {why}."
        if len(lines) == 1
        else f"Left out: {_rows(lines)}, each of which {why}."
        for why, lines in layout.skipped.items()
    ]


def _rows(lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"row {lines[0]}"
    more = ", ..." if len(lines) > 8 else ""
    return f"{len(lines):,} rows ({', '.join(map(str, lines[:8]))}{more})"


def _whole(layout: Layout) -> pd.DataFrame:
    most = min(MAX_ROWS, MAX_CELLS // len(layout.names))
    # Titles and the header are lines too.
    if layout.source.length > most + 100:
        raise InputError(
            f"{layout.path} has about {layout.source.length:,} rows. With {len(layout.names)} "
            f"columns, at most {most:,} can be learned from. Use a sample of its rows."
        )
    chunks = list(layout.chunks())
    if not chunks:
        raise InputError(f"{layout.path} has a header and no rows.")
    return pd.concat(chunks)


def _kind(cells: Cells) -> str:
    filled = cells.text.dropna()
    sample = filled.iloc[:: max(1, len(filled) // 2000)]
    if sample.empty:
        return "empty"
    if cells.stored_kind:
        return cells.stored_kind
    if not values.is_number(sample).all() and values.looks_like_dates(sample):
        return "date"
    return "number" if values.looks_numeric(sample) else "text"


def _counts_rows(series: pd.Series) -> bool:
    if not _ROW_NUMBER.fullmatch(canonical(series.name)) or series.dtype != float:
        return False
    return bool(
        series.iloc[0] in (0, 1) and (series % 1 == 0).all() and (np.diff(series) > 0).all()
    )

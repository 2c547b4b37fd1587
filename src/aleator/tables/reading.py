"""A file as a typed data frame, with an account of what was read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.errors import InputError
from aleator.names import canonical, find_column
from aleator.tables import dates, values
from aleator.tables.censoring import censoring_note, read_sides, split_marks
from aleator.tables.formats import TEXT, as_labels
from aleator.tables.layout import Layout, open_table
from aleator.tables.options import ReadOptions
from aleator.tables.values import Cells

MIN_ROWS = 10
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
_CENSORING = re.compile(r"censor|run.?out|non.?detect")
_ROW_NUMBER = re.compile(r"column 1|unnamed: 0|#|id|index|no\.?|nr\.?|row")


@dataclass(frozen=True)
class Reading:
    """All parts are indexed by line number. `notes` says what was left out, and why.

    `sides` has the shape of `targets`: 0 for a measured value, 1 or -1 for a censored one.
    """

    inputs: pd.DataFrame
    targets: pd.DataFrame
    sides: pd.DataFrame
    group: pd.Series | None
    time: pd.Series | None
    weight: pd.Series | None
    notes: list[str]

    @property
    def target(self) -> pd.Series:
        return self.targets.iloc[:, 0]

    def rows(self, mask: pd.Series) -> "Reading":
        parts = {name: part for name, part in vars(self).items() if hasattr(part, "loc")}
        return replace(self, **{name: part.loc[mask] for name, part in parts.items()})


def read_training_table(
    path: Path,
    target: str | Sequence[str],
    options: ReadOptions,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    censored: str | None = None,
    censored_means: str = "above",
) -> Reading:
    wanted = [target] if isinstance(target, str) else target
    if group and time:
        raise InputError("Split by --group or by --time, not both.")
    if censored and len(wanted) > 1:
        raise InputError(
            "--censored does not say which of several targets it speaks of. Mark their cells "
            "instead, such as >1e7 or <0.05."
        )
    layout = open_table(path, options, wanted)
    targets = list(dict.fromkeys(column(layout, name) for name in wanted))
    dropped = [column(layout, name) for name in options.drop]
    group, time, weight, censored = (
        name and column(layout, name) for name in (group, time, weight, censored)
    )
    for name in {*dropped, group, time, weight, censored} & set(targets):
        raise InputError(f'"{name}" is the target, so it cannot be dropped, split by or a weight.')
    needed: dict[str, Sequence[str | None]] = {
        "target": targets,
        "group": [group],
        "time": [time],
        "weight": [weight],
    }
    raw = _complete(layout, {role: [n for n in names if n] for role, names in needed.items()})

    unread = {*dropped, censored} - {time, weight}
    columns, sides = {name: layout.cells(raw, name) for name in raw if name not in unread}, {}
    for name in targets:
        columns[name], sides[name] = split_marks(columns[name])
    if censored:
        own = read_sides(layout.cells(raw, censored), censored_means)
        sides[targets[0]] = sides[targets[0]].where(sides[targets[0]] != 0, own)
    as_text = {column(layout, name) for name in options.text} | {group}
    kinds = {n: "text" if n in as_text else _kind(c) for n, c in columns.items()}
    for name in (name for name in targets if kinds[name] != "number"):
        example = columns[name].text.dropna().iloc[0]
        raise InputError(
            f'{path}: the target "{name}" holds text such as "{example}". '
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
    for name in (name for name in targets if frame[name].nunique() <= 1):
        raise InputError(f'{path}: the target "{name}" is the same in every row. Choose another.')

    left_out = dict.fromkeys(dropped, "dropped as asked")
    left_out |= {group: "groups the rows"} if group else {}
    left_out |= {n: "a row number, left out" for n in frame if _counts_rows(frame[n]) and n != time}
    left_out |= {weight: "weights the rows"} if weight else {}
    left_out |= {censored: "marks the censored rows"} if censored else {}
    roles = dict.fromkeys(targets, "the target") | {
        n: why for n, why in left_out.items() if n not in targets
    }
    empty = [name for name in frame if kinds[name] == "empty" and name.startswith("column ")]
    inputs = frame.drop(columns=[*roles, *empty], errors="ignore")
    notes = [
        f"{path.name} ({layout.describe()}): {len(frame):,} rows used.",
        *skipped_notes(layout),
    ]
    if decimal == ",":
        notes.append("Decimal commas.")
    notes += [f'"{name}": {why}' for name, why in roles.items()]
    marks = pd.DataFrame(sides).loc[frame.index]
    notes += [
        censoring_note(n, frame[n], marks[n], bool(censored)) for n in targets if marks[n].any()
    ]
    notes += [
        f'"{name}" is an input. If it marks run-outs or detection limits, give --censored.'
        for name in inputs
        if _CENSORING.search(canonical(name))
    ]
    return Reading(
        inputs, frame[targets], marks, frame.get(group), frame.get(time), frame.get(weight), notes
    )


def _complete(layout: Layout, needed: dict[str, list[str]]) -> pd.DataFrame:
    """The rows that have a value in at least one column of each role."""
    raw = _whole(layout)
    for role, names in needed.items():
        absent = pd.DataFrame({name: layout.cells(raw, name).text.isna() for name in names})
        for name in absent.columns[absent.all()]:
            raise InputError(f'{layout.path}: the {role} "{name}" is empty. Choose another column.')
        if names and (none := absent.all(axis=1)).any():
            layout.skipped[f"has no {role}"] = list(raw.index[none])
            raw = raw[~none]
    if len(raw) < MIN_ROWS:
        reasons = "".join(f" {note}" for note in skipped_notes(layout))
        raise InputError(
            f"{layout.path} has {len(raw)} usable rows, and a model needs at least "
            f"{MIN_ROWS}.{reasons}"
        )
    return raw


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
        return dates.parse_dates(cells, options.date_format)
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
    if not values.is_number(sample).all() and dates.looks_like_dates(sample):
        return "date"
    return "number" if values.looks_numeric(sample) else "text"


def _counts_rows(series: pd.Series) -> bool:
    if not _ROW_NUMBER.fullmatch(canonical(series.name)) or series.dtype != float:
        return False
    return bool(
        series.iloc[0] in (0, 1) and (series % 1 == 0).all() and (np.diff(series) > 0).all()
    )

"""A file as a typed data frame, with an account of what was read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.errors import InputError
from aleator.names import canonical
from aleator.tables.censoring import censoring_note, read_sides, split_marks
from aleator.tables.formats import TEXT
from aleator.tables.kinds import decimal_mark, kind_of, typed
from aleator.tables.layout import Layout, open_table
from aleator.tables.options import ReadOptions, Remembered
from aleator.tables.values import Cells

MIN_ROWS = 10
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
_ROW_NUMBER = re.compile(
    r"column 1|unnamed: 0|#|\W*(?:row|s/n)\W*|"
    r"\W*(?:(?:row|line|serial|s[lr]?|lfd|sample|specimen|test|record)[\W_]*)?"
    r"(?:id|idx|index|n[or°]|num|number|#)\W*"
)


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
    remembered: Remembered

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
    targets = list(dict.fromkeys(layout.column(name) for name in wanted))
    dropped = [layout.column(name) for name in options.drop]
    group, time, weight, censored = (
        name and layout.column(name) for name in (group, time, weight, censored)
    )
    for name in {*dropped, group, time, weight, censored} & set(targets):
        raise InputError(f'"{name}" is the target, so it cannot be dropped, split by or a weight.')
    siblings = {
        name: f'under one heading with "{target}", left out. To keep it, give --header-row '
        f"{layout.header.rows[-1][0]}"
        for target in targets
        for family in layout.header.families
        for name in family
        if target in family and name not in (group, time, weight, censored)
    }
    needed = {"target": targets} | {
        role: [name]
        for role, name in {"group": group, "time": time, "weight": weight}.items()
        if name
    }
    raw = _whole(layout)
    given = {name: layout.cells(raw, name) for names in needed.values() for name in names}
    given |= {group: _labels(layout, raw, group)} if group else {}
    raw = raw.loc[
        _complete(layout, pd.DataFrame({n: c.text.notna() for n, c in given.items()}), needed)
    ]

    unread = {*dropped, *siblings, censored} - {time, weight, *targets}
    columns, sides = {name: layout.cells(raw, name) for name in raw if name not in unread}, {}
    for name in targets:
        columns[name], sides[name] = split_marks(columns[name])
    if censored:
        own = read_sides(layout.cells(raw, censored), censored_means)
        sides[targets[0]] = sides[targets[0]].where(sides[targets[0]] != 0, own)
    as_text = {layout.column(name) for name in options.text} | {group}
    kinds = {
        n: "text" if n in as_text else kind_of(c, options.date_format) for n, c in columns.items()
    }
    for name in (name for name in targets if kinds[name] not in ("number", "time")):
        example = columns[name].text.dropna().iloc[0]
        raise InputError(
            f'{path}: the target "{name}" holds text such as "{example}". '
            "Choose a column of numbers."
        )
    if time and kinds[time] not in ("number", "date", "time"):
        raise InputError(f'{path}: "{time}" holds neither dates nor numbers, so it gives no order.')
    decimal = decimal_mark(layout, (c for name, c in columns.items() if kinds[name] == "number"))
    columns |= {name: _labels(layout, raw, name) for name in kinds if kinds[name] == "text"}
    frame = pd.DataFrame({n: typed(layout, c, kinds[n], decimal) for n, c in columns.items()})
    # A code for missing may be written in more ways than it was given.
    frame = frame.loc[_complete(layout, frame.notna(), needed)]
    if weight and (kinds[weight] != "number" or not (frame[weight] >= 0).all()):
        raise InputError(f'{path}: the weights in "{weight}" must be numbers of at least zero.')
    if weight and (weightless := frame[weight] == 0).any():
        layout.skipped["has the weight zero"] = list(frame.index[weightless])
        frame = frame[~weightless]
    for name in (name for name in targets if frame[name].nunique() <= 1):
        raise InputError(f'{path}: the target "{name}" is the same in every row. Choose another.')

    left_out = siblings | dict.fromkeys(dropped, "dropped as asked")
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
        *layout.notes(),
    ]
    if decimal == ",":
        notes.append("Decimal commas.")
    notes += [f'"{name}": {why}' for name, why in roles.items()]
    marks = pd.DataFrame(sides).loc[frame.index]
    notes += [
        censoring_note(n, frame[n], marks[n], bool(censored)) for n in targets if marks[n].any()
    ]
    notes += [
        f'"{name}" is an input, under one heading with the target. If it is a result, give --drop.'
        for family in layout.header.loose
        for name in family
        if name in inputs and set(family) & set(targets)
    ]
    remembered = Remembered(
        flags=ReadOptions(**options.model_dump(include={"sheet", "separator", "na_values"})),
        separator=layout.source.separator,
        decimal=decimal,
        formats=layout.formats,
        names=tuple(layout.names),
    )
    groups, times, weights = (frame.get(name) for name in (group, time, weight))
    return Reading(inputs, frame[targets], marks, groups, times, weights, notes, remembered)


def _complete(layout: Layout, given: pd.DataFrame, needed: dict[str, list[str]]) -> pd.Index:
    """The lines that have a value in at least one column of each role."""
    for role, names in needed.items():
        for name in (name for name in names if not given[name].any()):
            raise InputError(f'{layout.path}: the {role} "{name}" is empty. Choose another column.')
        if names and (none := ~given[names].any(axis=1)).any():
            layout.skipped.setdefault(f"has no {role}", []).extend(given.index[none])
            given = given[~none]
    if len(given) < MIN_ROWS:
        reasons = "".join(f" {note}" for note in layout.notes())
        raise InputError(
            f"{layout.path} has {len(given)} usable rows, and a model needs at least "
            f"{MIN_ROWS}.{reasons}"
        )
    return given.index


def _labels(layout: Layout, raw: pd.DataFrame, name: str) -> Cells:
    signs = ("-", "--", "–") if raw[name].dtype == TEXT and (raw[name] == "+").any() else ()
    return layout.cells(raw, name, signs)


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


def _counts_rows(series: pd.Series) -> bool:
    if not _ROW_NUMBER.fullmatch(canonical(series.name)) or series.dtype != float:
        return False
    return bool(
        series.iloc[0] in (0, 1) and (series % 1 == 0).all() and (np.diff(series) > 0).all()
    )

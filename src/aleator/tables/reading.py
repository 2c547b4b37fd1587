"""A file as a typed data frame, with an account of what was read."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.core.errors import InputError
from aleator.core.names import canonical
from aleator.tables.censoring import FAILED, censoring_note, read_sides, split_marks
from aleator.tables.formats import TEXT
from aleator.tables.kinds import decimal_mark, kind_of, typed
from aleator.tables.layout import Layout, open_table, row_list
from aleator.tables.options import ReadOptions, Remembered, Roles
from aleator.tables.summaries import SUMMARY, summary_lines, suspected_summary
from aleator.tables.values import Cells

MIN_ROWS = 10
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
_ROLES = {
    "group": "groups the rows",
    "time": "orders the rows",
    "weight": "weights the rows. Only the ratios matter",
    "count": "says how many units each row stands for",
    "censored": "marks the censored rows",
}
_REMEMBERED = {"sheet", "separator", "na_values", "brackets", "short_times"}
_ROW_NUMBER = re.compile(
    r"column 1|unnamed: 0|#|\W*(?:row|s/n)\W*|"
    r"\W*(?:(?:row|line|serial|s[lr]?|lfd|sample|specimen|test|record)[\W_]*)?"
    r"(?:id|idx|index|n[or°]|num|number|#)\W*"
)


@dataclass(frozen=True)
class Reading:
    """A training table as read, indexed by line number. `notes` says what was left out, and why.

    `sides` has the shape of `targets`: 0 for a measured value, 1 or -1 for a censored one.
    `censored_in_words` says that their column spells out which rows failed.
    """

    inputs: pd.DataFrame
    targets: pd.DataFrame
    sides: pd.DataFrame
    group: pd.Series | None
    time: pd.Series | None
    weight: pd.Series | None
    count: pd.Series | None
    notes: list[str]
    remembered: Remembered
    censored_in_words: bool = False

    @property
    def target(self) -> pd.Series:
        return self.targets.iloc[:, 0]

    def rows(self, lines: pd.Series | pd.Index) -> "Reading":
        """By a mask, or by line numbers that may repeat."""
        parts = {name: part for name, part in vars(self).items() if hasattr(part, "loc")}
        return replace(self, **{name: part.loc[lines] for name, part in parts.items()})


def read_training_table(path: Path, roles: Roles, options: ReadOptions) -> Reading:
    wanted = [roles.target, *roles.other_targets]
    if roles.group and roles.time:
        raise InputError("Split by --group or by --time, not both.")
    if roles.censored and len(wanted) > 1:
        raise InputError(
            "--censored does not say which of several targets it speaks of. Mark their cells "
            "instead, such as >1e7 or <0.05."
        )
    layout = open_table(path, options, wanted)
    targets = list(dict.fromkeys(layout.column(name) for name in wanted))
    dropped, labels = ([*map(layout.column, names)] for names in (options.drop, options.text))
    named = {role: layout.column(name) for role in _ROLES if (name := getattr(roles, role))}
    group, time, weight, count, censored = map(named.get, _ROLES)
    _refuse_two_roles([*(("target", name) for name in targets), *named.items()], dropped, labels)
    siblings = {
        name: f'under one heading with "{target}", left out. To keep it, give --header-row '
        f"{layout.header.rows[-1][0]}"
        for target in targets
        for family in layout.header.families
        for name in family
        if target in family and name not in named.values()
    }
    needed = {"target": targets} | {r: [name] for r, name in named.items() if r != "censored"}
    raw = _specimens(layout)
    given = {name: layout.cells(raw, name) for names in needed.values() for name in names}
    given |= {group: _labels(layout, raw, group)} if group else {}
    filled = pd.DataFrame({name: cells.text.notna() for name, cells in given.items()})
    raw = raw.loc[_complete(layout, filled, needed)]
    if lines := summary_lines(raw):
        layout.skipped.setdefault(SUMMARY, []).extend(lines)
        raw = raw.drop(lines)

    unread = {*dropped, *siblings, censored} - {group, time, weight, count, *targets}
    columns, sides = {name: layout.cells(raw, name) for name in raw if name not in unread}, {}
    for name in targets:
        columns[name], sides[name] = split_marks(columns[name])
    in_words = bool(censored and raw[censored].astype(TEXT).str.match(f"(?i){FAILED}").any())
    if censored:
        by_column = read_sides(layout.cells(raw, censored), roles.censored_means)
        sides[targets[0]] = sides[targets[0]].where(sides[targets[0]] != 0, by_column)
    as_text = {*labels, group}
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
    decimal = decimal_mark(layout, [(c for n, c in columns.items() if kinds[n] == "number")])
    columns |= {name: _labels(layout, raw, name) for name in kinds if kinds[name] == "text"}
    frame = pd.DataFrame({n: typed(layout, c, kinds[n], decimal) for n, c in columns.items()})
    # A code for missing may be written in more ways than it was given.
    frame = frame.loc[_complete(layout, frame.notna(), needed)]
    for role, name in ((role, named[role]) for role in ("weight", "count") if role in named):
        if kinds[name] != "number" or not (frame[name] >= 0).all():
            raise InputError(f'{path}: the {role}s in "{name}" must be numbers of at least zero.')
        if (nothing := frame[name] == 0).any():
            layout.skipped[f"has the {role} zero"] = list(frame.index[nothing])
            frame = frame[~nothing]
    _require_rows(layout, frame[count].sum() if count else len(frame))
    if not options.as_is and (line := suspected_summary(raw, frame, targets[0])):
        raise InputError(
            f"{path}, row {line}: its values are statistics of the rows above it. Delete such "
            "summary rows, or give --as-is if they are specimens."
        )
    for name in (name for name in targets if frame[name].nunique() <= 1):
        raise InputError(f'{path}: the target "{name}" is the same in every row. Choose another.')

    left_out = siblings | dict.fromkeys(dropped, "dropped as asked")
    left_out |= {n: "a row number, left out" for n in frame if _counts_rows(frame[n]) and n != time}
    left_out |= {name: _ROLES[role] for role, name in named.items() if role != "time"}
    no_inputs = dict.fromkeys(targets, "the target")
    no_inputs |= {name: why for name, why in left_out.items() if name not in targets}
    empty = [name for name in frame if kinds[name] == "empty" and name.startswith("column ")]
    inputs = frame.drop(columns=[*no_inputs, *empty], errors="ignore")
    notes = [f"{path.name} ({layout.describe()}): {len(frame):,} rows used.", *layout.notes()]
    if decimal == ",":
        notes.append("Decimal commas.")
    notes += [f'"{name}": {why}' for name, why in no_inputs.items()]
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
        flags=ReadOptions(**options.model_dump(include=_REMEMBERED)),
        separator=layout.source.separator,
        decimal=decimal,
        formats=layout.formats,
        names=tuple(layout.names),
        roles=named | {"censored_means": roles.censored_means},
    )
    groups, times, weights, counts = (frame.get(name) for name in (group, time, weight, count))
    return Reading(
        inputs, frame[targets], marks, groups, times, weights, counts, notes, remembered, in_words
    )


def _refuse_two_roles(named: list[tuple[str, str]], dropped: list[str], labels: list[str]) -> None:
    """`named` has pairs of a role and its column."""
    taken: dict[str, str] = {}
    for role, name in named:
        other = taken.setdefault(name, role)
        other = "drop" if role == "target" and name in dropped else other
        other = "text" if role not in ("group", "censored") and name in labels else other
        if other != role:
            raise InputError(f'"{name}" is given as --{other} and as --{role}. Choose one.')


def _complete(layout: Layout, given: pd.DataFrame, needed: dict[str, list[str]]) -> pd.Index:
    """The lines that have a value in at least one column of each role."""
    for role, names in needed.items():
        for name in (name for name in names if not given[name].any()):
            raise InputError(f'{layout.path}: the {role} "{name}" is empty. Choose another column.')
        if names and (none := ~given[names].any(axis=1)).any():
            layout.skipped.setdefault(f"has no {role}", []).extend(given.index[none])
            given = given[~none]
    if "count" not in needed:
        _require_rows(layout, len(given))
    return given.index


def _require_rows(layout: Layout, rows: float) -> None:
    if rows < MIN_ROWS:
        reasons = "".join(f" {note}" for note in layout.notes())
        raise InputError(
            f"{layout.path} has {rows:g} usable rows, and a model needs at least "
            f"{MIN_ROWS}.{reasons}"
        )


def _labels(layout: Layout, raw: pd.DataFrame, name: str) -> Cells:
    has_plus = raw[name].dtype == TEXT and (raw[name].str.strip() == "+").any()
    return layout.cells(raw, name, ("-", "--", "–") if has_plus else ())


def _specimens(layout: Layout) -> pd.DataFrame:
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
    raw = pd.concat(chunks)
    hidden = sorted(layout.source.markup.hidden & set(raw.index))
    if hidden and layout.options.skip_hidden:
        layout.skipped["is hidden"] = hidden
        return raw.drop(hidden)
    if hidden and not layout.options.as_is:
        raise InputError(
            f"{layout.path} hides {row_list(hidden)}, perhaps by a filter. Give --skip-hidden to "
            "leave such rows out, or --as-is to use them."
        )
    return raw


def _counts_rows(series: pd.Series) -> bool:
    if not _ROW_NUMBER.fullmatch(canonical(series.name)) or series.dtype != float:
        return False
    return bool(
        series.iloc[0] in (0, 1) and (series % 1 == 0).all() and (np.diff(series) > 0).all()
    )

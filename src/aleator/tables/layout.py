"""Finding the table in a file: its header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from aleator.errors import InputError
from aleator.names import canonical
from aleator.tables.formats import HEAD_ROWS, TEXT, Row, Source, open_source
from aleator.tables.options import ReadOptions
from aleator.tables.values import MISSING, Cells, is_number

MAX_COLUMNS = 2000
_CELLS_AT_ONCE = 1_000_000
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?")
_INVISIBLE = "\u200b\ufeff"


@dataclass
class Layout:
    """An open table. `skipped` fills up, with line numbers by reason, as `chunks` is read."""

    path: Path
    options: ReadOptions
    source: Source
    header: Row | None
    names: list[str]
    body: Iterator[Row]
    drop_totals: bool
    skipped: dict[str, list[int]] = field(default_factory=dict)

    def describe(self) -> str:
        header = f"header in row {self.header[0]}" if self.header else "no header"
        return self.source.description + ("" if self.source.frames else f", {header}")

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The data as stripped text or in its own types, indexed by line number."""
        for frame in self.source.frames or ():
            yield self._without_totals(frame.set_axis(self.names, axis=1))
        rows = self._data_rows()
        while chunk := list(islice(rows, max(2000, _CELLS_AT_ONCE // len(self.names)))):
            lines, cells = zip(*chunk, strict=True)
            columns = (
                pd.Series(column, lines, dtype=TEXT).str.strip()
                for column in zip(*cells, strict=True)
            )
            yield pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def cells(self, chunk: pd.DataFrame, name: str) -> Cells:
        text = chunk[name]
        if text.dtype != TEXT:
            return Cells(text.mask(text.isin(_codes(text, self.options))), name, str(self.path))
        return Cells(text.mask(text.str.lower().isin(_missing(self.options))), name, str(self.path))

    def _without_totals(self, frame: pd.DataFrame) -> pd.DataFrame:
        first = frame.iloc[:, 0]
        if not self.drop_totals or first.dtype != TEXT:
            return frame
        lines = first.index[first.str.lower().str.fullmatch(_SUMMARY.pattern).fillna(False)]
        if lines.empty or lines[0] <= self.source.length - 4:
            self.drop_totals = lines.empty
            return frame
        self.skipped.setdefault("is a total or mean", []).extend(lines)
        return frame.drop(lines)

    def _data_rows(self) -> Iterator[Row]:
        width = len(self.names)
        header = self.header[1] if self.header else None
        for line, cells in self.body:
            if not any(map(str.strip, cells)):
                continue
            if reason := _not_data(cells, header, width, self.drop_totals):
                self.skipped.setdefault(reason, []).append(line)
            elif any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{self.path}, row {line}: {len(cells)} fields, but the header has {width}. "
                    "Quote any value that holds the separator, or give --header-row or --separator."
                )
            elif len(cells) < width and self._needs(len(cells)):
                raise InputError(
                    f"{self.path}, row {line}: {len(cells)} fields, but the header has {width}. "
                    "Complete the row, leaving the fields of missing values empty."
                )
            else:
                yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]

    def _needs(self, given: int) -> bool:
        """Whether a named column lies beyond this many fields: nobody knows which one is absent."""
        return self.header is None or any(map(str.strip, self.header[1][given:]))


def _missing(options: ReadOptions) -> set[str]:
    return {*MISSING, *(str(value).strip().lower() for value in options.na_values)}


def _codes(typed: pd.Series, options: ReadOptions) -> pd.Series:
    """Those of the words for missing that a typed column can hold."""
    words = pd.Series([str(value) for value in options.na_values], dtype=object)
    if pd.api.types.is_numeric_dtype(typed):
        return pd.to_numeric(words, errors="coerce").dropna()
    return pd.to_datetime(words, format="ISO8601", errors="coerce").dropna()


def _first(cells: list[str]) -> str:
    return next(cell for cell in cells if cell.strip()).strip()


def _not_data(cells: list[str], header: list[str] | None, width: int, totals: bool) -> str | None:
    first = _first(cells)
    if first[0].isdigit() and cells != header:
        return None
    if cells == header:
        return "repeats the header"
    if totals and _SUMMARY.fullmatch(first.lower()):
        return "is a total or mean"
    alone = sum(bool(cell.strip()) for cell in cells) == 1 and any(map(str.isalpha, first))
    if first.startswith("# ") or (alone and width > 1 and (len(cells) == 1 or " " in first)):
        return "is a note"
    return None


def open_table(path: Path, options: ReadOptions, expected: Sequence[str] = ()) -> Layout:
    """`expected` has names that the header should hold, which tells it from titles and units."""
    source = open_source(path, options)
    head = list(islice((row for row in source.rows if any(map(str.strip, row[1]))), HEAD_ROWS))
    if not head:
        raise InputError(f"{path} is empty. It needs a header and a row for each observation.")
    if max(len(cells) for _, cells in head) > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS:,} columns. Keep those that matter.")
    index, first = (0, 1) if source.frames else _find_header(head, options, expected, path)
    header = None if index is None else head[index]
    usual = Counter(len(cells) for _, cells in head[first:]).most_common(1)
    titles = [cell.strip().strip(_INVISIBLE) for cell in header[1]] if header else []
    width = len(titles) or (usual[0][0] if usual else 1)
    names = [
        " ".join(title.split()) or f"column {i}"
        for i, title in enumerate(titles or [""] * width, 1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'{path} has several columns named "{repeated[0]}". Rename all but one.')
    # Among the data, and not only at its end, "Average" is a label like any other.
    label = any(_SUMMARY.fullmatch(_first(cells).lower()) for _, cells in head[first:-4])
    layout = Layout(
        path, options, source, header, names, chain(head[first:], source.rows), not label
    )
    if above := [line for i, (line, _) in enumerate(head[:first]) if i != index]:
        layout.skipped["is a title or units"] = above
    return layout


def _find_header(
    head: list[Row], options: ReadOptions, expected: Sequence[str], path: Path
) -> tuple[int | None, int]:
    """Positions in `head` of the header, if there is one, and of the first row of data."""
    if options.header_row == 0:
        return None, 0
    grid = pd.DataFrame([cells for _, cells in head], dtype=TEXT).apply(lambda c: c.str.strip())
    grid = grid.mask(grid.apply(lambda column: column.str.lower().isin(_missing(options))))
    flat = is_number(pd.Series(grid.to_numpy().ravel(), dtype=TEXT))
    number, filled = flat.to_numpy().reshape(grid.shape), grid.notna().to_numpy()
    body = slice(len(head) // 2, None)
    numeric = number[body].sum(axis=0) > filled[body].sum(axis=0) / 2
    words = (filled & ~number)[:, numeric].sum(axis=1)
    numbers = number[:, numeric].sum(axis=1)
    wide = filled.sum(axis=1) > filled[body].sum(axis=1).max() / 2

    wanted = {canonical(name) for name in expected if any(map(str.isalpha, name))}
    named = [
        i for i, (_, cells) in enumerate(head) if wide[i] and wanted & set(map(canonical, cells))
    ]
    if options.header_row:
        named = [i for i, (line, _) in enumerate(head) if line == options.header_row]
        if not named:
            raise InputError(
                f"{path} has no header in row {options.header_row}. Rows count from 1."
            )
    if named:
        first = named[0] + 1
        while first < len(head) - 1 and words[first] > 1 and not numbers[first]:
            first += 1
        return named[0], first
    if not numeric.any():
        return int(wide.argmax()), int(wide.argmax()) + 1
    first = int((wide & (numbers > numeric.sum() / 2)).argmax())
    # A row of data can be mostly missing, but it holds no words where numbers belong.
    while first and not words[first - 1] and numbers[first - 1]:
        first -= 1
    headers = [i for i in range(first) if wide[i] and words[i]]
    if len(headers) > 1:
        rows = " or ".join(str(head[i][0]) for i in headers[-2:])
        raise InputError(f"The header of {path} may be row {rows}. Say which with --header-row.")
    return (headers[0], headers[0] + 1) if headers else (None, first)

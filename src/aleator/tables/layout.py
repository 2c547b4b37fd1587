"""Finding the table in a file: its columns by name, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from aleator.core.errors import InputError
from aleator.core.names import canonical, find_column, quoted
from aleator.tables.formats import CELLS_AT_ONCE, HEAD_ROWS, TEXT, TableFile, TextRows, open_file
from aleator.tables.header import Header, find_header, name_columns
from aleator.tables.markup import NO_RESULT
from aleator.tables.options import ReadOptions, Remembered
from aleator.tables.summaries import STATISTIC, SUMMARY
from aleator.tables.values import MISSING, Cells, is_measurement
from aleator.tables.workbooks import Row, filled

MAX_COLUMNS = 2000


@dataclass
class Layout:
    """An open table. Its account fills up as `chunks` is read: `skipped` has lines by reason.

    With `numbers`, the columns that must hold them, every row is data unless it cannot be.
    """

    path: Path
    options: ReadOptions
    earlier: Remembered
    source: TableFile
    header: Header
    body: Iterator[Row]
    numbers: Collection[str] | None = None
    skipped: dict[str, list[int]] = field(default_factory=dict)
    remarks: dict[tuple[str, str], str] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return self.header.names

    def describe(self) -> str:
        lines = " and ".join(str(line) for line, _ in self.header.rows)
        rows = "rows" if len(self.header.rows) > 1 else "row"
        header = f"header in {rows} {lines}" if lines else "no header"
        return self.source.description + ("" if self.source.frames else f", {header}")

    def notes(self) -> list[str]:
        left_out = [
            f"Left out: {row_list(lines)}, {'which' if len(lines) == 1 else 'each of which'} {why}."
            for why, lines in self.skipped.items()
        ]
        return [*left_out, *self.remarks.values()]

    def column(self, name: str, others: Collection[str] = ()) -> str:
        """By name, or by its number from 1 without a header. It is none of the `others`."""
        name = f"column {name}" if name.isdigit() and not self.header.rows else name
        names = [each for each in self.names if each == name or each not in others]
        found = [each for each in self.header.aliases.get(canonical(name), ()) if each in names]
        if found and canonical(name) not in map(canonical, names):
            if len(found) > 1:
                raise InputError(
                    f'In the two-row header of {self.path}, "{name}" stands for {quoted(found)}. '
                    "Name one of them."
                )
            return found[0]
        try:
            return find_column(name, names, str(self.path))
        except InputError as error:
            if not names:
                raise InputError(f'{self.path} has no column "{name}". Add it.') from None
            hint = " No header was found: give the column's number, or --header-row."
            raise InputError(f"{error}{'' if self.header.rows else hint}") from None

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The cells as the file has them, indexed by line number."""
        for frame in self.source.frames or ():
            yield frame.set_axis(self.names, axis=1)
        rows, text = self._data_rows(), self.source.rows
        count = max(2000, CELLS_AT_ONCE // len(self.names))
        while chunk := list(islice(rows, count)):
            lines, cells = zip(*chunk, strict=True)
            index = pd.Index(lines)
            columns = (pd.Series(column, index, dtype=TEXT) for column in zip(*cells, strict=True))
            yield pd.DataFrame(dict(zip(self.names, columns, strict=True)))
            while isinstance(text, TextRows) and len(self.names) > 1:
                if (block := text.block(count, self.names, self._is_all_data)) is None:
                    break
                yield block

    def cells(self, chunk: pd.DataFrame, name: str, labels: Collection[str] | None = None) -> Cells:
        """`labels` marks a column of text, and has signs that are labels there, such as "-"."""
        text = chunk[name]
        if text.dtype != TEXT:
            # Whole numbers may be labels, whose last digits a float would lose.
            if isinstance(text.dtype, pd.ArrowDtype) and text.dtype.kind not in "iu":
                text = text.astype(float)
            return self._cells(text.mask(text.isin(_codes(text, self.options))), name)
        text = text.str.strip()
        if self.source.typed and (uncalculated := text == NO_RESULT).any():
            raise self._cells(text, name).error(
                uncalculated,
                "cannot be read. Open the workbook in a spreadsheet program and save it again, or "
                "leave the column out with --drop.",
            )
        absent = text.str.lower().isin(_missing(self.options))
        if labels is not None:
            absent &= ~text.isin({"Na", *labels} - set(map(str, self.options.na_values)))
            self._cells(text, name).remark(absent & (text != ""), "as missing")
        return self._cells(text.mask(absent), name)

    def _cells(self, text: pd.Series, name: str) -> Cells:
        return Cells(text, name, str(self.path), self.remarks, self.options)

    def _data_rows(self) -> Iterator[Row]:
        width, empty = len(self.names), []
        headers = [[*map(str.strip, cells)] for _, cells in self.header.rows]
        for line, cells in self.body:
            if not any(map(str.strip, cells)):
                empty.append(line)
                continue
            if reason := self._not_data(cells, headers):
                self.skipped.setdefault(reason, []).append(line)
                continue
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{self.path}, row {line}: {len(cells)} fields, but the header has {width}. "
                    "Quote any value that holds the separator, or give --header-row or --separator."
                )
            # Nobody knows which of the named columns is the absent one.
            if len(cells) < width and (
                not headers or any(cell.strip() for row in headers for cell in row[len(cells) :])
            ):
                raise InputError(
                    f"{self.path}, row {line}: {len(cells)} fields, but the header has {width}. "
                    "Complete the row, leaving the fields of missing values empty."
                )
            if empty and self.numbers is not None:
                self.skipped.setdefault("is empty", []).extend(empty)
                empty.clear()
            yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]

    def _is_all_data(self, frame: pd.DataFrame) -> bool:
        """Only rows that begin as a note or the header does need a closer look."""
        first, second = (frame.iloc[:, i].str.strip() for i in (0, 1))
        headers = [[cell.strip() for cell in cells] for _, cells in self.header.rows]
        odd = (second == "") | first.isin(["", *(cells[0] for cells in headers)])
        odd |= first.str.startswith("# ")
        rows = frame[odd].to_numpy().tolist()
        return all(any(cells) and not self._not_data(cells, headers) for cells in rows)

    def _not_data(self, cells: list[str], headers: list[list[str]]) -> str | None:
        if [*map(str.strip, cells)] in headers:
            return "repeats the header"
        first, width = next(filter(None, map(str.strip, cells))), len(self.names)
        if first[0].isdigit():
            return None
        if len(cells) < width and re.fullmatch(STATISTIC, first.lower()):
            return SUMMARY
        alone = sum(bool(cell.strip()) for cell in cells) == 1 and any(map(str.isalpha, first))
        if first.startswith("# ") or (alone and width > 1 and (len(cells) == 1 or " " in first)):
            return None if self._could_be_data(cells) else "is a note"
        return None

    def _could_be_data(self, cells: list[str]) -> bool:
        if self.numbers is None or len(cells) != len(self.names):
            return False
        stripped = zip(self.names, map(str.strip, cells), strict=True)
        return all(
            cell[0].isdigit() or is_measurement(pd.Series([cell], dtype=TEXT))[0]
            for name, cell in stripped
            if name in self.numbers and cell.lower() not in _missing(self.options)
        )


def _missing(options: ReadOptions) -> set[str]:
    return {*MISSING, *(str(value).strip().lower() for value in options.na_values)}


def _codes(typed: pd.Series, options: ReadOptions) -> pd.Series:
    """Those of the words for missing that a typed column can hold."""
    words = pd.Series([str(value) for value in options.na_values], dtype=object)
    if pd.api.types.is_numeric_dtype(typed):
        return pd.to_numeric(words, errors="coerce").dropna()
    return pd.to_datetime(words, format="ISO8601", errors="coerce").dropna()


def row_list(lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"row {lines[0]}"
    more = ", ..." if len(lines) > 8 else ""
    return f"{len(lines):,} rows ({', '.join(map(str, lines[:8]))}{more})"


def open_table(
    path: Path, options: ReadOptions, expected: Sequence[str], earlier: Remembered | None = None
) -> Layout:
    """`expected` has names that the header should hold, which tells it from titles and units."""
    earlier = earlier or Remembered()
    source, head, seen = open_file(path, options, earlier.flags), [], []
    for row in source.rows:
        head += [row] if any(map(str.strip, row[1])) else []
        seen += [row] if head else []
        if len(head) == HEAD_ROWS:
            break
    if not head:
        raise InputError(f"{path} is empty. It needs a header and a row for each observation.")
    if max(len(cells) for _, cells in head) > MAX_COLUMNS:
        raise InputError(
            f"{path} has more than {MAX_COLUMNS:,} columns, up to its furthest cell. Keep those "
            "that matter."
        )
    given, merged = options.header_row, source.markup.merged
    index, first = (
        (0, 1)
        if source.frames
        else find_header(head, merged, given, _missing(options), expected, path)
    )
    if index is None:
        ((width, _),) = Counter(len(cells) for _, cells in head[first:]).most_common(1)
        header = Header([], [f"column {i + 1}" for i in range(width)])
    else:
        header = name_columns(head, index, first, merged, given)
    if repeated := [name for name, count in Counter(header.names).items() if count > 1]:
        raise InputError(f'{path} has several columns named "{repeated[0]}". Rename all but one.')
    end = head[first - 1][0] if first else -1
    body: Iterator[Row] = chain((row for row in seen if row[0] > end), source.rows)
    # What is merged across most of the table is a heading or a note.
    merged = [m for m in merged if m.top > end and m.right - m.left < max(len(header.names) / 2, 1)]
    body = filled(body, merged) if merged else body
    layout = Layout(path, options, earlier, source, header, body)
    if above := [row[0] for row in head[:first] if row not in header.rows]:
        layout.skipped["is a title or units"] = above
    if merged:
        layout.remarks["", "merged"] = "A merged cell's value holds for all that it covers."
    return layout

"""The rows of a CSV, Excel or Parquet file, with their line numbers.

CSV and Excel give text. Numbers that a workbook stores as numbers are marked as such, so no decimal
comma can apply to them. Parquet gives typed columns.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from aleator.core.errors import InputError
from aleator.tables.markup import Markup
from aleator.tables.options import ReadOptions
from aleator.tables.workbooks import Row, read_sheet

TEXT = "string[pyarrow]"
HEAD_ROWS, CELLS_AT_ONCE = 300, 1_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
# A comma comes last, as the others are used where commas are decimal marks.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


@dataclass(frozen=True)
class TableFile:
    """An open file's rows. `length` is about their number; `typed` means it stores numbers.

    A file with typed columns has only its header in `rows`, and its data in `frames`.
    """

    rows: Iterator[Row]
    description: str
    length: int
    typed: bool = False
    frames: Iterator[pd.DataFrame] | None = None
    markup: Markup = field(default_factory=Markup)
    separator: str | None = None


def open_file(path: Path, options: ReadOptions, earlier: ReadOptions) -> TableFile:
    """The `earlier` options are those of a model's training table, and hold where they fit."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.suffix.lower() in _WORKBOOKS:
        return _workbook(path, options, earlier)
    if path.suffix.lower() in _PARQUET:
        return _parquet(path)
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**22), b"")
        length = sum(max(block.count(b"\n"), block.count(b"\r")) for block in blocks)
    lines = _lines(path, options.encoding)
    head = list(islice(lines, HEAD_ROWS))
    if head and (declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', head[0])):
        head[0], separator = "\n", declared[1]
    else:
        separator = options.separator or _separator(head, earlier.separator)
    description = f"separated by {_SEPARATORS.get(separator, repr(separator))}"
    rows = TextRows(chain(head, lines), separator, path)
    return TableFile(rows, description, length, separator=separator)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            for line in file:
                if "\0" in line:
                    raise UnicodeError
                yield line.lstrip("\ufeff").rstrip("\x1a")
    except UnicodeError:
        raise InputError(
            f"{path} is not text in {encoding}. If it is text, give its --encoding, such as cp1252 "
            "or utf-16. If it is a workbook or Parquet, end its name in .xlsx, .xls, .ods or "
            ".parquet. If it is compressed, unpack it."
        ) from None
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try cp1252 or utf-16.') from None


class TextRows(Iterator[Row]):
    """Rows one by one, or a block of lines at once if nothing in it is out of the ordinary."""

    def __init__(self, lines: Iterator[str], separator: str, path: Path) -> None:
        self._lines, self._separator, self._path = lines, separator, path
        self._returned: deque[str] = deque()
        self._line = 0
        source = map(_spaced, self._counted()) if separator == " " else self._counted()
        # Spaces after a closing quote are common, and the strict reader refuses them.
        tidy = re.compile(f'"[ ]+(?=[{re.escape(separator)}\r\n]|$)') if separator != " " else None
        source = (tidy.sub('"', line) if tidy and '" ' in line else line for line in source)
        self._reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)

    def __next__(self) -> Row:
        start = self._line + 1
        try:
            return start, next(self._reader)
        except csv.Error as error:
            raise InputError(
                f"{self._path}, line {start}: {error}. Check the quotes there."
            ) from None

    def block(
        self, count: int, names: list[str], is_data: Callable[[pd.DataFrame], bool]
    ) -> pd.DataFrame | None:
        """The next lines, if each is a whole row of data without quotes. If not, they stay."""
        if self._returned or self._separator not in ",;|\t":
            return None
        lines = list(islice(self._lines, count))
        if '"' not in (text := "".join(lines)):
            with suppress(pyarrow.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    pyarrow.py_buffer(text.encode()),
                    pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                    pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
                )
                frame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
                frame = frame.apply(lambda column: column.str.lstrip(" "))
                if len(frame) == len(lines) and is_data(frame):
                    first, self._line = self._line + 1, self._line + len(lines)
                    return frame.set_axis(pd.RangeIndex(first, self._line + 1))
        self._returned.extend(lines)
        return None

    def _counted(self) -> Iterator[str]:
        while (
            line := self._returned.popleft() if self._returned else next(self._lines, None)
        ) is not None:
            self._line += 1
            yield line


def _spaced(line: str) -> str:
    return line.replace("\t", " ").strip()


def _separator(head: list[str], earlier: str | None) -> str:
    """The first separator that cuts about as many lines into equally many fields as any does."""
    counts = {line.count(earlier) for line in head if line.strip()} if earlier else {0}
    if earlier and len(counts) == 1 and 0 not in counts:
        return earlier
    agreeing = {}
    for separator in _SEPARATORS:
        lines = map(_spaced, head) if separator == " " else head
        try:
            rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            widths = Counter(len(cells) for cells in rows if cells)
        except csv.Error:
            continue
        if widths:
            width = max(widths, key=lambda each: (widths[each], each))
            agreeing[separator] = sum(n for w, n in widths.items() if w > 1) if width > 1 else 0
    most = max(agreeing.values(), default=0)
    found = next((s for s, count in agreeing.items() if most and count >= 0.7 * most), ",")
    # Among numbers that are aligned with spaces, a tab is one more space.
    aligned = sum(bool(re.search(r"\d\.? {2,}[-.]?\d", line)) for line in head) > 0.7 * len(head)
    return " " if found == "\t" and aligned else found


def _workbook(path: Path, options: ReadOptions, earlier: ReadOptions) -> TableFile:
    sheets = (None if each.sheet is None else str(each.sheet) for each in (options, earlier))
    name, cells, markup = read_sheet(path, *sheets)
    rows = enumerate(([_text(cell) for cell in row] for row in cells), 1)
    unseen = ", whose merged cells, hidden rows and formats are not seen" * (markup is None)
    return TableFile(rows, f'sheet "{name}"{unseen}', len(cells), True, markup=markup or Markup())


def _parquet(path: Path) -> TableFile:
    def frames() -> Iterator[pd.DataFrame]:
        line = 1
        for batch in file.iter_batches(max(2000, CELLS_AT_ONCE // len(names)), columns=names):
            frame = pd.concat([_stored(column) for column in batch.columns], axis=1)
            yield frame.set_axis(range(line, line := line + len(frame)))

    try:
        file = pyarrow.parquet.ParquetFile(path)
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} is not a whole Parquet file. Save it again.") from error
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    return TableFile(iter([(0, names)]), "Parquet", file.metadata.num_rows, True, frames())


def _stored(column: Any) -> pd.Series:
    """Numbers and dates keep their type, with every digit, and all else is text."""
    kind, types = column.type, pyarrow.types
    if types.is_dictionary(kind):
        return _stored(column.dictionary_decode())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return column.to_pandas(types_mapper=pd.ArrowDtype)
    if types.is_date(kind) or types.is_timestamp(kind):
        return pd.to_datetime(column.to_pandas(date_as_object=False))
    return as_labels(pd.Series(column.to_pylist(), dtype=object))


def as_labels(values: pd.Series) -> pd.Series:
    """A typed column as the text that a workbook's cells would give."""
    return values.astype(object).map(_text, na_action="ignore").astype(TEXT)


def _text(value: Any) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # 1.234 could be read as a thousand and more, and 1.2340 cannot.
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, timedelta) and value >= timedelta(0):
        minutes, seconds = divmod(value, timedelta(minutes=1))
        text = f"{minutes // 60}:{minutes % 60:02}:{seconds.total_seconds():09.6f}"
        return text.rstrip("0").removesuffix(".")
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return text if text.isprintable() and text.encode() == value else f"0x{value.hex()}"
    return "" if value is None else str(value)

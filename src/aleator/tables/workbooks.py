"""One sheet of a workbook: its choice, its size and its cells."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook

from aleator.core.errors import InputError, suggestion
from aleator.tables.markup import Markup, Merged, read_markup

Row = tuple[int, list[str]]

MAX_CELLS, _MAX_UNPACKED, _MAX_SECONDS = 20_000_000, 800_000_000, 50


def read_sheet(
    path: Path, wanted: str | None, earlier: str | None
) -> tuple[str, list[list[Any]], Markup | None]:
    """Its name, its rows, and its markup if the format tells that.

    The `earlier` sheet is that of a model's training table, and settles a choice among several.
    """
    sizes = _sizes(path, wanted)
    # A sheet of notes has one column or a few lines, and cannot be the table.
    tables = [name for name, (height, width, _) in sizes.items() if height > 3 and width > 1]
    tables = tables or [name for name, size in sizes.items() if size[0]] or list(sizes)
    if wanted is None and len(tables) > 1 and earlier not in tables:
        raise InputError(
            f"{path} has several sheets: {', '.join(tables)}. Choose one with --sheet."
        )
    name = wanted or (earlier if earlier in tables else tables[0])
    if name not in sizes:
        raise InputError(f'{path} has no sheet "{name}". {suggestion(name, sizes)}')
    row, column = sizes[name][2]
    if (row + 1) * (column + 1) > MAX_CELLS:
        raise _too_large(path)
    with path.open("rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_name(name)
    cells, markup = sheet.to_python(skip_empty_area=False), read_markup(path, name, row + 1)
    if markup:
        ranges = sheet.merged_cell_ranges or ()
        markup.merged += [Merged(a + 1, b, c + 1, d) for (a, b), (c, d) in ranges]
        markup.show_in(cells)
    return name, cells, markup


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is too large: a sheet may have {MAX_CELLS:,} cells, counted up to its furthest "
        f"one, and a workbook may unpack to {_MAX_UNPACKED // 10**6} MB. Delete stray cells, name "
        "a smaller --sheet, or save the table as CSV."
    )


def _sizes(path: Path, wanted: str | None) -> dict[str, Any]:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
                raise _too_large(path)
    command = [sys.executable, "-P", str(Path(__file__).with_name("sheet_sizes.py")), wanted or ""]
    try:
        with path.open("rb") as file:
            found = subprocess.run(
                command, stdin=file, capture_output=True, check=True, timeout=_MAX_SECONDS
            )
    except subprocess.SubprocessError as error:
        raise _too_large(path) from error
    if isinstance(sizes := json.loads(found.stdout), str):
        if "limit exceeded" in sizes:  # calamine's own, where it has one
            raise _too_large(path)
        raise InputError(
            f"{path} is not a readable workbook ({sizes}). If it is text, name it .csv. Otherwise "
            "save it again, without a password."
        )
    return sizes


def filled(rows: Iterable[Row], merged: Iterable[Merged]) -> Iterator[Row]:
    """With the value of each merged cell in all the cells that it covers."""
    waiting = sorted(merged, reverse=True)
    current: list[tuple[Merged, str]] = []
    for line, cells in rows:
        current = [(each, value) for each, value in current if each.bottom >= line]
        while waiting and waiting[-1].top <= line:
            if (each := waiting.pop()).top == line and each.left < len(cells):
                current.append((each, cells[each.left]))
        for each, value in current if any(cells) else ():
            for column in range(each.left, min(each.right + 1, len(cells))):
                cells[column] = value
        yield line, cells

"""Flags that several commands share."""

import sys
from collections.abc import Iterable
from math import isinf
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from aleator.errors import InputError
from aleator.tables.options import ReadOptions


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, Excel or Parquet file.")]
Target = Annotated[str, _flag("COLUMN", "The column to predict; its number if there is no header.")]
Group = Annotated[
    str | None,
    _flag(
        "COLUMN",
        "Keep rows with the same value here on one side of any split, as for repeated specimens.",
    ),
]
Time = Annotated[str | None, _flag("COLUMN", "Split in the order of this column, as for a series.")]
Weight = Annotated[str | None, _flag("COLUMN", "How much each row counts beside the others.")]
Bounds = Annotated[
    tuple[str, str] | None,
    _flag("LOW HIGH", "The range that the target cannot leave, such as 0 100, or 0 inf."),
]
Sheet = Annotated[str | None, _flag("NAME", "The sheet of a workbook that has several.")]
Encoding = Annotated[
    str, _flag("NAME", "The text's encoding if not UTF-8, such as cp1252 or utf-16.")
]
Separator = Annotated[str | None, _flag("CHARACTER", "Between fields. Found if not given.")]
Decimal = Annotated[
    str | None, _flag("MARK", "The decimal mark, . or , where 1,234 could be either.")
]
HeaderRow = Annotated[int | None, _flag("ROW", "The header's row, from 1; 0 for none.")]
DateFormat = Annotated[str | None, _flag("FORMAT", "Such as %d/%m/%Y, where dates are ambiguous.")]
NaValues = Annotated[
    list[str] | None, _flag("TEXT", "A value that means missing. May be repeated.")
]
Text = Annotated[list[str] | None, _flag("COLUMN", "Numbers that are labels. May be repeated.")]
Drop = Annotated[list[str] | None, _flag("COLUMN", "A column to leave out. May be repeated.")]


def read_options(context: typer.Context) -> dict[str, Any]:
    """Those of the command's flags that say how to read its table."""
    given = {name: context.params.get(name) for name in ReadOptions.model_fields}
    if given["separator"] in ("\\t", "tab"):
        given["separator"] = "\t"
    return {name: value for name, value in given.items() if value not in (None, (), [])}


def bounds(words: tuple[str, str] | None) -> list[float | None] | None:
    if not words:
        return None
    try:
        ends = [float("inf" if word.lower() in ("none", "null") else word) for word in words]
    except ValueError:
        raise InputError("--bounds takes two numbers, such as 0 100 or 0 inf.") from None
    return [None if isinf(end) else end for end in ends]


def refuse_overwriting(output: Path, *inputs: Path) -> None:
    if output.is_dir():
        raise InputError(f"--out {output} is a folder. Give the name of a file.")
    for path in inputs:
        if output.exists() and path.exists() and output.samefile(path):
            raise InputError(f"--out would overwrite the input {path}. Choose another name.")


def say(lines: Iterable[str]) -> None:
    """To standard error, so that standard output holds only results. Control codes are shown."""
    for line in lines:
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr)


def progress() -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    return Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True))

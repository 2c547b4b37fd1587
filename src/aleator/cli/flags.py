"""Flags that several commands share."""

import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from math import inf, isinf, nextafter
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.status import Status

from aleator.core.errors import InputError
from aleator.core.names import find_column
from aleator.tables.options import ReadOptions


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, Excel or Parquet file.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from aleator fit.")]
Target = Annotated[
    list[str],
    option("COLUMN", "The column to predict; its number if there is no header. May be repeated."),
]
Censored = Annotated[
    str | None,
    option("COLUMN", "0 if the target was measured, 1 if its true value is above, -1 if below."),
]
CensoredMeans = Annotated[
    str | None,
    option("WORD", "If a 1 there marks a detection limit: below. If it marks a failure: failed."),
]
Require = Annotated[
    list[str] | None, option("LIMIT", 'Of a target, such as "strength>=900". May be repeated.')
]
Group = Annotated[
    str | None,
    option(
        "COLUMN",
        "Keep rows with the same value here on one side of any split, as for repeated specimens.",
    ),
]
Time = Annotated[
    str | None, option("COLUMN", "Split in the order of this column, as for a series.")
]
Weight = Annotated[str | None, option("COLUMN", "How much each row counts beside the others.")]
Count = Annotated[str | None, option("COLUMN", "How many units each row stands for.")]
Bounds = Annotated[
    tuple[str, str] | None,
    option("LOW HIGH", "The range that the target cannot leave, such as 0 100, or 0 inf."),
]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook that has several.")]
Encoding = Annotated[
    str, option("NAME", "The text's encoding if not UTF-8, such as cp1252 or utf-16.")
]
Separator = Annotated[str | None, option("CHARACTER", "Between fields. Found if not given.")]
Decimal = Annotated[
    str | None, option("MARK", "The decimal mark, . or , where 1,234 could be either.")
]
HeaderRow = Annotated[int | None, option("ROW", "The header's row, from 1; 0 for none.")]
DateFormat = Annotated[str | None, option("FORMAT", "Such as %d/%m/%Y, where dates are ambiguous.")]
NaValues = Annotated[
    list[str] | None, option("TEXT", "A value that means missing. May be repeated.")
]
Text = Annotated[list[str] | None, option("COLUMN", "Numbers that are labels. May be repeated.")]
Drop = Annotated[list[str] | None, option("COLUMN", "A column to leave out. May be repeated.")]


Brackets = Annotated[str | None, option("WORD", "Whether (530) is negative or plain.")]
ShortTimes = Annotated[str | None, option("FORM", "Whether 59:30 is mm:ss or hh:mm.")]
SkipHidden = Annotated[bool, typer.Option("--skip-hidden", help="Leave out hidden rows.")]
AsIs = Annotated[
    bool, typer.Option("--as-is", help="Take the table as it stands, where it would be questioned.")
]
Command = Callable[..., None]


def reading(
    sheet: Sheet = None,
    encoding: Encoding = "utf-8",
    separator: Separator = None,
    decimal: Decimal = None,
    header_row: HeaderRow = None,
    date_format: DateFormat = None,
    na_values: NaValues = None,
    brackets: Brackets = None,
    short_times: ShortTimes = None,
    as_is: AsIs = False,
) -> None:
    """The flags of every command that reads a table."""


def selecting(text: Text = None, drop: Drop = None, skip_hidden: SkipHidden = False) -> None:
    """The further flags of a command that learns from a table."""


def roles(
    group: Group = None,
    time: Time = None,
    weight: Weight = None,
    count: Count = None,
    bounds: Bounds = None,
    censored: Censored = None,
    censored_means: CensoredMeans = None,
) -> None:
    """The flags that say what is known of the rows and the target."""


def batches(
    group: Annotated[str | None, option("COLUMN", "Names each specimen's batch.")] = None,
    censored: Censored = None,
    censored_means: CensoredMeans = None,
) -> None:
    """The flags of a command that takes specimens by batch."""


def including(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the flags of these groups too. It finds their values in its context."""

    def extend(command: Command) -> Command:
        declared = signature(command)
        shared = [flag for group in groups for flag in signature(group).parameters.values()]
        every = [*declared.parameters.values(), *shared]

        @wraps(command)
        def extended(**given: object) -> None:
            command(**{name: given[name] for name in declared.parameters})

        vars(extended)["__signature__"] = declared.replace(parameters=every)
        extended.__annotations__ = {flag.name: flag.annotation for flag in every}
        return extended

    return extend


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


def limits(words: list[str] | None, targets: list[str]) -> dict[str, tuple[float, float]]:
    """From --require: each target's lowest and highest value."""
    found: dict[str, tuple[float, float]] = {}
    for word in words or ():
        parts = re.fullmatch(
            r"\s*(.+?)\s*(>=|<=|>|<|≥|≤)\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)\s*", word
        )
        if not parts:
            raise InputError(
                f'--require takes a limit such as "strength>=900", in quotes and with a decimal '
                f'point, not "{word}".'
            )
        name = find_column(parts[1], targets, "Among its targets, the model")
        sign, value = parts[2], float(parts[3])
        value = nextafter(value, inf if sign == ">" else -inf) if sign in "<>" else value
        low, high = found.get(name, (-inf, inf))
        found[name] = (max(low, value), high) if sign[0] in ">≥" else (low, min(high, value))
    return found


def directions(
    rises: list[str] | None, falls: list[str] | None, inputs: list[str]
) -> dict[str, int]:
    """From --rises-with and --falls-with."""
    up, down = ([_input(word, inputs) for word in words or ()] for words in (rises, falls))
    for name in set(up) & set(down):
        raise InputError(f'"{name}" is in both --rises-with and --falls-with. Keep one.')
    return dict.fromkeys(up, 1) | dict.fromkeys(down, -1)


def laws(words: list[str] | None, inputs: list[str]) -> dict[str, str]:
    """From --law."""
    found: dict[str, str] = {}
    for word in words or ():
        column, _, law = word.rpartition("=")
        if not column:
            raise InputError(
                f'--law takes a column and its law, such as stress=power, not "{word}".'
            )
        name, law = _input(column, inputs), law.strip().lower()
        if found.setdefault(name, law) != law:
            raise InputError(f'--law gives "{name}" two laws. Keep one.')
    return found


def _input(word: str, inputs: list[str]) -> str:
    return find_column(word.strip(), inputs, "Among its inputs, the table")


def content(basis: str) -> float:
    """From --basis: the share of specimens that the value holds for."""
    from aleator.decisions.tolerance import CONTENT_OF_BASIS

    if basis.upper() not in CONTENT_OF_BASIS:
        raise InputError(f'--basis is A or B, not "{basis}".')
    return CONTENT_OF_BASIS[basis.upper()]


def refuse_other_formats(output: Path) -> None:
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"Predictions are written as CSV. Use --out {output.with_suffix('.csv')}.")


def printable(line: str) -> str:
    """Control codes are shown, and not obeyed."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def say(lines: Iterable[str]) -> None:
    """To standard error, so that standard output holds only results."""
    for line in lines:
        print(printable(line), file=sys.stderr)


@contextmanager
def saying_warnings() -> Iterator[None]:
    """The library's cautions as plain lines, once each."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    say(dict.fromkeys(str(each.message) for each in caught if each.category is UserWarning))


def waiting(description: str) -> Status:
    """A spinner that leaves no line behind."""
    return Console(stderr=True).status(description)


def progress() -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    return Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True))

"""What cannot be known from a file alone. Each field is a flag and a config key."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from aleator.schema import Listed, Record


class ReadOptions(Record):
    """`header_row` counts from 1, and 0 means that there is no header."""

    sheet: str | int | None = None
    encoding: str = "utf-8"
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    header_row: NonNegativeInt | None = None
    date_format: str | None = None
    na_values: Listed[str | int | float] = ()
    text: Listed[str] = ()
    drop: Listed[str] = ()


class Remembered(Record):
    """How a model's training table was read, for the tables that it predicts.

    `decimal` holds for files with the `separator` that it came with. `formats` has each column's
    format of dates, or "time". `names` has all the table's columns.
    """

    flags: ReadOptions = Field(default_factory=ReadOptions)
    separator: str | None = None
    decimal: str | None = None
    formats: dict[str, str] = Field(default_factory=dict)
    names: tuple[str, ...] = ()

"""What cannot be known from a file alone. Each field is a flag and a config key."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from aleator.core.schema import Added, Listed, Record


class ReadOptions(Record):
    """How to read a file. `header_row` counts from 1, and 0 means that there is no header."""

    sheet: str | int | None = None
    encoding: str = "utf-8"
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    header_row: NonNegativeInt | None = None
    date_format: str | None = None
    na_values: Listed[str | int | float] = ()
    brackets: Annotated[Literal["negative", "plain"] | None, Added(before=None)] = None
    short_times: Annotated[Literal["mm:ss", "hh:mm"] | None, Added(before=None)] = None
    skip_hidden: Annotated[bool, Added(before=False)] = False
    as_is: bool = False
    text: Listed[str] = ()
    drop: Listed[str] = ()


class Roles(Record):
    """The columns that are no inputs. A 1 in `censored` means what `censored_means` says."""

    target: Annotated[str, Field(coerce_numbers_to_str=True)]
    other_targets: Annotated[list[str], Added(before=[])] = Field(default_factory=list)
    group: str | None = None
    time: str | None = None
    weight: Annotated[str | None, Added(before=None)] = None
    count: Annotated[str | None, Added(before=None)] = None
    censored: Annotated[str | None, Added(before=None)] = None
    censored_means: Annotated[Literal["above", "below", "failed"], Added(before="above")] = "above"


class Remembered(Record):
    """How a model's training table was read, for the tables that it predicts.

    `decimal` holds for files with the `separator` that it came with. `formats` has each column's
    format of dates, "time" or "%". `names` has all the table's columns, and `roles` says which
    of them marked its groups and its censored rows.
    """

    flags: ReadOptions = Field(default_factory=ReadOptions)
    separator: str | None = None
    decimal: str | None = None
    formats: dict[str, str] = Field(default_factory=dict)
    names: tuple[str, ...] = ()
    roles: dict[str, str] = Field(default_factory=dict)

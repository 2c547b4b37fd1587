"""Reading a table's rows as the inputs of a saved model, a chunk at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.core.errors import InputError
from aleator.core.names import is_symbol, spelling
from aleator.data.misreadings import code_for_missing
from aleator.estimator import Regressor
from aleator.tables.dates import has_times
from aleator.tables.formats import TEXT
from aleator.tables.kinds import at_once, decimal_mark, typed
from aleator.tables.layout import Layout, open_table
from aleator.tables.options import ReadOptions, Remembered
from aleator.tables.values import ABOVE, BELOW, Cells
from aleator.transforms.columns import Column


def used_columns(model: Regressor) -> list[Column]:
    if not hasattr(model, "feature_names_in_") or not model.columns_:
        raise InputError(
            "This model was fitted to an array, so it has no column names to match. "
            "Fit it to a data frame, or use aleator.load(...).predict in Python."
        )
    return model.fitted_.used_columns


class NewRows:
    """The table need not have the input that it is read `without`."""

    def __init__(
        self, model: Regressor, path: Path, options: ReadOptions, without: str | None = None
    ) -> None:
        self.used = [column for column in used_columns(model) if column.name != without]
        self._has_rows = model.fitted_.first.extent is not None
        self.inputs = sum(len(column.input_names()) for column in self.used)
        earlier = Remembered.parse(model.fitted_.reading, "The saved model")
        settled = earlier.flags.model_dump(include={"brackets", "short_times"})
        options = options.model_copy(
            update={name: getattr(options, name) or value for name, value in settled.items()}
            | {"na_values": (*options.na_values, *earlier.flags.na_values)}
        )
        self._open = partial(open_table, path, options, [c.name for c in self.used], earlier)
        self.layout = layout = self._open()
        # With Co and CO in training, neither stands in for the other.
        known = {*earlier.names, *model.feature_names_in_, *model.fitted_.targets}
        self._sources = {c.name: layout.column(c.name, known - {c.name}) for c in self.used}
        for name, source in self._sources.items():
            if spelling(name) != spelling(source) and is_symbol(name) and is_symbol(source):
                layout.remarks[source, "name"] = f'"{source}" is taken for the input "{name}".'
        formats = {self._sources[n]: f for n, f in earlier.formats.items() if n in self._sources}
        layout.earlier = earlier.model_copy(update={"formats": formats})
        layout.numbers = {self._sources[c.name] for c in self.used if c.kind != "text"}
        if earlier.flags.na_values:
            words = ", ".join(map(str, earlier.flags.na_values))
            layout.remarks["", "codes"] = f"As in training, these mean missing: {words}"

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The rows as they are to be written again, and the model's inputs among them."""
        decimal, rows = None, 0
        for chunk in self.layout.chunks():
            if not rows:
                decimal = decimal_mark(self.layout, map(self._numbers, self._from(chunk)))
            rows += len(chunk)
            inputs = pd.DataFrame(
                {c.name: self._values(chunk, c, decimal) for c in self.used}, chunk.index
            )
            for column in self.used if not self.layout.options.as_is else ():
                self._refuse_misreading(chunk, column, inputs[column.name])
            hours = [c.name for c in self.used if c.kind == "duration"]
            yield chunk, inputs.assign(**{n: pd.to_timedelta(inputs[n], unit="h") for n in hours})
        if not rows:
            raise InputError(f"{self.layout.path} has a header and no rows.")

    def whole(self, most: int, command: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """All chunks as one, for a command that takes at most so many rows."""
        # Titles and the header are lines too.
        if self.layout.source.length > most + 100:
            raise InputError(
                f"{self.layout.path} has more than {most:,} rows, the limit of {command}. Split it."
            )
        given, inputs = (pd.concat(parts) for parts in zip(*self, strict=True))
        return given, inputs

    def sides(self, chunk: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
        """1 or -1 for each number that is only a limit, and lies in the training range."""
        found = {}
        for column in (c for c in self.used if c.kind == "number" and self._has_rows):
            text = chunk[self._sources[column.name]]
            if text.dtype == TEXT and text.str.contains("[<>≤≥＜＞]").any():
                above, below = (text.str.strip().str.match(m).fillna(False) for m in (ABOVE, BELOW))
                values = inputs[column.name]
                above, below = (
                    above & (values < column.high),
                    below & (values > 0) & (2 * values > column.low),
                )
                found[column.name] = above.astype(int) - below.astype(int)
        return pd.DataFrame(found, chunk.index)

    def _from(self, first: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The whole file, which is opened a second time if its first chunk is not enough."""
        yield first
        if len(first) < self.layout.source.length - 1:
            yield from self.reopened().chunks()

    def reopened(self) -> Layout:
        layout = self._open()
        layout.numbers = self.layout.numbers
        return layout

    def _numbers(self, chunk: pd.DataFrame) -> Iterator[Cells]:
        for column in self.used:
            text = chunk[self._sources[column.name]]
            if self._kind(chunk, column) == "number" and text.str.contains("[.,]").any():
                yield self.layout.cells(chunk, str(text.name))

    def _refuse_misreading(self, chunk: pd.DataFrame, column: Column, values: pd.Series) -> None:
        """Values beyond the training range, if another reading of them is the likelier one."""
        if (
            column.kind != "number"
            or not (outside := ~values.between(column.low, column.high) & values.notna()).any()
        ):
            return
        source, known = self._sources[column.name], pd.Series(np.linspace(column.low, column.high))
        for code in code_for_missing(values[outside].rename(source), known):
            raise InputError(f"{self.layout.path}: {code}, and otherwise --as-is.")
        text, form = chunk[source][outside].astype(TEXT), self.layout.earlier.formats.get(source)
        is_percent = text.str.contains("%", regex=False)
        doubts = {
            "has a % sign, and training had none. Remove it": (is_percent & (form != "%"), 100),
            "has no % sign, and training had. Add it": (~is_percent & (form == "%"), 0.01),
            "may be minutes and seconds. Give --short-times mm:ss": (
                text.str.fullmatch(r"\d+:\d\d") & (not self.layout.options.short_times),
                1 / 60,
            ),
        }
        for problem, (where, factor) in doubts.items():
            if (where := where & (values[outside] * factor).between(column.low, column.high)).any():
                raise self.layout.cells(chunk, source).error(where, f"{problem}, or give --as-is.")

    def _values(self, chunk: pd.DataFrame, column: Column, decimal: str | None) -> pd.Series:
        source, kind = self._sources[column.name], self._kind(chunk, column)
        if kind == "number" and (plain := at_once(self.layout, chunk[source], decimal)) is not None:
            return plain
        signs = [each for each in column.categories if not each.isalpha()]
        cells = self.layout.cells(chunk, source, signs if kind == "text" else None)
        return typed(self.layout, cells, kind, decimal)

    def _kind(self, chunk: pd.DataFrame, column: Column) -> str:
        text = chunk[self._sources[column.name]]
        form = self.layout.earlier.formats.get(str(text.name))
        if (
            (form == "time" or column.kind == "duration")
            and text.dtype == TEXT
            and has_times(text.str.strip()).any()
        ):
            return "time"
        return "number" if column.kind == "duration" else column.kind

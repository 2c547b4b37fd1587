"""Reading a table's rows as the inputs of a saved model, a chunk at a time."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from aleator.errors import InputError
from aleator.estimator import Regressor
from aleator.names import is_symbol, spelling
from aleator.preprocessing.columns import Column
from aleator.tables.dates import has_times
from aleator.tables.formats import TEXT
from aleator.tables.kinds import at_once, decimal_mark, typed
from aleator.tables.layout import open_table
from aleator.tables.options import ReadOptions, Remembered


class NewRows:
    def __init__(self, model: Regressor, path: Path, options: ReadOptions) -> None:
        if not hasattr(model, "feature_names_in_") or not model.columns_:
            raise InputError(
                "This model was fitted to an array, so it has no column names to match. "
                "Fit it to a data frame, or use aleator.load(...).predict in Python."
            )
        self.used = [each for each in model.columns_ if each.kind != "unused"]
        earlier = Remembered.parse(model.reading_, "The saved model")
        codes = (*options.na_values, *earlier.flags.na_values)
        options = options.model_copy(update={"na_values": codes})
        self.layout = layout = open_table(path, options, [c.name for c in self.used], earlier)
        # With Co and CO in training, neither stands in for the other.
        known = {*earlier.names, *model.feature_names_in_, *(t.name for t in model.targets_)}
        self._sources = {c.name: layout.column(c.name, known - {c.name}) for c in self.used}
        for name, source in self._sources.items():
            if spelling(name) != spelling(source) and is_symbol(name) and is_symbol(source):
                layout.remarks[source, "name"] = f'"{source}" is taken for the input "{name}".'
        formats = {self._sources[n]: f for n, f in earlier.formats.items() if n in self._sources}
        layout.earlier = earlier.model_copy(update={"formats": formats})
        layout.drop_totals = False  # every row gets its prediction
        layout.numbers = {self._sources[c.name] for c in self.used if c.kind != "text"}
        if earlier.flags.na_values:
            words = ", ".join(map(str, earlier.flags.na_values))
            layout.remarks["", "codes"] = f"As in training, these mean missing: {words}"

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The rows as they are to be written again, and the model's inputs among them."""
        layout, decimal, chunk = self.layout, None, None
        for chunk in layout.chunks():
            numbers = [c.name for c in self.used if self._kind(chunk, c) == "number"]
            cells = (layout.cells(chunk, self._sources[name]) for name in numbers)
            decimal = decimal or decimal_mark(layout, cells)
            inputs = pd.DataFrame({c.name: self._values(chunk, c, decimal) for c in self.used})
            # Commas separate the output's fields, and our own numbers have points.
            for name in numbers if decimal == "," else ():
                chunk[self._sources[name]] = inputs[name].astype(TEXT)
            yield chunk, inputs
        if chunk is None:
            raise InputError(f"{layout.path} has a header and no rows.")

    def _values(self, chunk: pd.DataFrame, column: Column, decimal: str | None) -> pd.Series:
        source, kind = self._sources[column.name], self._kind(chunk, column)
        if kind == "number" and (plain := at_once(self.layout, chunk[source], decimal)) is not None:
            return plain
        signs = [each for each in column.categories if not each.isalpha()]
        cells = self.layout.cells(chunk, source, signs if kind == "text" else None)
        return typed(self.layout, cells, kind, decimal)

    def _kind(self, chunk: pd.DataFrame, column: Column) -> str:
        text = chunk[self._sources[column.name]]
        was_time = self.layout.earlier.formats.get(str(text.name)) == "time"
        return "time" if was_time and text.dtype == TEXT and has_times(text).any() else column.kind

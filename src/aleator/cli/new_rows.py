"""Reading a table's rows as the inputs of a saved model, a chunk at a time."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from aleator.errors import InputError
from aleator.estimator import Regressor
from aleator.tables.formats import TEXT
from aleator.tables.layout import open_table
from aleator.tables.options import ReadOptions
from aleator.tables.reading import column, decimal_mark, typed


class NewRows:
    def __init__(self, model: Regressor, path: Path, options: ReadOptions) -> None:
        if not hasattr(model, "feature_names_in_") or not model.columns_:
            raise InputError(
                "This model was fitted to an array, so it has no column names to match. "
                "Fit it to a data frame, or use aleator.load(...).predict in Python."
            )
        self.used = [each for each in model.columns_ if each.kind != "unused"]
        self.layout = open_table(path, options, [each.name for each in self.used])
        self.layout.drop_totals = False  # every row gets its prediction
        self._sources = {each.name: column(self.layout, each.name) for each in self.used}

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The rows as they are to be written again, and the model's inputs among them."""
        layout, decimal, chunk = self.layout, None, None
        numbers = [each.name for each in self.used if each.kind == "number"]
        for chunk in layout.chunks():
            cells = {name: layout.cells(chunk, source) for name, source in self._sources.items()}
            decimal = decimal or decimal_mark(layout, (cells[name] for name in numbers))
            inputs = pd.DataFrame(
                {c.name: typed(cells[c.name], c.kind, decimal, layout.options) for c in self.used}
            )
            # Commas separate the output's fields, and our own numbers have points.
            for name in numbers if decimal == "," else ():
                chunk[self._sources[name]] = inputs[name].astype(TEXT)
            yield chunk, inputs
        if chunk is None:
            raise InputError(f"{layout.path} has a header and no rows.")

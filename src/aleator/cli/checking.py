"""Reading new batches for `aleator check`, and its answer in words."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from aleator.cli import flags
from aleator.cli.new_rows import NewRows
from aleator.core.errors import InputError
from aleator.data.sets.user_table import numbered
from aleator.decisions.batches import Check
from aleator.estimator import Regressor
from aleator.tables.censoring import read_sides, split_marks
from aleator.tables.kinds import decimal_mark, kind_of, typed
from aleator.tables.options import ReadOptions
from aleator.tables.summaries import summary_lines

_MAX_ROWS = 100_000


def check_table(
    model: Regressor, path: Path, options: ReadOptions, given: Mapping[str, str | None]
) -> Check:
    """`given` has the flags for groups and censored rows. Training's columns serve by default."""
    rows = NewRows(model, path, options)
    layout = rows.layout
    raw, inputs = rows.whole(_MAX_ROWS, "check")
    if lines := summary_lines(raw):
        flags.say([f"Rows of statistics, left out: {', '.join(map(str, lines))}."])
        raw, inputs = raw.drop(lines), inputs.drop(lines)

    def column(role: str) -> str | None:
        if name := given[role]:
            return layout.column(name)
        with suppress(InputError, KeyError):
            return layout.column(layout.earlier.roles[role])
        return None

    marked = {n: split_marks(layout.cells(raw, layout.column(n))) for n in model.fitted_.targets}
    decimal = decimal_mark(layout, [(cells for cells, _ in marked.values())])
    y, sides = {}, {name: side for name, (_, side) in marked.items()}
    for name, (cells, _) in marked.items():
        kind = "time" if kind_of(cells, None) == "time" else "number"
        y[name] = typed(layout, cells, kind, decimal)
    if censored := column("censored"):
        means = given["censored_means"] or layout.earlier.roles.get("censored_means", "above")
        by_column = read_sides(layout.cells(raw, censored), means)
        sides = {name: side.where(side != 0, by_column) for name, side in sides.items()}
    targets, groups = pd.DataFrame(y), None
    if group := column("group"):
        cells = layout.cells(raw, group)
        if (is_blank := cells.text.isna() & targets.notna().any(axis=1)).any():
            raise cells.error(is_blank, "names no batch. Fill it in.")
        numbers, names = numbered(cells.text.fillna("").astype(str))
        groups = names[numbers]
    flags.say(layout.notes())
    frame = inputs.reindex(columns=model.feature_names_in_)
    return model.check(frame, targets, groups, censored=pd.DataFrame(sides))


def in_words(check: Check) -> Iterator[str]:
    yield "Consistent with the model." if check.consistent else "Not consistent with the model."
    several = check.batches["target"].nunique() > 1
    for batch in check.batches.itertuples():
        name = "All rows" if batch.batch is None else f'Batch "{batch.batch}"'
        size = "" if np.isnan(batch.difference) else f"{batch.difference:+.3g}, or "
        parts = [
            f"the level {'has moved' if batch.level_moved else 'is as expected'} "
            f"({size}{batch.shift:+.1f} standard deviations of a new specimen)"
        ]
        if not np.isnan(batch.spread):
            parts.append(
                f"the scatter {'has grown' if batch.scatter_grew else 'has not grown'} "
                f"({batch.spread:.1f} times the expected)"
            )
        about = f', "{batch.target}"' if several else ""
        yield f"{name}{about}, n = {batch.rows:,}: {', and '.join(parts)}."

"""The file of `aleator solve`."""

from math import inf
from pathlib import Path

import pandas as pd

from aleator.cli import flags
from aleator.cli.new_rows import NewRows
from aleator.core.errors import InputError
from aleator.core.files import write_bytes
from aleator.core.names import find_column
from aleator.decisions.answers import solution, warn_of_inputs
from aleator.estimator import Regressor
from aleator.tables.options import ReadOptions
from aleator.tables.writing import csv_lines, joined
from aleator.transforms.columns import encode

_MAX_ROWS = 10_000


def write_solutions(
    model: Regressor,
    path: Path,
    options: ReadOptions,
    unknown: str,
    require: list[str],
    content: float,
    out: Path,
) -> None:
    table = model.fitted_
    unknown = find_column(
        unknown, [c.name for c in table.used_columns], "Among its inputs, the model"
    )
    limits = flags.limits(require, list(table.targets))
    (target, (low, high)), *others = limits.items()
    if others or (low > -inf and high < inf):
        raise InputError("solve takes one limit. Run it once for each.")
    rows = NewRows(model, path, options, without=unknown)
    given, inputs = rows.whole(_MAX_ROWS, "solve")
    x = encode(table.columns or (), inputs.reindex(columns=model.feature_names_in_))
    warn_of_inputs(table, x)
    limit, side = (low, "lower") if low > -inf else (high, "upper")
    found = solution(table, x, unknown, limit, content, 0.95, side, target)
    added = pd.DataFrame({unknown: found.values, "reason": found.reasons}, given.index)
    write_bytes(out, csv_lines(joined(given, added), header=True))
    flags.say([*rows.layout.notes(), *filter(None, [model.compact_])])
    if blanks := added[unknown].isna().sum():
        flags.say([f'Rows without a value of "{unknown}": {blanks:,}. The column reason says why.'])

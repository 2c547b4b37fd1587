"""Signs that a table would give wrong answers as it stands. Each is a reason to refuse it."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.core.names import canonical
from aleator.data.settings import TableSettings
from aleator.tables.censoring import FAILED, RUN_OUT
from aleator.tables.reading import Reading

_CENSORING = re.compile(rf"{RUN_OUT}|\bcens\b|non.?detect")
_EVENT = re.compile(rf"\b(?:{FAILED}|events?|status|dead|death|died|observed|delta)\b")
_LIFE = re.compile(r"life|cycle|hour|time|day|duration|endur|\b(?:nf?|h|hrs?|km)\b")
_UNITS = re.compile(r"(?:(?:n|no|number)\W+(?:of )?)?units|counts?|qty|quantity")
# Run-outs at one limit end within this relative tolerance, and there are at least so many of them.
_TOLERANCE, _MIN_RUN_OUTS = 1e-3, 3


def misreadings(reading: Reading, settings: TableSettings) -> Iterator[str]:
    for _, values in pd.concat([reading.targets, reading.inputs], axis=1).items():
        if values.dtype == float:
            yield from code_for_missing(values, values)
    for name, values in reading.inputs.items():
        if _marks_run_outs(values, reading):
            yield (
                f'"{name}" would be an input, but seems to mark run-outs or detection limits. '
                f"Name it with --censored, or leave it out with --drop."
            )
    for name, values in reading.targets.items():
        ceiling = settings.bounds and settings.bounds[1]
        if not reading.sides[name].any() and not ceiling:
            yield from _stopped_lives(values.dropna(), reading.count)
    if settings.censored and settings.censored_means == "above":
        yield from _reversed_flag(reading, settings.censored)
    if reading.sides.any(axis=None) and reading.count is None:
        yield from _counts_in_another_role(reading)


def code_for_missing(values: pd.Series, known: pd.Series) -> Iterator[str]:
    """A round number at an end of `values`, far from the `known` values of that column."""
    for end in {values.min(), values.max()}:
        nines = bool(re.fullmatch(r"(-99|-?9{3,})(\.9+)?", f"{end:.10g}"))
        others, lines = known[known != end].dropna(), values.index[values == end]
        if not nines and not (end <= -99 and end % 1 == 0 and len(lines) > 1):
            continue
        is_far = (others - end).abs().min() > others.max() - others.min()
        if (is_far and others.nunique() > 5) or (nines and end < 0 <= others.min()):
            yield (
                f'"{values.name}" is {end:.10g} in {len(lines):,} of its rows, first in row '
                f"{lines[0]}, far from its other values. If that means missing, give "
                f"--na-values={end:.10g}"
            )


def _words(name: object) -> str:
    return canonical(name).replace("_", " ")


def _at_top(y: pd.Series) -> pd.Series:
    return y >= y.max() - _TOLERANCE * abs(y.max())


def _marks_run_outs(values: pd.Series, reading: Reading) -> bool:
    """Whether an input flags run-outs, judged by its name, its labels or the rows that it marks."""
    if not 1 <= values.nunique() <= 3 or values.nunique(dropna=False) == 1:
        return False
    labels = [_words(label) for label in values.dropna().unique()]
    if _CENSORING.search(_words(values.name)) or any(re.fullmatch(RUN_OUT, n) for n in labels):
        return True
    for name, y in reading.targets.items():
        stopped = reading.sides[name] != 0 if reading.sides[name].any() else _at_top(y)
        codes, is_event = pd.factorize(values)[0], _EVENT.search(_words(values.name))
        is_exact = len(set(codes[stopped])) == 1 and codes[stopped][0] not in codes[~stopped]
        is_exact = is_exact and stopped.sum() >= _MIN_RUN_OUTS and y[~stopped].nunique() > 5
        if is_exact or (is_event and values.nunique() == 2 and _LIFE.search(_words(name))):
            return True
    return False


def _stopped_lives(y: pd.Series, counts: pd.Series | None) -> Iterator[str]:
    top = _at_top(y)
    limit, stopped = (
        float(f"{y.max():.3g}"),
        top.sum() if counts is None else counts[y.index][top].sum(),
    )
    is_life = _LIFE.search(_words(y.name)) or (limit >= 1000 and y.quantile(0.05) < limit / 10)
    # Where every value repeats, as among counts, the highest is nothing special.
    stands_out = stopped >= max(
        _MIN_RUN_OUTS, 0.02 * len(y), 2 * y[~top].value_counts().head(3).mean()
    )
    is_round = abs(y.max() - limit) <= _TOLERANCE * limit
    if y.min() >= 0 and is_life and is_round and stands_out and y[~top].nunique() > 5:
        yield (
            f'"{y.name}" stops at {limit:g} for {stopped:,.0f} specimens, first in row '
            f"{top.idxmax()}. If those are run-outs, write >{limit:g} or mark them in a column for "
            f"--censored. If no value can be larger, give --bounds 0 {limit:g}."
        )


def _reversed_flag(reading: Reading, column: str) -> Iterator[str]:
    """A censoring column whose 1 marks failures: named so, or its 0s pile up at the maximum."""
    y, is_censored = reading.target, reading.sides.iloc[:, 0] > 0
    measured, censored = y[~is_censored].dropna(), y[is_censored]
    end_alike = len(measured) >= _MIN_RUN_OUTS and _at_top(measured).mean() > 0.5
    end_alike = (
        end_alike and measured.max() >= np.max(censored) and censored.nunique() >= _MIN_RUN_OUTS
    )
    is_named = _EVENT.search(_words(column)) and not _CENSORING.search(_words(column))
    if is_censored.any() and (end_alike or (is_named and not reading.censored_in_words)):
        yield (
            f'A 1 in "{column}" seems to mark a failure, as in row {is_censored.idxmax()}, and '
            "would be taken for a run-out. If it does, give --censored-means failed."
        )


def _counts_in_another_role(reading: Reading) -> Iterator[str]:
    named = [v for name, v in reading.inputs.items() if _UNITS.fullmatch(_words(name))]
    for values in (v for v in [reading.weight, *named] if v is not None and v.dtype == float):
        if (values % 1 == 0).all() and values.min() >= 0 and values.max() > 1:
            yield (
                f'"{values.name}" seems to give the number of units in each row. If it does, name '
                "it with --count, which repeats each row. --weight heeds only ratios."
            )

"""Warnings about inputs that may leak the target, or that come from merged cells."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from aleator.core.names import canonical, quoted
from aleator.core.seeds import subsample
from aleator.tables.header import SPREAD
from aleator.tables.reading import Reading

# An input leaks the target if it leaves less than this share of its variance unexplained.
_LEAK_THRESHOLD = 5e-4
_MAX_ROWS, _MAX_INPUTS, _MAX_TOGETHER = 2000, 200, 5
_REMEDY = "If that is known only after the test, or is computed from the target, give --drop."


def doubts(reading: Reading) -> Iterator[str]:
    inputs, targets = list(reading.inputs), list(reading.targets)
    frame = pd.concat([reading.inputs, reading.targets], axis=1)
    frame = frame[[name for name in reading.remembered.names if name in frame]]
    for name in inputs:
        steps = np.diff(np.flatnonzero(frame[name].notna()))
        if len(steps) > 2 and steps.min() == steps.max() > 1:
            yield (
                f'"{name}" has a value in one of each {steps[0]} rows, as merged cells leave it. '
                "The others count as missing. If they have the same value, fill it in."
            )
    sample = frame.iloc[subsample(len(frame), _MAX_ROWS, 0, "doubts")]
    for target in targets:
        after = list(frame)[list(frame).index(target) + 1 :][:1]
        for name in inputs:
            words = canonical(name)
            spread = SPREAD.search(words) or re.fullmatch(r"column \d+", words)
            near = name in after or re.split(r"\W", canonical(target))[0] in re.split(
                r"[\W_]", words
            )
            if spread and near and not target.startswith("column "):
                yield f'The input "{name}" may be the scatter of "{target}". {_REMEDY}'
        rows = sample[sample[target].notna()]
        for names in _leaking_inputs(rows[inputs], rows[target]):
            verb = "all but gives" if len(names) == 1 else "together all but give"
            yield f'{quoted(names)} {verb} the target "{target}" away. {_REMEDY}'


def _leaking_inputs(inputs: pd.DataFrame, y: pd.Series) -> list[list[str]]:
    """Single inputs that the target follows, or else a few whose sum or product it is."""
    numbers = inputs.select_dtypes(float)
    numbers = numbers.loc[:, numbers.nunique() > 1]
    single = [
        [name]
        for name in inputs
        if (name in numbers and _is_nearly_monotone(numbers[name], y))
        or _bins_target(inputs[name], y)
    ]
    numbers = numbers.loc[:, numbers.isna().mean() < 0.1].dropna()
    if single or not 1 < numbers.shape[1] <= min(_MAX_INPUTS, len(numbers) // 2 - 5):
        return single
    y = y[numbers.index]
    forms = [(numbers, y)]
    if (y > 0).all():
        forms.append((np.log(numbers.loc[:, (numbers > 0).all()]), np.log(y)))
    for x, values in forms:
        if (
            x.shape[1] > 1
            and values.nunique() > 5
            and _unexplained_share(x, values) < _LEAK_THRESHOLD
        ):
            needed = list(x)
            for name in x:
                if (
                    _unexplained_share(x[[n for n in needed if n != name]], values)
                    < _LEAK_THRESHOLD
                ):
                    needed.remove(name)
            if len(needed) <= _MAX_TOGETHER:
                return [needed]
    return []


def _is_nearly_monotone(x: pd.Series, y: pd.Series) -> bool:
    pair = np.stack([x, y])[:, x.notna()]
    if pair.shape[1] < 10 or np.ptp(pair, axis=1).min() == 0:
        return False
    ranks = rankdata(pair, axis=1)
    return any(1 - np.corrcoef(each)[0, 1] ** 2 < _LEAK_THRESHOLD for each in (pair, ranks))


def _bins_target(x: pd.Series, y: pd.Series) -> bool:
    """Whether its few values cut the target into ranges that touch, as pass and fail would."""
    counts = x.value_counts()
    if not 2 <= len(counts) <= 10 or counts.iloc[1] < 8:
        return False
    classes = y.groupby(x)
    ranges = classes.agg(["min", "max"]).sort_values("min")
    gaps = ranges["min"].to_numpy()[1:] - ranges["max"].to_numpy()[:-1]
    touch = gaps.min() > 0 and gaps.sum() < (y.max() - y.min()) / 4
    return bool(touch and classes.transform("mean").var() > y.var() / 4)


def _unexplained_share(x: pd.DataFrame, y: pd.Series) -> float:
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / (x.std() + 1e-300)])
    errors = y - design @ np.linalg.lstsq(design, y, rcond=None)[0]
    return float(errors @ errors / (len(x) - design.shape[1]) / y.var())

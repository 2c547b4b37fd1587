"""Candidates for `aleator suggest`, made from the flags --range and --total."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.names import find_column, quoted
from aleator.core.seeds import stream
from aleator.transforms.columns import Column

_COUNT, _EXCHANGES_PER_PART = 5000, 30
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"


def candidates(columns: Sequence[Column], ranges: Sequence[str], total: str | None) -> pd.DataFrame:
    """Evenly spread over the ranges. An input without one keeps to what training had."""
    rng, by_name = stream(0, "candidates"), {column.name: column for column in columns}
    for column in (column for column in columns if column.kind not in ("number", "text")):
        raise InputError(f'"{column.name}" is a {column.kind}. Give a table of candidates.')
    ends = {c.name: (c.low, c.high) for c in columns if c.kind == "number"}
    labels = {c.name: list(c.spelt or c.categories) for c in columns if c.kind == "text"}
    for word in ranges:
        given, _, values = word.rpartition("=")
        if not given:
            raise InputError(
                f'--range takes COLUMN=LOW:HIGH, such as "temper=200:600", not "{word}".'
            )
        name = find_column(given, by_name, "Among its inputs, the model")
        if name in labels:
            labels[name] = [value.strip() for value in values.split(",")]
        else:
            ends[name] = _ends(word, values)
    made = {name: rng.uniform(low, high, _COUNT) for name, (low, high) in ends.items()}
    if total:
        if not (found := re.fullmatch(f"(.+,.+)={_NUMBER}", total)):
            raise InputError(
                f'--total takes columns and their sum, such as "A,B,C=100", not "{total}".'
            )
        parts = list(
            dict.fromkeys(
                find_column(n, ends, "Among its numbers, the model") for n in found[1].split(",")
            )
        )
        low, high = np.array([ends[name] for name in parts]).T
        if not low.sum() <= (amount := float(found[2])) <= high.sum() or len(parts) < 2:
            raise InputError(
                f"Within their ranges, {quoted(parts)} sum to {low.sum():g} to {high.sum():g}, and "
                f"cannot be mixed to {amount:g}. Change --range or --total."
            )
        made |= dict(zip(parts, mixtures(low, high, amount, rng).T, strict=True))
    made |= {name: rng.choice(values, _COUNT) for name, values in labels.items()}
    return pd.DataFrame(made)[list(by_name)].drop_duplicates()


def mixtures(low: Array, high: Array, total: float, rng: np.random.Generator) -> Array:
    """Uniform over all that have the total. Again and again, two parts share out their sum anew."""
    share = (total - low.sum()) / ((high - low).sum() or 1)
    x, rows = np.tile(low + share * (high - low), (_COUNT, 1)), np.arange(_COUNT)
    for _ in range(_EXCHANGES_PER_PART * len(low)):
        first = rng.integers(len(low), size=_COUNT)
        second = (first + rng.integers(1, len(low), size=_COUNT)) % len(low)
        both = x[rows, first] + x[rows, second]
        least = np.maximum(low[first], both - high[second])
        most = np.minimum(high[first], both - low[second])
        x[rows, first] = least + (most - least) * rng.random(_COUNT)
        x[rows, second] = both - x[rows, first]
    return np.clip(x, low, high)


def _ends(word: str, values: str) -> tuple[float, float]:
    found = re.fullmatch(f"{_NUMBER}(?::{_NUMBER})?", values)
    low, high = (float(found[1]), float(found[2] or found[1])) if found else (np.nan, np.nan)
    if not -np.inf < low <= high < np.inf:
        raise InputError(
            f'--range takes COLUMN=LOW:HIGH or COLUMN=VALUE, with decimal points, not "{word}".'
        )
    return low, high

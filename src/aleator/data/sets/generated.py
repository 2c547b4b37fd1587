"""Rows that a user's function makes, or corrupts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.data.settings import FunctionSettings
from aleator.data.table import Table
from aleator.models.external.importing import load_own
from aleator.transforms.columns import encode, learn_columns


def first_table(_: Mapping[str, Path], settings: FunctionSettings) -> Table:
    """That of seed 0. "fresh" says whether another seed gives other rows, as a fixed file won't."""
    table, other = (generated_table(settings, settings.rows, seed) for seed in (0, 1))
    is_fresh = not np.array_equal(np.sort(table.y), np.sort(other.y))
    return replace(table, extras={"fresh": np.array(is_fresh)})


def generated_table(settings: FunctionSettings, rows: int, seed: int) -> Table:
    made = load_own(settings.function)(rows, stream(seed, "own data"), **settings.model_extra or {})
    inputs, y = _pair(settings.function, made)
    frame = pd.DataFrame(inputs).rename(
        columns=lambda name: f"x{name}" if isinstance(name, int) else name
    )
    columns = learn_columns(frame)
    names = tuple(name for column in columns for name in column.input_names())
    return Table(encode(columns, frame), y, names, str(getattr(made[1], "name", None) or "y"))


def corrupted(function: str, rows: Observations, rng: np.random.Generator) -> Observations:
    x, y = _pair(function, load_own(function)(rows.x.copy(), rows.y.copy(), rng))
    if np.shape(x) != rows.x.shape:
        raise InputError(
            f"{function} must keep the shape of X, {rows.x.shape}, and gave {np.shape(x)}."
        )
    return replace(rows, x=np.asarray(x, float), y=y)


def _pair(function: str, made: Any) -> tuple[Any, Array]:
    if not isinstance(made, tuple | list) or len(made) != 2:
        raise InputError(f"{function} must return X and y, and gave a {type(made).__name__}.")
    y = pd.to_numeric(np.ravel(made[1]), errors="coerce").astype(float)
    if np.shape(made[0])[:1] != y.shape or not np.isfinite(y).all():
        raise InputError(f"{function} must return one finite number in y for each row of X.")
    return made[0], y

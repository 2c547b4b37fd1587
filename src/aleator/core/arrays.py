"""Arrays that cross module borders, and records of them under flat names."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
R = TypeVar("R")

CHUNK_ROWS = 2048


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """The same arrays, named so that they can share a file with others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """Undo `nest`, leaving out the arrays that have another prefix."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def flatten(record: Any) -> Arrays:
    """The arrays in nested mappings, named tuples and dataclasses. None is left out."""
    if is_dataclass(record):
        record = {field.name: getattr(record, field.name) for field in fields(record)}
    arrays = {}
    for name, value in (record if isinstance(record, Mapping) else record._asdict()).items():
        if isinstance(value, np.ndarray | np.generic | float | int):
            arrays[name] = np.asarray(value)
        elif value is not None:
            arrays |= nest(name, flatten(value))
    return arrays


def restore(kind: type[R], arrays: Arrays, **given: object) -> R:
    """Undo `flatten`, by the annotations of the fields that are not `given`."""
    hints = {name: hint for name, hint in get_type_hints(kind).items() if name not in given}
    return kind(**{name: _restored(hint, name, arrays) for name, hint in hints.items()}, **given)


def _restored(hint: Any, name: str, arrays: Arrays) -> object:
    if name in arrays:
        return hint(arrays[name]) if hint in (bool, int, float) else arrays[name]
    inner = unnest(name, arrays)
    if NoneType in get_args(hint):
        return _restored(get_args(hint)[0], name, arrays) if inner else None
    if get_origin(hint) is dict:
        keys = inner if hint == Arrays else {each.partition("/")[0] for each in inner}
        return {key: _restored(get_args(hint)[1], key, inner) for key in keys}
    return restore(hint, inner)


def chunks(rows: Array, size: int = CHUNK_ROWS) -> list[Array]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def in_chunks(answer: Callable[[Array], Any], x: Array) -> Array:
    """So that a few numbers for each row are kept, and not its whole mixture. Rows come last."""
    return np.hstack([answer(rows) for rows in chunks(x)])

"""Names for the array types that cross module borders."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

_CHUNK_ROWS = 2048


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """The same arrays, named so that they can share a file with others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """Undo `nest`, leaving out the arrays that have another prefix."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def in_chunks(answer: Callable[[Array], Any], x: Array) -> Array:
    """So that a few numbers for each row are kept, and not its whole mixture. Rows come last."""
    return np.hstack([answer(x[i : i + _CHUNK_ROWS]) for i in range(0, len(x), _CHUNK_ROWS)])

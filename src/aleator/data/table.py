"""A prepared data set, and the named sets of rows that are cut from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.files import atomic

TEST_SETS = ("untouched", "contaminated")
NO_GROUPS = np.empty(0, dtype=int)
NO_WEIGHTS = np.empty(0)


@dataclass(frozen=True)
class Table:
    """Inputs (rows, columns) and target (rows,), with their names and units.

    `extras` has what only some data sets have. "grid" holds inputs on which every model also
    predicts, for figures.
    """

    x: Array
    y: Array
    inputs: tuple[str, ...]
    target: str
    extras: Arrays = field(default_factory=dict)

    def save(self, path: Path) -> None:
        names = {"inputs": np.array(self.inputs), "target": np.array(self.target)}
        arrays = {"x": self.x, "y": self.y} | names | nest("extras", self.extras)
        with atomic(path) as temporary:
            np.savez(temporary, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            a = dict(file)
        return cls(
            a["x"], a["y"], tuple(a["inputs"].tolist()), str(a["target"]), unnest("extras", a)
        )


class Rows(NamedTuple):
    """`row` is each row's position in its table, of which the set is the fraction `share`.

    A grid has NaN for `y`. `group` is empty if the rows are independent, `weight` if they
    all count the same, and `censored` if all were measured.
    """

    x: Array
    y: Array
    row: Array
    share: float = 0.0
    group: Array = NO_GROUPS
    weight: Array = NO_WEIGHTS
    censored: Array = NO_GROUPS


# By name: "training", one or both of TEST_SETS, and perhaps "validation" and "grid".
RowSets = dict[str, Rows]

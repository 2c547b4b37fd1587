"""A prepared data set, and the named sets of rows that are cut from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.files import atomic
from aleator.core.observations import Observations

TEST_SETS = ("untouched", "contaminated")


@dataclass(frozen=True)
class Table:
    """A prepared data set: inputs (rows, columns) and target (rows,), with names and units.

    `extras` has what only some data sets have. "grid" holds inputs on which every model also
    predicts, for figures.
    """

    x: Array
    y: Array
    inputs: tuple[str, ...]
    target: str
    extras: Arrays = field(default_factory=dict)

    def observations(self) -> Observations:
        """All rows, with their weights not rescaled."""
        groups, weights, censored = map(self.extras.get, ("group", "weight", "censored"))
        return Observations(self.x, self.y, groups, weights, censored, np.arange(len(self.y)))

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


# By name: "training", one or both of TEST_SETS, and perhaps "validation" and "grid" (without `y`).
RowSets = dict[str, Observations]

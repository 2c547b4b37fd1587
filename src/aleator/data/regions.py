"""The region of a table's inputs that a range or cluster split keeps out of training."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.names import find_column
from aleator.data.recipe import Split
from aleator.data.table import Table

CLUSTERS = 5
_MIN_TRAINING, _MIN_TEST = 50, 15
# An input with fewer values is more like a label than a range.
_MIN_VALUES = 5


class Region(NamedTuple):
    """Masks of the rows that may train and that may test, and the latter in words."""

    training: Array
    test: Array
    words: str

    @classmethod
    def of(cls, table: Table, test: Array, words: str) -> "Region":
        """No row trains whose group reaches into the region."""
        groups = table.extras.get("group")
        return cls(~test if groups is None else ~np.isin(groups, groups[test]), test, words)

    @property
    def is_large_enough(self) -> bool:
        return bool(self.training.sum() >= _MIN_TRAINING and self.test.sum() >= _MIN_TEST)


def held_out_region(name: str, table: Table, split: Split, number: int) -> Region:
    """A range split has one region. A cluster split has another for each `number`."""
    if "time" in table.extras:
        raise InputError(f'{name} is split by time. Leave out its time, or the split "{split}".')
    if split.kind == "range":
        region = _top_of_range(name, table, split.column)
    else:
        region = _cluster(name, table, number)
    if not region.is_large_enough:
        grouped = " in other groups" if "group" in table.extras else ""
        raise InputError(
            f"{name} has {region.test.sum():,} rows with {region.words}, and "
            f"{region.training.sum():,}{grouped} to train on. A {split.kind} split needs "
            f"{_MIN_TEST} and {_MIN_TRAINING}. Use more rows, or another split."
        )
    return region


def column_values(name: str, table: Table, wanted: str) -> pd.DataFrame:
    """The inputs that a column became: its numbers, or a 0 or 1 for each of its labels."""
    columns = _columns(table)
    found = find_column(wanted, dict.fromkeys(columns), f"Among its inputs, {name}")
    return _inputs(table).loc[:, np.array(columns) == found]


def column_numbers(name: str, table: Table, wanted: str) -> pd.Series:
    values = column_values(name, table, wanted)
    if values.columns[0] not in _columns(table):
        raise InputError(
            f'"{wanted}" in {name} holds labels, which have no order. Split by a column of numbers '
            "or dates, or by group."
        )
    return values.iloc[:, 0]


def _inputs(table: Table) -> pd.DataFrame:
    return pd.DataFrame(table.x, columns=table.inputs)


def _columns(table: Table) -> list[str]:
    """The column that each input came from. That of a label is named "column = label"."""
    return [
        name.partition(" = ")[0] if " = " in name and np.isin(values, (0, 1)).all() else name
        for name, values in zip(table.inputs, table.x.T, strict=True)
    ]


def _numeric_inputs(table: Table) -> pd.DataFrame:
    return _inputs(table).loc[:, np.array(_columns(table)) == np.array(table.inputs)]


def _top_of_range(name: str, table: Table, column: str | None) -> Region:
    """Above the upper quartile of the column, or else of the input that the target follows most."""
    if column is None:
        numbers = _numeric_inputs(table)
        numbers = numbers.loc[:, numbers.nunique() >= _MIN_VALUES]
        strength = numbers.corrwith(pd.Series(table.y), method="spearman").abs().dropna()
        if strength.empty:
            raise InputError(
                f"{name} has no numeric input with {_MIN_VALUES} or more values. Name a column for "
                "the range, or use another split."
            )
        column = str(strength.idxmax())
    values = column_numbers(name, table, column)
    test = (values > values.quantile(0.75)).to_numpy()
    return Region.of(table, test, f'"{values.name}" above its upper quartile')


def _cluster(name: str, table: Table, number: int) -> Region:
    """First the cluster nearest to a fifth of the rows, then the others that are large enough."""
    from sklearn.cluster import KMeans  # slow to import

    ranks = _numeric_inputs(table).rank(pct=True).fillna(0.5)
    if ranks.empty or len(ranks.drop_duplicates()) < CLUSTERS:
        raise InputError(
            f"{name} has too few distinct numeric inputs for {CLUSTERS} clusters. "
            "Use another split."
        )
    clustering, turn = divmod(number, CLUSTERS)
    labels = KMeans(CLUSTERS, n_init=3, random_state=clustering).fit_predict(ranks)
    order = np.argsort(np.abs(np.bincount(labels) - len(labels) / CLUSTERS), kind="stable")
    first, *others = (Region.of(table, labels == each, "inputs in one cluster") for each in order)
    regions = [first, *(each for each in others if each.is_large_enough)]
    return regions[turn % len(regions)]

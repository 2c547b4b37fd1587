"""Which rows train, validate and test: at random, in folds, by group, time, region or as given."""

from dataclasses import replace

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.seeds import stream
from aleator.data.recipe import Recipe, Split
from aleator.data.regions import column_numbers, column_values, held_out_region
from aleator.data.table import Table
from aleator.models.folds import time_blocks

# A split by time has this many origins, each a tenth of the table before the last.
_ORIGINS = 5


def arranged_for(name: str, table: Table, how: Split) -> Table:
    """The table with the groups or times of the input that `how` names, in place of its own."""
    if how.column is None or how.shifts:
        return table
    values = column_values(name, table, how.column)
    if values.isna().any(axis=None):
        raise InputError(f'"{how.column}" in {name} has gaps. Fill them, or use another split.')
    extras = {key: each for key, each in table.extras.items() if key not in ("roles", "time")}
    if how.kind == "time":
        extras["time"] = column_numbers(name, table, how.column).to_numpy()
        extras["group"] = time_blocks(extras["time"])
    else:
        extras["group"] = np.unique(values, axis=0, return_inverse=True)[1].ravel()
    return replace(table, extras=extras)


def split(name: str, table: Table, recipe: Recipe) -> dict[str, Array]:
    groups = table.extras.get("group")
    if recipe.split.shifts:
        parts = _by_region(name, table, recipe)
    elif "roles" in table.extras:
        parts = _fixed(name, table.extras["roles"], recipe)
    elif "time" in table.extras:
        parts = _by_time(name, table.extras["time"], recipe)
    elif recipe.folds:
        parts = _in_folds(name, len(table.y), groups, recipe)
    else:
        # Plain `default_rng(seed)`, so that the splits are easy to reproduce elsewhere.
        order = np.random.default_rng(recipe.seed).permutation(len(table.y))
        sample = order[: recipe.n_samples and recipe.n_samples + (recipe.test_rows or 0)]
        cuts = _cuts(len(sample), recipe)
        parts = np.split(sample, cuts)
        if groups is not None:
            parts = _cut_between_ranks(
                sample, _group_ranks(name, groups[sample], recipe.seed, 3), cuts
            )
    if len(parts[0]) < 2 or len(parts[2]) == 0:
        raise InputError(f"{name} has too few distinct groups or times to split. Use more rows.")
    return dict(zip(("training", "validation", "untouched"), parts, strict=True))


def _fixed(name: str, roles: Array, recipe: Recipe) -> list[Array]:
    """The seed picks a row of `roles`, in which 1 trains and 2 tests. All test rows are kept."""
    if recipe.seed >= len(roles):
        raise InputError(f"{name} has {len(roles)} fixed splits. Set seeds to at most that many.")
    role = roles[recipe.seed]
    training = stream(recipe.seed, "order").permutation(np.flatnonzero(role == 1))
    training = training[: round(len(training) * (recipe.n_samples or len(role)) / len(role))]
    cut = len(training) - round(recipe.validation_fraction * len(training))
    return [training[:cut], training[cut:], np.flatnonzero(role == 2)]


def _cuts(rows: int, recipe: Recipe) -> list[int]:
    test = rows - (recipe.test_rows or max(1, round(recipe.test_fraction * rows)))
    return [test - round(recipe.validation_fraction * (rows - (recipe.test_rows or 0))), test]


def _group_ranks(name: str, groups: Array, seed: int, needed: int) -> Array:
    """Each row's place in a random order of the groups."""
    labels, group = np.unique(groups, return_inverse=True)
    if len(labels) < needed:
        raise InputError(
            f"{name} has {len(labels)} groups, and this split needs at least {needed}."
        )
    return stream(seed, "groups").permutation(len(labels))[group]


def _cut_between_ranks(rows: Array, rank: Array, cuts: list[int]) -> list[Array]:
    """Rows in order of rank, cut at the changes of rank that are nearest to `cuts`."""
    borders = np.cumsum(np.bincount(rank))[:-1] if rank.max() else np.zeros(1)
    part = np.searchsorted([np.abs(borders - cut).argmin() for cut in cuts], rank)
    return [rows[part == index] for index in range(len(cuts) + 1)]


def _in_folds(name: str, rows: int, groups: Array | None, recipe: Recipe) -> list[Array]:
    """Consecutive seeds test each row once. A smaller size trains on fewer and tests the same."""
    assert recipe.folds is not None
    repeat, fold = divmod(recipe.seed, recipe.folds)
    order = np.random.default_rng(repeat).permutation(rows)
    if groups is None:
        fold_of = np.arange(rows) % recipe.folds
    else:
        rank = _group_ranks(name, groups[order], repeat, recipe.folds)
        by_group = np.argsort(rank, kind="stable")
        order, fold_of = order[by_group], rank[by_group] % recipe.folds
    rest = order[fold_of != fold]
    rest = rest[: round(len(rest) * (recipe.n_samples or rows) / rows)]
    cut = len(rest) - round(recipe.validation_fraction * (recipe.n_samples or rows))
    if groups is not None and cut < len(rest):
        cut = int((groups[rest] == groups[rest[cut]]).argmax())
    return [rest[:cut], rest[cut:], order[fold_of == fold]]


def _by_time(name: str, time: Array, recipe: Recipe) -> list[Array]:
    """Test rows are later than all others. A smaller size keeps the most recent training rows."""
    order = np.argsort(time, kind="stable")
    known = order[: round(len(order) * (1 - recipe.seed % _ORIGINS / 10))]
    rank = np.unique(time[known], return_inverse=True)[1]
    training, validation, test = _cut_between_ranks(known, rank, _cuts(len(known), recipe))
    kept = round(len(training) * (recipe.n_samples or len(time)) / len(time))
    return [
        stream(recipe.seed, "order").permutation(training[len(training) - kept :]),
        validation,
        test,
    ]


def _by_region(name: str, table: Table, recipe: Recipe) -> list[Array]:
    """Test rows lie in a region that has no other rows. A smaller size trains on fewer.

    With folds, a seed tests one fold of the region and trains without one fold of the rest, so
    that seeds differ as they do in any cross-validation.
    """
    rows, groups = len(table.y), table.extras.get("group")
    repeat = recipe.seed // (recipe.folds or 1)
    region = held_out_region(name, table, recipe.split, repeat)
    order = np.random.default_rng(repeat).permutation(rows)
    training, test = order[region.training[order]], order[region.test[order]]

    def fold_of(some: Array, part: str) -> list[Array]:
        whole = recipe._replace(n_samples=None, validation_fraction=0)
        theirs = None if groups is None else groups[some]
        return [some[at] for at in _in_folds(f"The {part} of {name}", len(some), theirs, whole)]

    if recipe.folds:
        training, test = fold_of(training, "training part")[0], fold_of(test, "test region")[2]
    most = recipe.split.max_rows
    training = training[: round(len(training) * (recipe.n_samples or rows) / rows)][:most]
    cut = len(training) - round(recipe.validation_fraction * len(training))
    if groups is None or cut == len(training):
        return [training[:cut], training[cut:], test[:most]]
    rank = _group_ranks(name, groups[training], recipe.seed, 2)
    return [*_cut_between_ranks(training, rank, [cut]), test[:most]]

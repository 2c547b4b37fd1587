"""Cutting a variant from a table: omit inputs, sample rows and split them."""

import numpy as np

from aleator.arrays import Array
from aleator.data.recipe import Recipe
from aleator.data.table import Rows, RowSets, Table


def make_variant(name: str, table: Table, recipe: Recipe) -> RowSets:
    recipe.check(name, *table.x.shape)

    def observed(x: Array) -> Array:
        return np.delete(x, list(recipe.omitted), axis=1).astype(float)

    # Plain `default_rng(seed)`, so that the splits are easy to reproduce elsewhere.
    order = np.random.default_rng(recipe.seed).permutation(len(table.y))
    sample = order[: recipe.n_samples and recipe.n_samples + (recipe.test_rows or 0)]
    sets = {
        use: Rows(
            observed(table.x[rows]), table.y[rows].astype(float), rows, len(rows) / len(table.y)
        )
        for use, rows in _split(sample, recipe).items()
        if len(rows)
    }
    if "grid" in table.extras:
        grid = observed(table.extras["grid"])
        sets["grid"] = Rows(grid, np.full(len(grid), np.nan), np.arange(len(grid)))
    return sets


def _split(sample: Array, recipe: Recipe) -> dict[str, Array]:
    test = len(sample) - (recipe.test_rows or max(1, round(recipe.test_fraction * len(sample))))
    validation = test - round(recipe.validation_fraction * (recipe.n_samples or len(sample)))
    parts = np.split(sample, [validation, test])
    return dict(zip(("training", "validation", "untouched"), parts, strict=True))

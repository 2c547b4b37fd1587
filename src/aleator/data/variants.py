"""Cutting a variant from a table: omit inputs, sample rows, split them and contaminate them."""

import numpy as np

from aleator.arrays import Array
from aleator.data.recipe import Recipe
from aleator.data.table import Rows, RowSets, Table
from aleator.errors import InputError
from aleator.seeds import stream


def make_variant(name: str, table: Table, recipe: Recipe) -> RowSets:
    recipe.check(name, *table.x.shape)

    def observed(x: Array) -> Array:
        return np.delete(x, list(recipe.omitted), axis=1).astype(float)

    positions = _split(name, table, recipe)
    y = _detrended(table, positions["training"]) if "trend" in table.extras else table.y
    sets = {
        use: Rows(observed(table.x[rows]), y[rows].astype(float), rows, len(rows) / len(y))
        for use, rows in positions.items()
        if len(rows)
    }
    if recipe.noise.site != "none":
        noisy = {use: _contaminated(rows, use, recipe) for use, rows in sets.items()}
        noisy["contaminated"] = noisy.pop("untouched")
        sets |= noisy
    if "grid" in table.extras:
        grid = observed(table.extras["grid"])
        sets["grid"] = Rows(grid, np.full(len(grid), np.nan), np.arange(len(grid)))
    return sets


def _split(name: str, table: Table, recipe: Recipe) -> dict[str, Array]:
    # Plain `default_rng(seed)`, so that the splits are easy to reproduce elsewhere.
    order = np.random.default_rng(recipe.seed).permutation(len(table.y))
    sample = order[: recipe.n_samples and recipe.n_samples + (recipe.test_rows or 0)]
    test = len(sample) - (recipe.test_rows or max(1, round(recipe.test_fraction * len(sample))))
    cuts = [test - round(recipe.validation_fraction * (recipe.n_samples or len(sample))), test]
    if "group" in table.extras:
        parts = _by_group(name, sample, table.extras["group"][sample], cuts, recipe.seed)
    else:
        parts = np.split(sample, cuts)
    return dict(zip(("training", "validation", "untouched"), parts, strict=True))


def _by_group(name: str, sample: Array, groups: Array, cuts: list[int], seed: int) -> list[Array]:
    """Whole groups in random order, cut at the borders between them that are nearest."""
    labels, group = np.unique(groups, return_inverse=True)
    if len(labels) < 3:
        raise InputError(
            f"{name} has {len(labels)} groups, and splitting by group needs at least 3."
        )
    rank = stream(seed, "groups").permutation(len(labels))[group]
    borders = np.cumsum(np.bincount(rank))[:-1]
    part = np.searchsorted([np.abs(borders - cut).argmin() for cut in cuts], rank)
    return [sample[part == index] for index in range(3)]


def _detrended(table: Table, training: Array) -> Array:
    terms = table.extras["trend"]
    return table.y - terms @ np.linalg.lstsq(terms[training], table.y[training])[0]


def _contaminated(rows: Rows, use: str, recipe: Recipe) -> Rows:
    """Cauchy noise in the data's own units. All sites and fractions share their draws."""
    noise, rng = recipe.noise, stream(recipe.seed, f"noise in {use}")
    scale = noise.scale * (rng.random(len(rows.y)) < noise.fraction)
    y = rows.y + scale * rng.standard_cauchy(len(rows.y))
    x = rows.x + scale[:, None] * rng.standard_cauchy(rows.x.shape)
    return rows._replace(
        x=rows.x if noise.site == "target" else x, y=rows.y if noise.site == "features" else y
    )

"""Cutting a variant from a table: omit inputs, sample rows, split them and contaminate them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.data.recipe import Noise, Recipe
from aleator.data.splits import arranged_for, split
from aleator.data.table import RowSets, Table

Corruption = Callable[[Observations, np.random.Generator], Observations]


def make_variant(
    name: str, table: Table, recipe: Recipe, corrupt: Corruption | None = None
) -> RowSets:
    """`corrupt` takes the place of the recipe's Cauchy noise."""
    recipe.check(name, *table.x.shape)

    def observed(x: Array) -> Array:
        return np.delete(x, list(recipe.omitted), axis=1).astype(float)

    table = arranged_for(name, table, recipe.split)
    positions = split(name, table, recipe)
    whole = table.observations()
    if "trend" in table.extras:
        whole = replace(whole, y=_detrended(table, positions["training"]))
    sets = {
        use: replace(whole[rows], x=observed(table.x[rows]), y=whole.y[rows].astype(float))
        for use, rows in positions.items()
        if len(rows)
    }
    if recipe.noise.site != "none":
        corrupt = corrupt or partial(_contaminated, recipe.noise)
        noisy = {
            use: corrupt(rows, stream(recipe.seed, f"noise in {use}")) for use, rows in sets.items()
        }
        noisy["contaminated"] = noisy.pop("untouched")
        sets |= noisy
    if "grid" in table.extras:
        grid = observed(table.extras["grid"])
        sets["grid"] = Observations(
            grid, np.full(len(grid), np.nan), positions=np.arange(len(grid))
        )
    return sets


def _detrended(table: Table, training: Array) -> Array:
    terms = table.extras["trend"]
    return table.y - terms @ np.linalg.lstsq(terms[training], table.y[training])[0]


def _contaminated(noise: Noise, rows: Observations, rng: np.random.Generator) -> Observations:
    """Cauchy noise in the data's own units. All sites and fractions share their draws."""
    scale = np.where(rng.random(len(rows.y)) < noise.fraction, noise.scale, 0.0)
    y = rows.y + scale * rng.standard_cauchy(len(rows.y))
    x = rows.x + scale[:, None] * rng.standard_cauchy(rows.x.shape)
    return replace(
        rows, x=rows.x if noise.site == "target" else x, y=rows.y if noise.site == "features" else y
    )

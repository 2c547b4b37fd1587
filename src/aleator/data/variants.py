"""Cutting a variant from a table: omit inputs, sample rows, split them and contaminate them."""

import numpy as np

from aleator.core.arrays import Array
from aleator.core.seeds import stream
from aleator.data.recipe import Recipe
from aleator.data.splits import split
from aleator.data.table import NO_GROUPS, NO_WEIGHTS, Rows, RowSets, Table


def make_variant(name: str, table: Table, recipe: Recipe) -> RowSets:
    recipe.check(name, *table.x.shape)

    def observed(x: Array) -> Array:
        return np.delete(x, list(recipe.omitted), axis=1).astype(float)

    positions = split(name, table, recipe)
    y = _detrended(table, positions["training"]) if "trend" in table.extras else table.y
    groups = table.extras.get("group", NO_GROUPS)
    weights = table.extras.get("weight", NO_WEIGHTS)
    sides = table.extras.get("censored", NO_GROUPS)
    sets = {
        use: Rows(
            observed(table.x[rows]),
            y[rows].astype(float),
            rows,
            len(rows) / len(y),
            groups[rows[: len(groups)]],
            weights[rows[: len(weights)]],
            sides[rows[: len(sides)]],
        )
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


def _detrended(table: Table, training: Array) -> Array:
    terms = table.extras["trend"]
    return table.y - terms @ np.linalg.lstsq(terms[training], table.y[training])[0]


def _contaminated(rows: Rows, use: str, recipe: Recipe) -> Rows:
    """Cauchy noise in the data's own units. All sites and fractions share their draws."""
    noise, rng = recipe.noise, stream(recipe.seed, f"noise in {use}")
    scale = np.where(rng.random(len(rows.y)) < noise.fraction, noise.scale, 0.0)
    y = rows.y + scale * rng.standard_cauchy(len(rows.y))
    x = rows.x + scale[:, None] * rng.standard_cauchy(rows.x.shape)
    return rows._replace(
        x=rows.x if noise.site == "target" else x, y=rows.y if noise.site == "features" else y
    )

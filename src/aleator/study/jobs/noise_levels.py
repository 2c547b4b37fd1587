"""Algorithm 1 on every variant of a study, for the report's tables and figures."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from aleator.core.arrays import Array
from aleator.data.table import Table
from aleator.noise import Method, estimate_noise
from aleator.study.jobs.preparing import read_variants
from aleator.transforms.clipping import Clipping
from aleator.transforms.imputation import Imputation
from aleator.transforms.limits import Limits

if TYPE_CHECKING:
    from aleator.study.config.schema import Study
    from aleator.study.planning.cells import Variant
    from aleator.study.planning.plan import Plan

# Larger tables are fields from which rows are sampled, and nobody trains on all of one.
_MAX_WHOLE_TABLE = 50_000
_COLUMNS = ["dataset", "omitted", "n_samples", "noise_site", "noise_fraction", "limit", "seed"]
_COLUMNS += ["rows", "method", "e_noise", "v_mean", "v_noise", "v_total"]


def noise_levels(plan: "Plan", study: "Study") -> pd.DataFrame:
    """`rows` is "training" for a variant's training rows, and "table" for its whole table."""
    return pd.DataFrame(list(_records(plan, study)), columns=_COLUMNS)


def _records(plan: "Plan", study: "Study") -> Iterator[dict[str, Any]]:
    size = study.noise_group_size
    clippings: dict[Variant, set[Clipping]] = {}
    for cell in plan.cells[study.name]:
        clippings.setdefault(cell.variant, set()).add(cell.clipping)
    for dataset, group in groupby(clippings, lambda variant: variant.dataset):
        path = plan.variants_path(dataset)
        if not path.exists():
            continue
        members, table = list(group), Table.load(dataset.path)
        for variant, sets in zip(members, read_variants(members, path), strict=True):
            if not sets:
                continue
            tested = len(sets["untouched"])
            n_samples = variant.recipe.size(tested, tested / len(table.y))
            axes = variant.axes() | {"n_samples": n_samples}
            x, y = sets["training"].x, sets["training"].y
            for clipping, method in product(sorted(clippings[variant]), study.noise_methods):
                clipped_x = Limits.learn(x, clipping.inputs).apply(x)
                clipped_y = Limits.learn(y, clipping.target).apply(y)
                level = _estimate(clipped_x, clipped_y, method, variant.recipe.seed, size)
                yield axes | {"limit": clipping.limit, "rows": "training"} | level
        if len(table.y) <= _MAX_WHOLE_TABLE:
            for omitted, variant in {v.recipe.omitted: v for v in members}.items():
                x = np.delete(table.x, list(omitted), axis=1)
                axes = {"dataset": dataset.name, "omitted": variant.axes()["omitted"]}
                level = _estimate(x, table.y, "neighbours", 0, size)
                yield axes | {"n_samples": len(x), "rows": "table"} | level


def _estimate(x: Array, y: Array, method: Method, seed: int, size: int | None) -> dict[str, Any]:
    filled = Imputation.learn(x).apply(x)
    level = estimate_noise(filled, y, method=method, group_size=size, random_state=seed)
    return {"method": method} | asdict(level)

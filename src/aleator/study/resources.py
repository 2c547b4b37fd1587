"""Rough costs of training jobs, for requests to a cluster."""

from collections.abc import Mapping
from itertools import groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

from aleator.models.registry import MODELS
from aleator.study.batches import Batch, stack_of
from aleator.study.cells import Cell

_FLOPS = 1e10
_BASE_MB = 1500
_BASE_MINUTES = 10


class Cost(NamedTuple):
    """On one CPU core."""

    seconds: float
    megabytes: float


def cell_cost(cell: Cell) -> Cost:
    rows, inputs = cell.variant.dataset.shape or cell.variant.dataset.settings.rough_shape()
    rows = cell.variant.recipe.n_samples or rows
    # Nothing is known of a user's model, so it gets what a very large forest would.
    unknown: Mapping[str, Any] = {"trees": 5000}
    settings = cell.method.settings if cell.method.model in MODELS else unknown
    data_mb = 8e-6 * 6 * rows * inputs
    if "hidden" in settings:
        weights = sum(a * b for a, b in pairwise([inputs, *settings["hidden"], 64]))
        batch = min(rows, settings["batch_size"] or rows)
        steps = min(settings["epochs"] * ceil(rows / batch), settings["max_steps"] or 1e12)
        copies = settings.get("members", settings.get("folds", 1)) * len(settings.get("parts", "1"))
        floats = 10 * (weights + batch * sum(settings["hidden"]))
        seconds = copies * steps * (6 * weights * batch / _FLOPS + 1e-4)
        return Cost(seconds, data_mb + 4e-6 * copies * floats)
    if "hyperparameter_rows" in settings:
        sample = min(rows, settings["hyperparameter_rows"])
        flops = rows**3 + settings["iterations"] * sample**2 * (sample + 500)
        return Cost(flops / _FLOPS, data_mb + 8e-6 * (1.5 * rows**2 + 15 * sample**2))
    trees = settings.get("trees", 1)
    return Cost(2e-6 * trees * (rows + 500), data_mb + 3e-4 * trees * rows)


def seconds(batch: Batch) -> float:
    return sum(cost.seconds * count for cost, count in _stacks(batch))


def minutes(batch: Batch) -> int:
    """A time limit with room to spare."""
    return ceil(_BASE_MINUTES + 2 * seconds(batch) / 60)


def megabytes(batch: Batch, stack_cells: int) -> int:
    most = stack_cells if batch.is_network else 1
    peak = max(cost.megabytes * min(count, most) for cost, count in _stacks(batch))
    return ceil(_BASE_MB + peak)


def _stacks(batch: Batch) -> list[tuple[Cost, int]]:
    groups = [list(cells) for _, cells in groupby(batch.cells, stack_of)]
    return [(cell_cost(cells[0]), len(cells)) for cells in groups]

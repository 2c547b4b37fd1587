"""Rough costs of training a stack of cells, from their settings alone.

The GPU's figures are those of a modest card by its data sheet, and were not measured.
"""

from collections.abc import Mapping
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

from aleator.models.registry import MODELS
from aleator.study.planning.cells import Cell

_CPU_FLOPS, _GPU_FLOPS, _GPU_BYTES_PER_SECOND = 2e10, 3e12, 3e11
# Seconds that a step spends in Python: on a member, and on launching a layer's kernels on a GPU.
_PER_MEMBER, _PER_LAYER = 1e-4, 5e-4
# A step reads or writes each weight and each activation about this often.
_PASSES = 12
# Other libraries' models, as so many fully grown trees: in time, and in memory. Boosted trees are
# many, but shallow. Nothing is known of a user's model, so it gets the most of each.
_AS_TREES = {
    "catboost": (2000, 50),
    "lightgbm": (2000, 100),
    "ngboost": (5000, 50),
    "quantile_forest": (1000, 600),
    "conformal": (2000, 400),
}
_UNKNOWN = 5000, 600
# The work of `auto`, in multiples of that at its normal effort.
_EFFORT = {"quick": 1, "normal": 1, "best": 4}
# Its networks with embeddings have a size of their own, whatever the others' is.
_EMBEDDED: dict[str, Any] = {"hidden": (128, 128, 64), "batch_size": 192}

# `hvbll` tries weights of its noise prior in nine more fits, each to two thirds of the rows.
_WORK_WITH_TRIALS, _MOST_ROWS_WITH_TRIALS = 7, 2500


class Cost(NamedTuple):
    """An estimate of time, and of memory on the host."""

    seconds: float
    megabytes: float


def stack_cost(cell: Cell, count: int, gpu: bool) -> Cost:
    """The cost of `count` cells like this one, trained together on one CPU core or one GPU."""
    rows, inputs = cell.variant.dataset.shape or cell.variant.dataset.settings.rough_shape()
    rows = cell.variant.recipe.n_samples or rows
    settings, costs = cell.method.settings, [Cost(0, count * 8e-6 * 6 * rows * inputs)]
    if cell.method.model not in MODELS:
        slow, large = (_trees(rows, n) for n in _AS_TREES.get(cell.method.model, _UNKNOWN))
        return Cost(slow.seconds, large.megabytes + costs[0].megabytes)
    if "hidden" in settings:
        costs.append(_networks(settings, rows, inputs, count, gpu))
    if "parts" in settings:
        known = min(rows, settings["gp_rows"])
        effort = _EFFORT[settings.get("effort", "normal")]
        gp, trees = _gp(known, min(known, 800), 300 * effort), _trees(min(rows, 5000), 400 * effort)
        costs += [Cost(count * part.seconds, part.megabytes) for part in (gp, trees)]
        if "embedded" in settings["parts"]:
            embedded = _EMBEDDED | {
                "epochs": effort * settings["epochs"],
                "max_steps": effort * 4000,
            }
            costs.append(
                _networks(embedded | {"folds": settings["folds"]}, rows, inputs, count, gpu)
            )
    elif "hyperparameter_rows" in settings:
        rows = min(rows, settings["max_rows"])
        costs.append(_gp(rows, min(rows, settings["hyperparameter_rows"]), settings["iterations"]))
    elif "hidden" not in settings:
        costs.append(_trees(rows, settings.get("trees", 1)))
    return Cost(*map(sum, zip(*costs, strict=True)))


def _networks(settings: Mapping[str, Any], rows: int, inputs: int, count: int, gpu: bool) -> Cost:
    widths = [inputs, *settings["hidden"], 64]
    weights = sum(a * b for a, b in pairwise(widths))
    batch = min(rows, settings["batch_size"] or rows)
    steps = min(settings["epochs"] * ceil(rows / batch), settings["max_steps"] or 1e12)
    kinds = 1 + ("mdn" in settings.get("parts", ()))
    members = count * settings.get("members", settings.get("folds", 1))
    if settings.get("noise_prior_rows") == "choose" and rows < _MOST_ROWS_WITH_TRIALS:
        members *= _WORK_WITH_TRIALS
    activations, flops = batch * sum(widths), 6 * weights * batch
    if gpu:
        work = flops / _GPU_FLOPS + 4 * _PASSES * (weights + activations) / _GPU_BYTES_PER_SECOND
        masks = _PER_MEMBER * len(widths) / 4 if "draws" in settings else 0
        step = _PER_LAYER * (len(widths) + 2) + members * (work + masks)
    else:
        step = members * (flops / _CPU_FLOPS + _PER_MEMBER)
    # A CPU holds the activations of a large network one member at a time.
    floats = 10 * (kinds * members * weights + activations)
    return Cost(kinds * steps * step, 4e-6 * floats)


def _gp(rows: int, sample: int, iterations: int) -> Cost:
    flops = rows**3 + iterations * sample**2 * (sample + 500)
    return Cost(2 * flops / _CPU_FLOPS, 8e-6 * (1.5 * rows**2 + 15 * sample**2))


def _trees(rows: int, trees: int) -> Cost:
    return Cost(2e-6 * trees * (rows + 500), 3e-4 * trees * rows)

"""A training job: fit the batch's cells that are not stored, one stack at a time."""

import gc
import json
import os
import platform
import time
import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from itertools import compress

import numpy as np

from aleator import __version__
from aleator.core.arrays import nest
from aleator.core.errors import DivergedError, InputError
from aleator.core.files import write_text
from aleator.data.table import RowSets
from aleator.fitting.model import FittedModel
from aleator.models.registry import MODELS, build
from aleator.saving.table import fit_arrays
from aleator.study.cluster.gpus import least_used_gpu
from aleator.study.cluster.slurm import seconds_left
from aleator.study.jobs.preparing import about_table, read_variants, why_unsplit
from aleator.study.jobs.receipts import write_receipt
from aleator.study.planning.batches import CellBatch
from aleator.study.planning.cells import Cell, Method
from aleator.study.planning.plan import STALE, Plan
from aleator.study.store.cells import Summary
from aleator.study.store.predictions import predict_sets
from aleator.study.store.tuning import fit_tuned

# A stack starts only with time for this many times what the last one suggests, and for ending.
_MARGIN, _SECONDS_TO_END = 1.5, 10


class _StaleError(InputError):
    """No cell of this job can be stored any more."""


def run_batch(plan: Plan, batch: CellBatch, attempt: int = 1) -> None:
    """Write the receipt if every cell ends up stored. A cell that crashes stops no other."""
    plan.pause_path(batch).unlink(missing_ok=True)
    with least_used_gpu(plan.config) if batch.takes_gpu else nullcontext():
        _run_batch(plan, batch, attempt)


def _run_batch(plan: Plan, batch: CellBatch, attempt: int) -> None:
    waiting = [cell for cell in batch.cells if not plan.store.has(_key(cell))]
    print(f"{batch}: {len(batch.cells) - len(waiting)} stored, {len(waiting)} to train", flush=True)
    print(f"threads: {os.environ.get('OMP_NUM_THREADS', 'all')}", flush=True)
    for cell in waiting:
        if plan.store.path(_key(cell)).exists():
            print(f"{plan.store.path(_key(cell))} is damaged, and is trained again", flush=True)
    if waiting and batch.takes_gpu:
        from aleator.training.devices import resolve_device  # torch is slow to import

        # Once for the job, so that a GPU that does not work is not blamed on each cell.
        print(f"device: {resolve_device(waiting[0].method.device)}", flush=True)
    failures: list[str] = []
    deadline, pace, progressed = time.monotonic() + seconds_left(), 0.0, False
    for stack in plan.sizing.stacks(waiting, attempt):
        started, estimate = time.monotonic(), plan.sizing.seconds(stack)
        if progressed and started + _MARGIN * pace * estimate + _SECONDS_TO_END > deadline:
            write_text(plan.pause_path(batch), "")
            raise InputError("This job stops before its time limit. Another takes up the rest.")
        failed = _run_guarded(plan, stack)
        failures += failed
        progressed |= len(failed) < len(stack)
        pace = (time.monotonic() - started) / estimate
    if failures:
        more = [f"and {len(failures) - 5} more"] if len(failures) > 5 else []
        head = f"{len(failures)} of {len(batch.cells)} cells failed. The next run tries them again."
        raise InputError("\n".join([head, *failures[:5], *more]))
    write_receipt(plan, batch)


def _key(cell: Cell) -> str:
    if cell.key is None:
        raise InputError(f"{cell.variant.dataset.path} has no identity. Delete it and run again.")
    return cell.key


def _run_guarded(plan: Plan, cells: Sequence[Cell]) -> list[str]:
    """Train a stack, and return a line for each cell that failed."""
    try:
        _run_stack(plan, cells)
    except _StaleError:
        raise
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else repr(error)
        trace = traceback.format_exc()
    else:
        return []
    # Outside the handler, whose traceback would keep a stack that ran out of memory alive.
    gc.collect()
    if len(cells) > 1:
        left = [cell for cell in cells if not plan.store.has(_key(cell))]
        return [line for cell in left for line in _run_guarded(plan, [cell])]
    key = _key(cells[0])
    plan.store.record_failure(key, f"{reason}\n{cells[0]}\n{trace}")
    return [f"{cells[0]}: {reason} ({plan.store.failure_path(key)})"]


def _run_stack(plan: Plan, cells: Sequence[Cell]) -> None:
    method, variants = cells[0].method, [cell.variant for cell in cells]
    settings = cells[0].model_settings
    where = method.device, plan.config.jobs.threads
    trials = [build(method.model, {**settings, **each}, *where) for each in method.trials]
    path = plan.variants_path(variants[0].dataset)
    rows = read_variants(variants, path)
    # The code was imported between the plan's reading of it and this one.
    if not _imported_as_planned(method):
        raise _StaleError(STALE)
    for cell in (cell for cell, sets in zip(cells, rows, strict=True) if not sets):
        reason = {"reason": np.array(why_unsplit(cell.variant, path))}
        plan.store.write(_key(cell), replace(_summary(cell), status="unsplit"), reason)
    cells, rows = list(compress(cells, rows)), list(filter(None, rows))
    if not cells:
        return
    started = time.perf_counter()
    seeds = [cell.variant.recipe.seed for cell in cells]
    fitted = fit_tuned(trials, rows, seeds, [cell.clipping for cell in cells])
    for _, each in fitted:
        each.get_ready()
    seconds = (time.perf_counter() - started) / len(cells)
    for cell, (trial, each), variant in zip(cells, fitted, rows, strict=True):
        summary = replace(
            _summary(cell),
            seconds=seconds,
            parameters=each.fit.parameters,
            device=each.model.device_name(),
            stack=len(cells),
            piles=_values_with_mass(each, variant),
        )
        arrays = {"curve": each.fit.curve}
        if method.choice.tune:
            arrays["tuned"] = np.array(json.dumps(method.trials[trial]))
        try:
            arrays |= predict_sets(each, variant, about_table(path).rows)
            if _is_explained(plan, cell):
                arrays |= nest("fit", fit_arrays(each))
        except DivergedError:
            summary = replace(summary, status="diverged")
        plan.store.write(_key(cell), summary, arrays)
    print(f"trained {len(cells)} in {seconds * len(cells):.1f} s: {cells[0]}", flush=True)


def _values_with_mass(fitted: FittedModel, variant: RowSets) -> list[float]:
    if not fitted.steps:
        return [float(pile) for pile in fitted.piles]
    values = np.unique(np.concatenate([variant[name].y for name in ("training", "untouched")]))
    return [float(value) for value in values[fitted.steps.nearest(values) == values]]


def _is_explained(plan: Plan, cell: Cell) -> bool:
    """Whether a report may ask what this fit learned, so that the cell keeps the fit itself."""
    is_compared = any(study.notebook == "compare" for study in plan.reported)
    return is_compared and cell.method.model in MODELS and cell.variant.recipe.seed == 0


def _summary(cell: Cell) -> Summary:
    """What is known of a cell without its fit."""
    return Summary(
        status="done",
        cell=str(cell),
        seconds=0.0,
        parameters=0,
        device="",
        versions=_versions(),
        ingredients=cell.ingredients(),
        axes=cell.axes(),
        settings=cell.settings(cell.variant.dataset.checksums or []),
        stack=1,
        piles=[],
    )


@cache
def _imported_as_planned(method: Method) -> bool:
    """Checked once: an edit after the import does not reach this process."""
    return method.current_code() == method.code


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "scikit-learn", "gpytorch")}
    return {"aleator": __version__, "python": platform.python_version()} | libraries

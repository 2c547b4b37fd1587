"""A training job: fit the batch's cells that are not stored, one stack at a time."""

import os
import platform
import time
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from itertools import groupby
from typing import Any

from aleator import __version__
from aleator.data.table import RowSets
from aleator.errors import DivergedError, InputError
from aleator.models.interface import Model
from aleator.models.registry import build
from aleator.study.batches import Batch, evenly, stack_of
from aleator.study.cells import Cell, method_code
from aleator.study.plan import STALE, Plan
from aleator.study.predictions import fit_variants, predict_sets
from aleator.study.preparing import read_variants
from aleator.study.receipts import write_receipt
from aleator.study.store import Summary


class _StaleError(InputError):
    """No cell of this job can be stored any more."""


def run_batch(plan: Plan, batch: Batch) -> None:
    """Write the receipt if every cell ends up stored. A cell that crashes stops no other."""
    waiting = [cell for cell in batch.cells if not plan.store.has(_key(cell))]
    print(f"{batch}: {len(batch.cells) - len(waiting)} stored, {len(waiting)} to train", flush=True)
    print(f"threads: {os.environ.get('OMP_NUM_THREADS', 'all')}", flush=True)
    for cell in waiting:
        if plan.store.path(_key(cell)).exists():
            print(f"{plan.store.path(_key(cell))} is damaged, and is trained again", flush=True)
    if waiting and batch.is_network:
        from aleator.training.devices import resolve_device  # torch is slow to import

        # Once for the job, so that a GPU that does not work is not blamed on each cell.
        print(f"device: {resolve_device(plan.config.device)}", flush=True)
    size = plan.config.jobs.stack_cells if batch.is_network else 1
    failures = [line for stack in _stacks(waiting, size) for line in _run_guarded(plan, stack)]
    if failures:
        more = [f"and {len(failures) - 5} more"] if len(failures) > 5 else []
        head = f"{len(failures)} of {len(batch.cells)} cells failed. The next run tries them again."
        raise InputError("\n".join([head, *failures[:5], *more]))
    write_receipt(plan, batch)


def _key(cell: Cell) -> str:
    if cell.key is None:
        raise InputError(f"{cell.variant.dataset.path} has no identity. Delete it and run again.")
    return cell.key


def _stacks(cells: Sequence[Cell], size: int) -> Iterator[Sequence[Cell]]:
    for _, alike in groupby(cells, stack_of):
        yield from evenly(list(alike), size)


def _run_guarded(plan: Plan, cells: Sequence[Cell]) -> list[str]:
    """Train a stack, and return a line for each cell that failed."""
    try:
        _run_stack(plan, cells)
    except _StaleError:
        raise
    except Exception as error:
        left = [cell for cell in cells if not plan.store.has(_key(cell))]
        if len(cells) > 1:
            return [line for cell in left for line in _run_guarded(plan, [cell])]
        reason = str(error) if isinstance(error, InputError) else repr(error)
        key = _key(cells[0])
        plan.store.record_failure(key, f"{reason}\n{cells[0]}\n{traceback.format_exc()}")
        return [f"{cells[0]}: {reason} ({plan.store.failure_path(key)})"]
    return []


def _run_stack(plan: Plan, cells: Sequence[Cell]) -> None:
    method, variants = cells[0].method, [cell.variant for cell in cells]
    model: Model[Any] = build(method.model, method.settings, plan.config.device)
    rows: list[RowSets] = read_variants(variants, plan.variants_path(variants[0].dataset))
    # The code was imported between the plan's reading of it and this one.
    if not _imported_as_planned(method.model, method.code):
        raise _StaleError(STALE)
    started = time.perf_counter()
    seeds = [variant.recipe.seed for variant in variants]
    fitted = fit_variants(model, rows, seeds, [cell.clipping for cell in cells])
    for each in fitted:
        each.get_ready()
    seconds = (time.perf_counter() - started) / len(cells)
    for cell, each, variant in zip(cells, fitted, rows, strict=True):
        about = (
            str(cell),
            seconds,
            each.fit.parameters,
            model.device_name(),
            _versions(),
            cell.ingredients(),
            cell.axes(),
            cell.settings(cell.variant.dataset.checksums or []),
        )
        arrays = {"curve": each.fit.curve}
        try:
            arrays |= predict_sets(each, variant)
            summary = Summary("done", *about)
        except DivergedError:
            summary = Summary("diverged", *about)
        plan.store.write(_key(cell), summary, arrays)
    print(f"trained {len(cells)} in {seconds * len(cells):.1f} s: {cells[0]}", flush=True)


@cache
def _imported_as_planned(model: str, code: str) -> bool:
    """Checked once: an edit after the import does not reach this process."""
    return method_code(model) == code


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "scikit-learn", "gpytorch")}
    return {"aleator": __version__, "python": platform.python_version()} | libraries

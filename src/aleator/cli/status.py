"""What `aleator status` prints."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from aleator.core.errors import InputError
from aleator.study.planning.plan import Plan
from aleator.study.planning.reuse import older_cells
from aleator.study.planning.status import CellState, cell_states, cluster_jobs, unfinished_logs
from aleator.study.store.cells import Status

_KINDS: tuple[Status, ...] = ("done", "diverged", "failed", "missing")
_MAX_LISTED = 20


def print_json(plan: Plan) -> None:
    jobs = cluster_jobs(plan)
    whole = {"studies": _counts(plan, cell_states(plan)), "older_cells": len(plan.older)}
    print(json.dumps(whole | _hours(jobs) | {"jobs": jobs}))


def print_status(plan: Plan) -> None:
    states = cell_states(plan)
    width = max(len(name) for name in ["study", *plan.studies])
    print(f"{'study':{width}}", *(f"{kind:>9}" for kind in _KINDS))
    for name, counts in _counts(plan, states).items():
        print(f"{name:{width}}", *(f"{count:9}" for count in counts.values()))
    for name in sorted(plan.skipped):
        print(f"Not run, as it needs the network: {name}")
    unsplit = (state.cell for state in states.values() if state.status == "unsplit")
    for name, split in sorted(
        {(c.variant.dataset.name, c.variant.recipe.split) for c in unsplit}, key=str
    ):
        print(f"Left out, as it cannot be split by {split}: {name}")
    for line in plan.licence_notes():
        print(line)
    if plan.older:
        print(f"From older code, as reuse_older_cells is set: {len(plan.older):,} cells")

    failed = [state for state in states.values() if state.status == "failed"]
    if failed:
        print("\nFailed:")
    for state in failed:
        print(f"  {state.cell}: {state.message}\n    log: {state.log}")

    waiting = [state for state in states.values() if state.reason]
    print(f"\nThe next run would train {len(waiting):,} cells{':' if waiting else '.'}")
    reasons = Counter((state.cell.method.model, state.reason) for state in waiting)
    for (model, reason), count in sorted(reasons.items()):
        print(f"  {count:6} {model}: {reason}")
    if reusable := older_cells((state.cell for state in waiting), plan.store):
        print(
            f"\nOlder code stored {len(reusable):,} of them, with the same settings and data. "
            "To keep those results, add --config reuse_older_cells=true."
        )
    _print_requests(plan)
    if logs := unfinished_logs(plan):
        print("\nJobs that are running, or that ended early:")
        print(*(f"  {log}" for log in logs[:_MAX_LISTED]), sep="\n")


def _print_requests(plan: Plan) -> None:
    jobs = cluster_jobs(plan)
    if not jobs:
        return
    hours = _hours(jobs)
    print(
        f"\nOn a cluster it would submit {len(jobs):,} jobs, "
        f"{sum(job['gpu'] for job in jobs):,} of them with a GPU.\n"
        f"  They ask for {hours['gpu_hours']:,.1f} GPU hours and {hours['cpu_hours']:,.1f} CPU "
        "hours: at least twice their estimate."
    )
    for word, name, unit in (("longest", "minutes", "minutes"), ("largest", "megabytes", "MB")):
        job = max(jobs, key=lambda each: each[name])
        print(f"  The {word}: {job[name]:,} {unit}, to {job['rule']} {job['about']}")
    try:
        plan.sizing.refuse_too_long(plan.batches.values())
    except InputError as error:
        print(f"\nA cluster run would not start. {error}")


def _counts(plan: Plan, states: Mapping[str, CellState]) -> dict[str, dict[str, int]]:
    counts = {
        s.name: Counter(states[c.address].status for c in plan.cells[s.name]) for s in plan.scored
    }
    return {name: {kind: each[kind] for kind in _KINDS} for name, each in counts.items()}


def _hours(jobs: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """CPU hours are those of the jobs without a GPU."""
    return {
        "gpu_hours": sum(job["minutes"] for job in jobs if job["gpu"]) / 60,
        "cpu_hours": sum(job["minutes"] * job["cpus"] for job in jobs if not job["gpu"]) / 60,
    }

"""Where each planned cell stands, and why the next run would train it."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from aleator.core.errors import InputError
from aleator.study.planning.cells import Cell
from aleator.study.planning.plan import Plan
from aleator.study.planning.resources import FIXED
from aleator.study.store.cells import Status, Summary


class CellState(NamedTuple):
    """A cell's status, and the `reason` why the next run would train it, if it would."""

    cell: Cell
    status: Status
    reason: str = ""
    message: str = ""
    log: Path | None = None


def cell_states(plan: Plan) -> dict[str, CellState]:
    """Every planned cell's state, by address."""
    stored = {path.stem: plan.store.summary(path.stem) for path in plan.store.files()}
    by_description = defaultdict(list)
    for summary in filter(None, stored.values()):
        by_description[summary.cell].append(summary)

    def state(cell: Cell) -> CellState:
        if cell.key is None:
            return CellState(cell, "missing", "its data has not been downloaded yet")
        if summary := stored.get(cell.key):
            return CellState(cell, summary.status)
        if cell.key in stored:
            return CellState(cell, "missing", f"{plan.store.path(cell.key)} is damaged")
        if message := plan.store.failure(cell.key):
            log = plan.store.failure_path(cell.key)
            return CellState(cell, "failed", "it failed last time", message, log)
        return CellState(cell, "missing", _changes(cell, by_description[str(cell)]))

    return {cell.address: state(cell) for cell in plan.all_cells()}


def unfinished_logs(plan: Plan) -> list[Path]:
    """The logs of the last run's training jobs that began, and lack a cell of this plan."""
    try:
        last = Plan.last(plan.results) or plan
    except InputError:  # its config no longer holds
        last = plan
    waiting = {cell.address for b in plan.batches.values() for cell in plan.sizing.waiting(b)}
    batches = {last.batch_of[address].id for address in waiting & set(last.batch_of)}
    logs = (plan.results / "logs/train" / f"{batch}.log" for batch in sorted(batches))
    return [log for log in logs if log.exists()]


def cluster_jobs(plan: Plan) -> list[dict[str, Any]]:
    """What the next run would submit, each with its first request."""
    batches = [batch for batch in plan.batches.values() if plan.sizing.waiting(batch)]
    jobs = [
        {"rule": "train", "about": str(batch), "cpus": plan.config.jobs.threads}
        | plan.sizing.request(batch)._asdict()
        for batch in batches
    ]
    others = [
        (piece.part.rule, dataset.name)
        for dataset in plan.datasets.values()
        for piece in dataset.pieces
        if not (dataset.path.exists() or piece.path.exists())
    ]
    for study in plan.scored:
        files = {"estimate_noise": plan.noise_path(study), "score": plan.scores_path(study)}
        others += [(rule, study.name) for rule, path in files.items() if not path.exists()]
    for rule, about in others:
        minutes = min(FIXED[rule].minutes, plan.config.cluster.max_minutes)
        request = FIXED[rule]._replace(minutes=minutes)
        jobs.append({"rule": rule, "about": about, "cpus": 1} | request._asdict())
    return jobs


def _changes(cell: Cell, earlier: list[Summary]) -> str:
    """What tells the cell from the stored one of the same name that is most like it."""
    now = cell.ingredients()
    differences = [
        [name for name in now if old.ingredients.get(name) != now[name]] for old in earlier
    ]
    if not differences:
        return "it has not been trained yet"
    fewest = min(differences, key=len)
    return f"its {' and '.join(fewest)} changed"

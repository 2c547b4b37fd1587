"""Where each planned cell stands, and why the next run would train it."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from aleator.study.cells import Cell
from aleator.study.plan import Plan
from aleator.study.store import Status, Summary


class CellState(NamedTuple):
    """`reason` is empty for a cell that the next run leaves alone."""

    cell: Cell
    status: Status
    reason: str = ""
    message: str = ""
    log: Path | None = None


def cell_states(plan: Plan) -> dict[str, CellState]:
    """By the cell's address."""
    stored = {path.stem: plan.store.summary(path.stem) for path in plan.store.files()}
    namesakes = defaultdict(list)
    for summary in filter(None, stored.values()):
        namesakes[summary.cell].append(summary)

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
        log = plan.results / "logs/train" / f"{plan.batch_of[cell.address].id}.log"
        reason = _changes(cell, namesakes[str(cell)])
        return CellState(cell, "missing", reason, log=log if log.exists() else None)

    return {cell.address: state(cell) for cell in plan.all_cells()}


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

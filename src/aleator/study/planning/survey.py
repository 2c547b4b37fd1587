"""What the store held when a run was planned. Its jobs plan again from this, and not the store."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

from pydantic import Field

from aleator.core.schema import Record
from aleator.study.config.schema import Config
from aleator.study.planning.batches import on_gpu, stack_of
from aleator.study.planning.cells import Cell
from aleator.study.planning.costs import stack_cost
from aleator.study.planning.keys import digest
from aleator.study.planning.reuse import older_cells
from aleator.study.store.cells import Store, Summary


class Survey(Record):
    """The state of the store when a run was planned. Cells are named by their addresses.

    Attributes
    ----------
    stored
        The cells that are stored under their current keys.
    older
        The key of the cell of older code that stands for each reused one.
    pace
        By `kind_of`: how many times their estimate stored cells took, on the same kind of device.
    """

    stored: frozenset[str] = frozenset()
    older: dict[str, str] = Field(default_factory=dict)
    pace: dict[str, float] = Field(default_factory=dict)


def kind_of(cell: Cell) -> str:
    return digest(stack_of(cell))


def take_survey(cells: Sequence[Cell], store: Store, config: Config) -> Survey:
    if not store.folder.exists():
        return Survey()
    stored = {cell.address for cell in cells if cell.key and store.has(cell.key)}
    older = older_cells(cells, store) if config.reuse_older_cells else {}
    waiting = {stack_of(c) for c in cells if c.address not in stored and c.address not in older}
    timed = [cell for cell in cells if stack_of(cell) in waiting]
    pace = _pace(timed, store, config) if timed else {}
    return Survey(stored=frozenset(stored), older=older, pace=pace)


def _pace(cells: Iterable[Cell], store: Store, config: Config) -> dict[str, float]:
    """From cells with the same settings and rows, whatever their seed and the code of their day."""
    same_settings: dict[tuple[str, str], list[Summary]] = defaultdict(list)
    for summary in filter(None, (store.summary(path.stem) for path in store.files())):
        same_settings[summary.ingredients["settings"], _without_seed(summary.cell)].append(summary)
    ratios = defaultdict(list)
    for cell in cells:
        gpu = on_gpu(cell, config)
        settings = cell.ingredients()["settings"]
        for summary in same_settings.pop((settings, _without_seed(str(cell))), ()):
            if summary.status == "done" and (summary.device != "cpu") == gpu:
                estimate = stack_cost(cell, summary.stack, gpu).seconds * len(cell.method.trials)
                ratios[kind_of(cell)].append(summary.seconds * summary.stack / estimate)
    return {kind: median(values) for kind, values in ratios.items()}


def _without_seed(description: str) -> str:
    return description.rpartition(", seed ")[0]

"""Grouping cells into jobs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path

from aleator.models.registry import entry
from aleator.study.config.schema import Config, Jobs
from aleator.study.planning.cells import Cell
from aleator.study.planning.keys import digest


@dataclass(frozen=True)
class CellBatch:
    """The cells of one training job."""

    cells: Sequence[Cell]

    @cached_property
    def id(self) -> str:
        return digest([cell.address for cell in self.cells])

    @property
    def is_network(self) -> bool:
        return entry(self.cells[0].method.model).is_network

    @property
    def takes_gpu(self) -> bool:
        return self.cells[0].method.takes_gpu

    @property
    def weights(self) -> list[Path]:
        """The downloads that its pretrained models start from."""
        file = self.cells[0].method.weights
        return [file.path] if file and file.source else []

    def __str__(self) -> str:
        models = sorted({cell.method.model for cell in self.cells})
        datasets = sorted({cell.variant.dataset.name for cell in self.cells})
        more = f" and {len(datasets) - 4} more" if len(datasets) > 4 else ""
        return f"{', '.join(models)} on {', '.join(datasets[:4])}{more} ({len(self.cells)} cells)"


def stack_of(cell: Cell) -> tuple[str, str, int, int]:
    """Cells that agree on this have the same method and shape, and can train together."""
    recipe = cell.variant.recipe
    return cell.method.id, cell.variant.dataset.address, len(recipe.omitted), recipe.n_samples or 0


def on_gpu(cell: Cell, config: Config) -> bool:
    return config.gpus and cell.method.takes_gpu


def evenly(cells: Sequence[Cell], most: int) -> list[Sequence[Cell]]:
    """Consecutive parts of nearly equal length, none longer than `most`."""
    size = ceil(len(cells) / ceil(len(cells) / most))
    return [cells[start : start + size] for start in range(0, len(cells), size)]


def _order(cell: Cell) -> tuple[object, ...]:
    return stack_of(cell), cell.variant.recipe.seed, cell.address, cell.method.label


def make_batches(cells: Iterable[Cell], jobs: Jobs) -> list[CellBatch]:
    """Each distinct cell in one batch, whatever the order of the config."""
    groups: dict[tuple[object, ...], list[Cell]] = {}
    previous = None
    for cell in sorted(cells, key=_order):
        if cell.address == previous:
            continue
        previous = cell.address
        axes, dataset = cell.axes(), cell.variant.dataset
        group = (
            entry(cell.method.model).is_network,
            cell.method.takes_gpu and cell.method.device,
            cell.method.choice.minutes,
            cell.method.choice.megabytes,
            # A failed download must not hold back the cells of other data sets.
            dataset.address if dataset.needs_network else None,
            cell.method.weights and cell.method.weights.path,
            *(axes[axis] for axis in jobs.group_by),
        )
        groups.setdefault(group, []).append(cell)
    return [CellBatch(part) for group in groups.values() for part in evenly(group, jobs.max_cells)]

"""What jobs ask a cluster for, and cutting batches until they fit its time limit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from typing import NamedTuple

from aleator.core.errors import InputError
from aleator.study.config.schema import Config
from aleator.study.planning.batches import CellBatch, evenly, on_gpu, stack_of
from aleator.study.planning.cells import Cell
from aleator.study.planning.costs import stack_cost
from aleator.study.planning.survey import Survey, kind_of

# A CUDA build of torch maps several GB of libraries before it holds any data.
_BASE_MB, _GPU_BASE_MB = 2000, 8000
# A job asks for this many times its estimate, and for some minutes to start in.
_MARGIN, _START_MINUTES = 2, 10
_MAX_LISTED = 5


class Request(NamedTuple):
    """What one job asks the cluster for."""

    minutes: int
    megabytes: int
    gpu: bool = False


# The requests of the other rules whose jobs go to the cluster.
FIXED = {
    "regrid": Request(20, 2000),
    "generate": Request(30, 2000),
    "estimate_noise": Request(60, 2000),
    "score": Request(60, 2000),
    "search_architecture": Request(240, _GPU_BASE_MB, gpu=True),
}


@dataclass(frozen=True)
class Sizing:
    """The time and memory that untrained cells need, and their division into stacks and jobs."""

    config: Config
    survey: Survey

    def seconds(self, stack: Sequence[Cell]) -> float:
        cost = stack_cost(stack[0], len(stack), on_gpu(stack[0], self.config))
        return (
            len(stack[0].method.trials)
            * cost.seconds
            * self.survey.pace.get(kind_of(stack[0]), 1.0)
        )

    def stacks(self, cells: Sequence[Cell], attempt: int = 1) -> Iterator[Sequence[Cell]]:
        """Stacks that fit the time limit, unless of one cell. A retry takes smaller ones."""
        most = self.config.jobs.stack_cells if cells and CellBatch(cells).is_network else 1
        for _, group in groupby(cells, stack_of):
            alike, size = list(group), ceil(most / 4 ** (attempt - 1))
            while size > 1 and not self._fits(self.seconds(alike[:size])):
                size -= 1
            yield from evenly(alike, size)

    def request(self, batch: CellBatch) -> Request:
        """It exceeds `cluster.max_minutes` only for a single cell that cannot fit."""
        stacks, gpu = list(self.stacks(self.waiting(batch))), self.config.gpus and batch.takes_gpu
        peak = max((stack_cost(s[0], len(s), gpu).megabytes for s in stacks), default=0)
        megabytes = ceil(peak + (_GPU_BASE_MB if gpu else _BASE_MB))
        minutes, asked = self._minutes(sum(map(self.seconds, stacks))), batch.cells[0].method.choice
        return Request(asked.minutes or minutes, asked.megabytes or megabytes, gpu)

    def cut(self, batch: CellBatch) -> list[CellBatch]:
        """The batch if it fits, and otherwise its waiting cells in several that do."""
        if batch.cells[0].method.choice.minutes:
            return [batch]
        parts: list[list[Cell]] = []
        total = 0.0
        for stack in self.stacks(self.waiting(batch)):
            total += self.seconds(stack)
            if not parts or not self._fits(total):
                parts.append([])
                total = self.seconds(stack)
            parts[-1] += stack
        if len(parts) < 2:
            return [batch]
        # A part's own stacks may be shared out differently.
        return [piece for part in parts for piece in self.cut(CellBatch(part))]

    def waiting(self, batch: CellBatch) -> list[Cell]:
        return [cell for cell in batch.cells if cell.address not in self.survey.stored]

    def refuse_too_long(self, batches: Iterable[CellBatch]) -> None:
        limit = self.config.cluster.max_minutes
        minutes = ((self.request(batch).minutes, batch) for batch in batches)
        long = sorted(((m, str(self.waiting(b)[0])) for m, b in minutes if m > limit), reverse=True)
        if long:
            lines = [f"  {cell}: {needed:,} minutes" for needed, cell in long[:_MAX_LISTED]]
            raise InputError(
                f"Cells that are estimated to need more than cluster.max_minutes ({limit:,}) on "
                f"their own: {len(long):,}. The longest:\n" + "\n".join(lines) + "\n"
                "Raise the limit, or give them fewer epochs or rows."
            )

    def _minutes(self, seconds: float) -> int:
        start = min(_START_MINUTES, self.config.cluster.max_minutes / 3)
        return ceil(start + _MARGIN * seconds / 60)

    def _fits(self, seconds: float) -> bool:
        return self._minutes(seconds) <= self.config.cluster.max_minutes

"""The training loop: a decaying rate, and fixed epochs or early stopping for each member."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil, cos, inf, isfinite, pi
from typing import TypeVar

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.training.backend import torch
from aleator.training.batches import Member
from aleator.training.devices import tuned_for
from aleator.training.stack import Adam, Loss, Stack

# Losses are read back from the device about this often, in steps.
_STEPS_PER_CHECK = 5
_WARM_UP_STEPS = 20
# Floats of activations and parameters in one stack. Beyond its cache a CPU gains nothing.
_CAPACITY = {"cpu": 2**21, "cuda": 2**28}


T = TypeVar("T")


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train. `patience` is in epochs; None means no early stopping."""

    epochs: int
    learning_rate: float
    batch_size: int | None = None
    max_steps: int | None = None
    patience: int | None = None


@dataclass(frozen=True)
class Trained:
    """A trained member. `curve` has (epoch, training loss, validation loss) for each check.

    `arrays` is None for a member that diverged before it had a state worth keeping.
    """

    arrays: Arrays | None
    curve: Array


def train(
    members: Sequence[Member],
    loss: Loss,
    validation_loss: Loss,
    schedule: Schedule,
    device: torch.device,
) -> list[Trained]:
    """Train each member as if it were alone, in as few stacks as fit the device."""

    def work(some: Sequence[Member]) -> list[Trained]:
        return _Run(some, loss, validation_loss, schedule, device).finish()

    return in_stacks(work, members, schedule.batch_size, device)


def in_stacks(
    work: Callable[[Sequence[Member]], list[T]],
    members: Sequence[Member],
    batch_size: int | None,
    device: torch.device,
) -> list[T]:
    """Each member's result. A stack that does not fit the device is halved until it does."""
    results: dict[int, T] = {}
    waiting = list(stacks(members, batch_size, device))
    while waiting:
        indexes = waiting.pop()
        try:
            results.update(zip(indexes, work([members[i] for i in indexes]), strict=True))
        except torch.OutOfMemoryError:
            if len(indexes) == 1:
                raise
            waiting += [indexes[::2], indexes[1::2]]
    return [results[i] for i in range(len(members))]


def stacks(
    members: Sequence[Member], batch_size: int | None, device: torch.device
) -> Iterator[list[int]]:
    """Indexes of members that have the same shapes and steps, and fit the device together."""
    alike: dict[tuple[int, int], list[int]] = {}
    for index, member in enumerate(members):
        shape = member.training.x.shape[1], member.steps_per_epoch(batch_size)
        alike.setdefault(shape, []).append(index)
    for (_, steps), indexes in alike.items():
        floats = step_floats([members[i] for i in indexes], steps)
        count = min(len(indexes), ceil(floats / _CAPACITY[device.type]))
        yield from (indexes[first::count] for first in range(count))


def step_floats(members: Sequence[Member], steps_per_epoch: int) -> float:
    """About how many activations and parameters one step of this stack holds."""
    rows = max(len(member.training) for member in members) / steps_per_epoch
    start = members[0].start
    units = sum(array.size for name, array in start.items() if name.endswith(".bias"))
    return len(members) * (rows * units + sum(array.size for array in start.values()))


@dataclass
class _Progress:
    """A member's best state so far, and its learning curve."""

    values: Array | None = None
    best_loss: float = inf
    best_epoch: int = 0
    curve: list[tuple[int, float, float]] = field(default_factory=list)


class _Run:
    """One stack, from its start until every member has finished, stopped or diverged."""

    def __init__(
        self,
        members: Sequence[Member],
        loss: Loss,
        validation_loss: Loss,
        schedule: Schedule,
        device: torch.device,
    ) -> None:
        self.loss, self.validation_loss, self.schedule = loss, validation_loss, schedule
        self.stack = Stack(members, device)
        self.optimiser = Adam(self.stack.values)
        self.steps = members[0].steps_per_epoch(schedule.batch_size)
        self.floats = step_floats(members, self.steps)
        self.epochs = schedule.epochs
        if schedule.max_steps:
            self.epochs = min(self.epochs, ceil(schedule.max_steps / self.steps))
        self.progress = [_Progress() for _ in members]
        self.active = list(self.progress)

    def finish(self) -> list[Trained]:
        interval = ceil(_STEPS_PER_CHECK / self.steps)
        with tuned_for(self.floats):
            for epoch in range(1, self.epochs + 1):
                losses = self._epoch(epoch)
                if epoch % interval == 0 or epoch == self.epochs:
                    self._check(epoch, losses.tolist())
                if not self.active:
                    break
        return [
            Trained(None if p.values is None else self.stack.unflatten(p.values), np.array(p.curve))
            for p in self.progress
        ]

    def _epoch(self, epoch: int) -> torch.Tensor:
        losses = []
        for step, batch in enumerate(self.stack.feed.epoch(self.steps), (epoch - 1) * self.steps):
            decay = 0.5 * (1 + cos(pi * step / (self.epochs * self.steps)))
            rate = self.schedule.learning_rate * decay * min(1, (step + 1) / _WARM_UP_STEPS)
            loss, gradient = self.stack.gradient(self.loss, batch)
            self.optimiser.step(self.stack.values, gradient, rate)
            losses.append(loss)
        return torch.stack(losses).mean(dim=0)

    def _check(self, epoch: int, losses: list[float]) -> None:
        patience = self.schedule.patience
        held_out = [float("nan")] * len(losses)
        if patience is not None:
            with torch.no_grad():
                batch = self.stack.feed.validation
                held_out = self.validation_loss(self.stack.parameters, batch).tolist()
        last = patience is None and epoch == self.epochs
        improved = [
            position
            for position, progress in enumerate(self.active)
            if isfinite(losses[position]) and (last or held_out[position] < progress.best_loss)
        ]
        states = self.stack.values[improved].cpu().numpy() if improved else ()
        for position, values in zip(improved, states, strict=True):
            if np.isfinite(values).all():
                progress = self.active[position]
                progress.values = values.copy()
                progress.best_loss, progress.best_epoch = held_out[position], epoch
        staying = []
        for position, progress in enumerate(self.active):
            progress.curve.append((epoch, losses[position], held_out[position]))
            if not isfinite(losses[position]):
                continue
            if patience is None or epoch - progress.best_epoch < patience:
                staying.append(position)
        if staying and len(staying) < len(self.active):
            self.stack.keep(staying)
            self.optimiser.keep(staying)
        self.active = [self.active[position] for position in staying]

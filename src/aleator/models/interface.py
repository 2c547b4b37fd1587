"""What a method must do to be a model: fit a list of tasks, and predict from plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from aleator.arrays import Array, Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.folds import hold_out
from aleator.seeds import stream

S = TypeVar("S")
Predictor = Callable[[Array], Predictive]


@dataclass(frozen=True)
class Task:
    """One training set, standardised. The validation arrays have no rows if none were set aside.

    `target_scale` converts settings that are given in the target's units. Training rows with
    the same value in `groups` must be held out together.
    """

    x: Array
    y: Array
    x_validation: Array
    y_validation: Array
    seed: int
    target_scale: float = 1.0
    groups: Array | None = None

    def with_validation(self, fraction: float) -> "Task":
        """This task if it has validation rows, or one that takes them from its training rows."""
        if len(self.y_validation) or len(self.y) < 2:
            return self
        rows = hold_out(len(self.y), fraction, stream(self.seed, "validation"), self.groups)
        return self.split(*rows, self.seed)

    def split(self, training: Array, validation: Array, seed: int) -> "Task":
        rows = self.x[training], self.y[training], self.x[validation], self.y[validation]
        groups = None if self.groups is None else self.groups[training]
        return Task(*rows, seed, self.target_scale, groups)


@dataclass(frozen=True)
class Fit:
    """A fitted state, or None if training diverged.

    `curve` has a row of (epoch, training loss, validation loss) for models that iterate.
    """

    state: Arrays | None
    parameters: int = 0
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))


class Model(ABC, Generic[S]):
    """A method with its settings. It holds no fitted state."""

    def __init__(self, settings: S, device: str = "cpu") -> None:
        self.settings = settings
        self.device = device

    @abstractmethod
    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        """One fit for each task, none of which depends on the other tasks."""

    @abstractmethod
    def predictor(self, state: Arrays) -> Predictor:
        """The function from standardised inputs to the distribution of the standardised target."""

    def explain(self, state: Arrays) -> str:
        """What the fit chose, for a model that makes choices."""
        return ""

    def device_name(self) -> str:
        return "cpu"


class SequentialModel(Model[S]):
    """A model that gains nothing from fitting tasks together."""

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        return [self.fit_one(task) for task in tasks]

    @abstractmethod
    def fit_one(self, task: Task) -> Fit: ...

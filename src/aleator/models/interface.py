"""What a method must do to be a model: fit a list of tasks, and predict from plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive
from aleator.models.folds import HeldOut, hold_out
from aleator.models.settings import Settings

S = TypeVar("S")
Predictor = Callable[[Array], Predictive]


@dataclass(frozen=True)
class Task:
    """One training set, standardised: what a model is given to fit.

    Attributes
    ----------
    training, validation
        The rows. `validation` is None unless some were set aside for it.
    seed
        From which all of the fit's randomness must derive.
    target_scale
        Converts settings that are given in the target's units.
    """

    training: Observations
    validation: Observations | None = None
    seed: int = 0
    target_scale: float = 1.0

    @property
    def x(self) -> Array:
        """The training inputs, shape (rows, inputs)."""
        return self.training.x

    @property
    def y(self) -> Array:
        """The training targets, shape (rows,)."""
        return self.training.y

    @property
    def held(self) -> Observations:
        """The validation rows, which may be none."""
        return self.validation or self.training[:0]

    def with_validation(self, fraction: float) -> "Task":
        """This task if it has validation rows, or one that takes them from its training rows."""
        if self.validation or len(self.training) < 2:
            return self
        return self.split(
            *hold_out(self.training, fraction, stream(self.seed, "validation")), self.seed
        )

    def split(self, training: Array, validation: Array, seed: int) -> "Task":
        rows = self.training
        return replace(self, training=rows[training], validation=rows[validation], seed=seed)

    def changed(self, x: Array | None = None, y: Array | None = None, scale: float = 1.0) -> "Task":
        """The training rows with other inputs, or with targets in units `scale` times as large."""
        rows = replace(self.training, x=self.x if x is None else x, y=self.y if y is None else y)
        return Task(rows, None, self.seed, self.target_scale * scale)


@dataclass(frozen=True)
class Fit:
    """What a model learned from one task.

    Attributes
    ----------
    state
        Plain arrays by name, or None if training diverged.
    parameters
        How many there are, for the report.
    curve
        A row of (epoch, training loss, validation loss) for each step of a model that iterates.
    held_out
        From a model with folds of its own: its predictions for the task's recorded rows, in their
        order. A row that it skips must be one that it never trained on.
    """

    state: Arrays | None
    parameters: int = 0
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))
    held_out: HeldOut[Predictive] | None = None


class Model(ABC, Generic[S]):
    """A method with its settings. It holds no fitted state.

    `takes` names the optional fields of `Observations` that it heeds; rows with any other are
    refused. A built-in model gets it from the table of names. `target` has the settings of the
    target's link and bounds, which are applied around the model. `threads` is how many cores it may
    use for work of its own that runs side by side.
    """

    takes: Collection[str] = ()
    target: Settings = Settings()
    threads = 1

    def __init__(self, settings: S, device: str = "cpu") -> None:
        self.settings = settings
        self.device = device

    def __str__(self) -> str:
        return type(self).__name__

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
    """A model that fits one task at a time. Yours gives `fit_one` and `predictor`.

    `self.settings` is the dictionary of its settings in the study.
    """

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        return [self.fit_one(task) for task in tasks]

    @abstractmethod
    def fit_one(self, task: Task) -> Fit:
        """Learn from `task.x` and `task.y`."""

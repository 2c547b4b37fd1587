"""What a method must do to be a model: fit a list of tasks, and predict from plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive
from aleator.models.folds import hold_out
from aleator.models.settings import Settings

S = TypeVar("S")
Predictor = Callable[[Array], Predictive]

_NO_ROWS = Observations(np.empty((0, 0)), np.empty(0))


@dataclass(frozen=True, init=False)
class Task:
    """One training set, standardised. `validation` has no rows if none were set aside.

    `target_scale` converts settings that are given in the target's units. A task is made from two
    `Observations` or from their arrays, which are its attributes too.
    """

    training: Observations
    validation: Observations
    seed: int
    target_scale: float

    def __init__(
        self,
        x: Array | None = None,
        y: Array | None = None,
        x_validation: Array | None = None,
        y_validation: Array | None = None,
        seed: int = 0,
        target_scale: float = 1.0,
        groups: Array | None = None,
        *,
        training: Observations = _NO_ROWS,
        validation: Observations | None = None,
    ) -> None:
        training = _with(training, x=x, y=y, groups=groups)
        validation = training[:0] if validation is None else validation
        vars(self).update(
            training=training,
            validation=_with(validation, x=x_validation, y=y_validation),
            seed=seed,
            target_scale=target_scale,
        )

    @property
    def x(self) -> Array:
        return self.training.x

    @property
    def y(self) -> Array:
        return self.training.y

    @property
    def groups(self) -> Array | None:
        return self.training.groups

    @property
    def x_validation(self) -> Array:
        return self.validation.x

    @property
    def y_validation(self) -> Array:
        return self.validation.y

    def with_validation(self, fraction: float) -> "Task":
        """This task if it has validation rows, or one that takes them from its training rows."""
        if len(self.validation) or len(self.training) < 2:
            return self
        rows = hold_out(len(self.y), fraction, stream(self.seed, "validation"), self.groups)
        return self.split(*rows, self.seed)

    def split(self, training: Array, validation: Array, seed: int) -> "Task":
        rows = self.training
        return replace(self, training=rows[training], validation=rows[validation], seed=seed)

    def changed(self, x: Array | None = None, y: Array | None = None, scale: float = 1.0) -> "Task":
        """The training rows with other inputs, or with targets in units `scale` times as large."""
        rows = _with(self.training, x=x, y=y)
        return Task(training=rows, seed=self.seed, target_scale=self.target_scale * scale)


def _with(rows: Observations, **arrays: Array | None) -> Observations:
    given: dict[str, Any] = {name: array for name, array in arrays.items() if array is not None}
    return replace(rows, **given)


@dataclass(frozen=True)
class Fit:
    """A fitted state, or None if training diverged.

    `curve` has a row of (epoch, training loss, validation loss) for models that iterate. A model
    that cross-fits gives `held_out`: positions among the task's rows, and what it predicted for
    them without having trained on them. A row that it skips must be one that it never trained on.
    """

    state: Arrays | None
    parameters: int = 0
    curve: Array = field(default_factory=lambda: np.empty((0, 3)))
    held_out: tuple[Array, Predictive] | None = None


class Model(ABC, Generic[S]):
    """A method with its settings. It holds no fitted state.

    `takes` names the optional fields of `Observations` that it heeds; rows with any other are
    refused. A built-in model gets it from the table of names. `target` has the settings of the
    target's link and bounds, which are applied around the model.
    """

    takes: Collection[str] = ()
    target: Settings = Settings()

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
    """A model that gains nothing from fitting tasks together."""

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        return [self.fit_one(task) for task in tasks]

    @abstractmethod
    def fit_one(self, task: Task) -> Fit: ...

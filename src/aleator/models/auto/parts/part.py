"""What a part of `auto` must say: when it applies, how it is cross-fitted and what it is called."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aleator.core.arrays import Arrays
from aleator.core.parallel import side_by_side
from aleator.models.folds import Fold, make_folds
from aleator.models.interface import Fit, Predictor, Task
from aleator.models.settings import AutoSettings


class Screened(NamedTuple):
    """A task without the `set_aside` wild rows, before and after warping its inputs."""

    plain: Task
    warped: Task
    set_aside: int


class Part(ABC):
    title: str
    takes_censored = False

    def __init__(self, settings: AutoSettings, device: str) -> None:
        self.settings = settings
        self.device = device

    def applies(self, rows: Screened) -> bool:
        return True

    def can_win(self, rows: Screened, scores: Mapping[str, float]) -> bool:
        """`scores` has the held-out CRPS of the parts that its line comes `after`."""
        return True

    def fit(self, tasks: Sequence[Screened]) -> list[Fit]:
        """For each task, a fit whose `held_out` has every row, from the task's `folds`."""
        return side_by_side(self.fit_one, tasks)

    def fit_one(self, rows: Screened) -> Fit:
        """For a part that gains nothing from fitting tasks together."""
        raise NotImplementedError

    def folds(self, task: Task) -> list[Fold]:
        return make_folds(task.training, task.seed, self.settings.folds)

    @abstractmethod
    def predictor(self, state: Arrays) -> Predictor: ...

    def is_warped(self, state: Arrays) -> bool:
        """Whether its predictor takes the warped inputs."""
        return True

"""A rival of `auto` with the help that `auto` gives its own parts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aleator.core.arrays import Arrays, flatten, unnest
from aleator.models.classical.extra_trees import ExtraTrees
from aleator.models.gp.gp_matern import GpMatern
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.networks.dvi import Dvi
from aleator.models.settings import (
    DviSettings,
    ExtraTreesSettings,
    GaussianProcessSettings,
    HelpedSettings,
)
from aleator.transforms.warping import Warp


class Helped(Model[HelpedSettings]):
    """Its inputs are warped, and no copy of a row vouches for another."""

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        warps = [Warp.learn(task.x) for task in tasks]
        warped = [t.changed(x=warp.apply(t.x)) for t, warp in zip(tasks, warps, strict=True)]
        fits = self._rival().fit([self._minding_copies(task) for task in warped])
        return [
            replace(fit, state=fit.state and flatten({"rival": fit.state, "warp": w}))
            for fit, w in zip(fits, warps, strict=True)
        ]

    def predictor(self, state: Arrays) -> Predictor:
        warp = Warp(**unnest("warp", state))
        predict = self._rival().predictor(unnest("rival", state))
        return lambda x: predict(warp.apply(x))

    def _rival(self) -> Model[Any]:
        if self.settings.rival == "gp_matern":
            return GpMatern(GaussianProcessSettings())
        if self.settings.rival == "extra_trees":
            return ExtraTrees(ExtraTreesSettings())
        return Dvi(DviSettings())

    def _minding_copies(self, task: Task) -> Task:
        """A GP sees each row once. The others keep copies on one side of any split."""
        distinct = task.training.distinct()
        if len(distinct) == len(task.y):
            return task
        if self.settings.rival == "gp_matern":
            return replace(task, training=task.training[distinct])
        groups = task.training.copies() if task.training.groups is None else task.training.groups
        return replace(task, training=replace(task.training, groups=groups))

"""Accelerated life regression as a part of `auto`, for tables with censored rows."""

from collections.abc import Sequence

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.interface import Fit, Predictor, Task
from aleator.models.networks.folded import CrossFit, folds_of, in_row_order
from aleator.transforms.life_regression import fit_life, life_predictor


class Life(Part):
    title = "accelerated life regressions"
    takes_censored = True

    def applies(self, rows: Screened) -> bool:
        return rows.plain.training.censored is not None

    def cross_fit(self, tasks: Sequence[Screened]) -> list[CrossFit]:
        return [self._cross_fit(rows.warped) for rows in tasks]

    def predictor(self, state: Arrays) -> Predictor:
        return life_predictor(state)

    def _cross_fit(self, task: Task) -> CrossFit:
        folds, rows = folds_of(task, self.settings.folds), task.training
        held = [
            life_predictor(fit_life(rows[np.setdiff1d(np.arange(len(rows)), fold)], task.seed))(
                rows.x[fold]
            )
            for fold in folds
        ]
        state = fit_life(rows, task.seed)
        return CrossFit(Fit(state, state["mean"].size), in_row_order(held, folds))

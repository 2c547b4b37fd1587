"""Accelerated life regression as a part of `auto`, for tables with censored rows."""

from aleator.core.arrays import Arrays
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.folds import cross_fit
from aleator.models.interface import Fit, Predictor
from aleator.transforms.life_regression import fit_life, life_predictor


class Life(Part):
    title = "accelerated life regressions"
    takes_censored = True

    def applies(self, rows: Screened) -> bool:
        return rows.plain.training.censored is not None

    def predictor(self, state: Arrays) -> Predictor:
        return life_predictor(state)

    def fit_one(self, rows: Screened) -> Fit:
        task = rows.warped
        held_out = cross_fit(
            self.folds(task),
            lambda fold: life_predictor(fit_life(fold.training, task.seed))(fold.held.x),
        )
        state = fit_life(task.training, task.seed)
        return Fit(state, state["mean"].size, held_out=held_out)

"""The Gaussian process at several scales as a part of `auto`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aleator.core.arrays import Arrays
from aleator.core.observations import Observations
from aleator.core.parallel import side_by_side
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.folds import Fold, HeldOut, cross_fit
from aleator.models.gp.multiscale import MultiscaleGp, known_rows, robust_weights
from aleator.models.interface import Fit, Predictor
from aleator.models.settings import MultiscaleGpSettings

# By effort: Adam's steps, the rows in each, and how many times `gp_rows` are conditioned on.
_BUDGET = {"quick": (35, 300, 0.6), "normal": (80, 650, 1.2), "best": (160, 900, 2.4)}
# With fewer rows for each input, the lengths have fitted the rows that a fold holds out.
_ROWS_PER_INPUT = 12
_MAX_LEARNED_FROM, _MOST_STEPS, _MAX_ROBUST_ROWS = 20_000, 1.5, 1200
# From a state and the rows to know, the state that predicts.
_Conditioning = Callable[[Arrays, Observations], Arrays]


class Multiscale(Part):
    title = "a Gaussian process at several scales"
    takes_censored = True

    def applies(self, rows: Screened) -> bool:
        return len(rows.plain.y) <= self.settings.gp_max_rows or len(set(self.settings.parts)) == 1

    def predictor(self, state: Arrays) -> Predictor:
        return self._gp().predictor(state)

    def _gp(self, count: int = 1, share: float = 1.0) -> MultiscaleGp:
        """For `count` rows and a `share` of the time. With few rows, that pays for more steps.

        A table of more rows than a step takes gets more steps too, and can support another kernel.
        """
        steps, rows, _ = _BUDGET[self.settings.effort]
        batch = round(share**0.25 * rows)
        more = min(share * (rows / min(count, batch)) ** 2, _MOST_STEPS * share**0.4)
        is_large = count > rows and share == 1 and self.settings.effort != "quick"
        more, kernels = (_MOST_STEPS, 4) if is_large else (more, 3)
        budget = {
            "iterations": round(more * steps),
            "hyperparameter_rows": batch,
            "kernels": kernels,
        }
        return MultiscaleGp(MultiscaleGpSettings(**budget, max_rows=_MAX_LEARNED_FROM))

    def fit_one(self, rows: Screened) -> Fit:
        task = rows.warped
        order = subsample(task.training.distinct(), _MAX_LEARNED_FROM, task.seed, "gp rows")
        known = order[: round(self.settings.gp_rows * _BUDGET[self.settings.effort][2])]

        fit = self._gp(len(order)).fit_one(replace(task, training=task.training[order]))
        learns_again = len(order) < _ROWS_PER_INPUT * task.x.shape[1]

        def of_fold(fold: Fold) -> Arrays:
            if not learns_again:
                return fit.state or {}
            rest = task.training[fold.without_held(known)]
            return self._gp(len(rest), 0.08).fit_one(replace(task, training=rest)).state or {}

        folds = self.folds(task)
        states = side_by_side(of_fold, folds)

        def held_out(condition: _Conditioning) -> HeldOut[Predictive]:
            def predict(fold: Fold) -> Predictive:
                state = condition(states[fold.number], task.training[fold.without_held(known)])
                return self.predictor(state)(fold.held.x)

            return cross_fit(folds, predict)

        ways = {_as_they_are: held_out(_as_they_are)}
        if task.training.censored is None and len(known) <= _MAX_ROBUST_ROWS:
            ways[_robustly] = held_out(_robustly)
        best = min(
            ways, key=lambda w: task.training.counts @ np.abs(task.y - ways[w].predicted.mean)
        )
        return replace(fit, state=best(fit.state or {}, task.training[known]), held_out=ways[best])


def _as_they_are(state: Arrays, rows: Observations) -> Arrays:
    return state | known_rows(rows)


def _robustly(state: Arrays, rows: Observations) -> Arrays:
    return state | known_rows(replace(rows, weights=robust_weights(state, rows)))

"""The Gaussian process at several scales as a part of `auto`."""

from dataclasses import replace

from aleator.core.arrays import Arrays
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.folds import Fold, cross_fit
from aleator.models.gp.multiscale import MultiscaleGp, known_rows
from aleator.models.interface import Fit, Predictor
from aleator.models.settings import MultiscaleGpSettings

# By effort: Adam's steps, the rows in each, and how many times `gp_rows` are conditioned on.
_BUDGET = {"quick": (35, 300, 0.6), "normal": (80, 650, 1.2), "best": (160, 900, 2.4)}
# With fewer rows for each input, the lengths have fitted the rows that a fold holds out.
_ROWS_PER_INPUT = 12
_MAX_LEARNED_FROM, _MOST_STEPS = 20_000, 1.5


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

        def predict(fold: Fold) -> Predictive:
            rest, state = task.training[fold.without_held(known)], fit.state
            if len(order) < _ROWS_PER_INPUT * task.x.shape[1]:
                state = self._gp(len(rest), 0.08).fit_one(replace(task, training=rest)).state
            return self.predictor((state or {}) | known_rows(rest))(fold.held.x)

        state = (fit.state or {}) | known_rows(task.training[known])
        return replace(fit, state=state, held_out=cross_fit(self.folds(task), predict))

"""A Matérn Gaussian process as a part of `auto`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from aleator.core.arrays import Arrays
from aleator.core.parallel import side_by_side
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.folds import Fold, cross_fit
from aleator.models.gp.gaussian_process import known_rows
from aleator.models.gp.gp_matern import GpMatern
from aleator.models.interface import Fit, Predictor
from aleator.models.settings import GaussianProcessSettings

_GP = GaussianProcessSettings(hyperparameter_rows=800, iterations=50, max_rows=10**6)
# With fewer rows for each lengthscale, those have fitted the rows that a fold holds out.
_ROWS_PER_INPUT = 12
_LEAD = {"quick": 2.2, "normal": 1.7, "best": 1.0}


class Gp(Part):
    """The marginal likelihood decides whether it takes the warped inputs."""

    title = "a Gaussian process"
    takes_censored = True

    def applies(self, rows: Screened) -> bool:
        return len(rows.plain.y) <= self.settings.gp_max_rows or len(set(self.settings.parts)) == 1

    def can_win(self, rows: Screened, scores: Mapping[str, float]) -> bool:
        """Its smoother kernel wins only on a smooth table, where trees fall far behind a GP."""
        if not {"multiscale", "quantile_trees"} <= set(scores):
            return True
        return scores["quantile_trees"] > _LEAD[self.settings.effort] * scores["multiscale"]

    def predictor(self, state: Arrays) -> Predictor:
        return GpMatern(_GP).predictor(state)

    def is_warped(self, state: Arrays) -> bool:
        return bool(state["warped"])

    def fit_one(self, rows: Screened) -> Fit:
        plain, warped = rows.plain, rows.warped
        gp = GpMatern(_GP if plain.x.shape[1] <= 50 else _GP.model_copy(update={"iterations": 15}))
        # Copies of a row would have it believe that there is no noise.
        known = subsample(plain.training.distinct(), self.settings.gp_rows, plain.seed, "gp rows")
        choices = [plain] if np.allclose(plain.x, warped.x) else [plain, warped]
        fits = side_by_side(gp.fit_one, [replace(t, training=t.training[known]) for t in choices])
        best = int(np.argmin([fit.curve[-1, 1] for fit in fits]))
        task, state = choices[best], (fits[best].state or {}) | {"warped": np.array(best == 1)}

        def predict(fold: Fold) -> Predictive:
            rest = task.training[fold.without_held(known)]
            conditioned = state | known_rows(rest)
            if len(known) < _ROWS_PER_INPUT * task.x.shape[1]:
                conditioned = gp.fit_one(replace(task, training=rest)).state or conditioned
            return gp.predictor(conditioned)(fold.held.x)

        return replace(fits[best], state=state, held_out=cross_fit(self.folds(task), predict))

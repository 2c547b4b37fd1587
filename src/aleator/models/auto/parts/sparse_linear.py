"""An elastic net as a part of `auto`, for tables with many weak inputs or few that matter."""

import warnings

import numpy as np
from sklearn.linear_model import enet_path

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.folds import Fold, HeldOut, cross_fit
from aleator.models.interface import Fit, Predictor
from aleator.transforms.limits import Limits
from aleator.transforms.outliers import outskirts

# Nearly a ridge, and a lasso; and for each, penalties that suit a standardised target.
_SPARSITIES, _PENALTIES = (0.1, 1.0), np.geomspace(1, 0.002, 14)
_MAX_ROWS_PER_INPUT = 100


class SparseLinear(Part):
    title = "a sparse linear model"

    def applies(self, rows: Screened) -> bool:
        count, inputs = rows.plain.x.shape
        return count <= _MAX_ROWS_PER_INPUT * inputs or len(set(self.settings.parts)) == 1

    def predictor(self, state: Arrays) -> Predictor:
        slopes, intercept = state["coefficients"][:-1], state["coefficients"][-1]
        limits, variance = Limits(*state["limits"]), state["variance"]
        return lambda x: Predictive.gaussian(limits.apply(x) @ slopes + intercept, variance)

    def fit_one(self, rows: Screened) -> Fit:
        training, folds = rows.warped.training, self.folds(rows.warped)

        def along_the_path(fold: Fold) -> Array:
            path = _path(fold.training)
            return fold.held.x @ path[:-1] + path[-1]

        paths = cross_fit(folds, along_the_path)
        errors = training.counts[:, None] * (paths.predicted - training.y[:, None]) ** 2
        # A fold has no say in its own penalty.
        chosen = np.array([errors[fold.training_at].sum(axis=0).argmin() for fold in folds])
        mean = paths.predicted[np.arange(len(training)), chosen[paths.fold]]
        coefficients = _path(training)[:, errors.sum(axis=0).argmin()]
        variance = np.average((mean - training.y) ** 2, weights=training.counts) + 1e-8
        state = {"coefficients": coefficients, "limits": np.array(outskirts(training.x))}
        held_out = HeldOut(training, paths.fold, Predictive.gaussian(mean, variance))
        return Fit(state | {"variance": np.array(variance)}, len(coefficients), held_out=held_out)


def _path(rows: Observations) -> Array:
    """Shape (inputs + 1, penalties): the slopes, and then the intercept."""
    x_mean, y_mean = (np.average(a, axis=0, weights=rows.weights) for a in (rows.x, rows.y))
    root = np.sqrt(rows.counts / rows.counts.mean())
    x, y = root[:, None] * (rows.x - x_mean), root * (rows.y - y_mean)
    with warnings.catch_warnings(action="ignore"):  # a rough optimum will do
        paths = [
            enet_path(x, y, l1_ratio=share, alphas=_PENALTIES / share**0.5, max_iter=100, tol=1e-3)[
                1
            ]
            for share in _SPARSITIES
        ]
    slopes = np.hstack(paths)
    return np.vstack([slopes, y_mean - x_mean @ slopes])

"""Ridge regression as a part of `auto`, for spectra and other tables with many related inputs.

It takes the inputs unwarped, as its answer may be a small difference between them.
"""

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.distributions.predictive import Predictive
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.folds import cross_fit, make_folds
from aleator.models.interface import Fit, Predictor
from aleator.transforms.limits import Limits
from aleator.transforms.outliers import outskirts

_MAX_ROWS_PER_INPUT, _FEWEST_INPUTS, _MAX_ROWS = 10, 10, 300
# On so few rows, a fit without a fifth of them is much worse. So each fold is cut in parts.
_FINER = 4
_PENALTIES = np.geomspace(1e-6, 1e4, 31)


class Ridge(Part):
    title = "ridge regression"

    def applies(self, rows: Screened) -> bool:
        count, inputs = rows.plain.x.shape
        return inputs >= _FEWEST_INPUTS and count <= min(_MAX_ROWS_PER_INPUT * inputs, _MAX_ROWS)

    def is_warped(self, state: Arrays) -> bool:
        return False

    def predictor(self, state: Arrays) -> Predictor:
        limits = Limits(*state["limits"])

        def predict(x: Array) -> Predictive:
            centred = limits.apply(x) - state["centre"]
            leverage = ((centred @ state["axes"]) ** 2).sum(axis=1)
            mean = state["level"] + centred @ state["slopes"]
            return Predictive.gaussian(mean, state["noise"], state["noise"] * leverage)

        return predict

    def fit_one(self, rows: Screened) -> Fit:
        state = _ridge(rows.plain.training)
        folds = make_folds(rows.plain.training, rows.plain.seed, _FINER * self.settings.folds)
        held_out = cross_fit(folds, lambda fold: self.predictor(_ridge(fold.training))(fold.held.x))
        return Fit(state, len(state["slopes"]), held_out=held_out)


def _ridge(rows: Observations) -> Arrays:
    """With the penalty that best predicts each row from the others."""
    rows = rows[rows.distinct()]
    centre, level = (np.average(a, axis=0, weights=rows.weights) for a in (rows.x, rows.y))
    root = np.sqrt(rows.counts)
    left, sizes, right = np.linalg.svd(root[:, None] * (rows.x - centre), full_matrices=False)
    y, kept = root * (rows.y - level), sizes[:, None] ** 2 / (sizes[:, None] ** 2 + _PENALTIES)
    free = np.maximum(1 - left**2 @ kept - rows.counts[:, None] / rows.size, 1e-12)
    errors = (y[:, None] - left @ (kept * (y @ left)[:, None])) / free
    best = int((errors**2).sum(axis=0).argmin())
    shrunk = sizes**2 + _PENALTIES[best]
    axes = right.T / np.sqrt(shrunk)
    # So that a typical new row has the variance of those errors.
    leverage = np.minimum(left**2 @ kept[:, best], 0.9)
    return {
        "centre": centre,
        "level": np.array(level),
        "slopes": right.T @ (sizes / shrunk * (y @ left)),
        "axes": axes,
        "noise": np.array(np.mean(errors[:, best] ** 2 * (1 - leverage)) + 1e-8),
        "limits": np.array(outskirts(rows.x)),
    }

"""The noise variance of a table, as the noise term of a Gaussian process."""

import numpy as np
from sklearn.linear_model import BayesianRidge

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.fitting.standardising import Preprocessing, TrainingSet
from aleator.models.gp.exact_gp import ExactGp
from aleator.models.settings import ExactGpSettings

_MAX_ROWS = 800
# A lengthscale for each input needs about this many rows for each, or it fits the noise.
_ROWS_PER_LENGTHSCALE = 20


def noise_term(x: Array, y: Array, seed: int) -> float:
    """Of a constant, a linear or an RBF kernel, whichever has the best BIC.

    Among rows that are all far apart, an RBF kernel cannot tell its own variance from noise. It
    then has no more evidence than the simpler kernels, which call all of it noise.
    """
    sample = subsample(len(x), _MAX_ROWS, seed, "noise rows")
    rows = TrainingSet(Observations(x, y)[sample], seed)
    task = Preprocessing.learn(rows).task(rows)
    count, inputs = task.x.shape
    if np.ptp(y[sample]) == 0:
        return 0.0
    cost = 0.5 * np.log(count)  # of one parameter

    settings = ExactGpSettings(
        max_lengthscales=int(np.clip(count // _ROWS_PER_LENGTHSCALE, 1, 20)),
        hyperparameter_rows=_MAX_ROWS,
        iterations=40,
    )
    gp = ExactGp(settings).fit_one(task)
    assert gp.state is not None
    # Each is minus the log evidence, with its parameters' cost, and then its noise variance.
    candidates = [
        (count * gp.curve[-1, 1] + cost * gp.parameters, np.exp(gp.state["logs"][1])),
        (0.5 * count * np.log(2 * np.pi * np.e) + cost, 1.0),
    ]
    if count > 2 * inputs:
        ridge = BayesianRidge(compute_score=True).fit(task.x, task.y)
        candidates.append((2 * cost - ridge.scores_[-1], 1 / ridge.alpha_))
    return float(min(candidates)[1] * task.target_scale**2)

"""The models that `auto` blends, each fitted so that it also predicts its own training rows."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from aleator.arrays import Arrays
from aleator.distributions.predictive import Predictive
from aleator.models.classical.extra_trees import ExtraTrees
from aleator.models.classical.forest import export_trees, fit_variance, out_of_fold
from aleator.models.ensembles.fold_ensemble import CrossFit, folds_of, in_row_order
from aleator.models.ensembles.robust import StudentHvbll
from aleator.models.gp.gp_matern import GpMatern
from aleator.models.interface import Fit, Model, Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.networks.mdn import Mdn
from aleator.models.settings import (
    AutoSettings,
    ExtraTreesSettings,
    GaussianProcessSettings,
    MdnSettings,
)
from aleator.seeds import derive_seed, stream

_TREES = 160
# Leaves grow beyond this many rows, and inputs are sampled beyond this many, to bound the cost.
_FULL_TREE_ROWS, _TREE_INPUTS = 5000, 20
_GP = GaussianProcessSettings(hyperparameter_rows=800, iterations=50, max_rows=10**6)
_MIN_VARIANCE = 1e-8


def make_part(name: str, settings: AutoSettings, device: str) -> Model[Any]:
    shared = settings.model_dump(include=set(MdnSettings.model_fields))
    parts: dict[str, Model[Any]] = {
        "hvbll": Hvbll(settings, device),
        "student": StudentHvbll(settings, device),
        "mdn": Mdn(MdnSettings(**shared, components=3, loss="nll"), device),
        "gp": GpMatern(_GP),
        "trees": ExtraTrees(ExtraTreesSettings()),
    }
    return parts[name]


def cross_fit_gp(plain: Task, warped: Task, settings: AutoSettings) -> tuple[CrossFit, bool]:
    """Also whether it took the warped inputs, which the marginal likelihood decides."""
    gp = GpMatern(_GP if plain.x.shape[1] <= 50 else _GP.model_copy(update={"iterations": 15}))
    # Copies of a row would have it believe that there is no noise.
    distinct = np.unique(np.column_stack([plain.x, plain.y]), axis=0, return_index=True)[1]
    known = stream(plain.seed, "gp rows").permutation(np.sort(distinct))[: settings.gp_rows]
    choices = [plain] if np.allclose(plain.x, warped.x) else [plain, warped]
    fits = [gp.fit_one(task.split(known, known[:0], task.seed)) for task in choices]
    best = int(np.argmin([fit.curve[-1, 1] for fit in fits]))
    task, state = choices[best], fits[best].state or {}
    folds, held = folds_of(task, settings.folds), []
    for fold in folds:
        rest = known[~np.isin(known, fold)] if not np.isin(known, fold).all() else known
        predict = gp.predictor(state | {"x": task.x[rest], "y": task.y[rest]})
        held.append(predict(task.x[fold]))
    return CrossFit(fits[best], in_row_order(held, folds)), best == 1


def cross_fit_trees(task: Task, settings: AutoSettings) -> CrossFit:
    rows, inputs = task.x.shape
    forest = ExtraTreesRegressor(
        _TREES,
        min_samples_leaf=-(-rows // _FULL_TREE_ROWS),
        max_features=min(inputs, max(_TREE_INPUTS, inputs // 3)),
        bootstrap=True,
        random_state=derive_seed(task.seed, "trees"),
    )
    mean, spread = out_of_fold(forest, task, folds_of(task, settings.folds))
    constant, slope = fit_variance((task.y - mean) ** 2, spread) + np.array([_MIN_VARIANCE, 0])
    state: Arrays = export_trees(forest.fit(task.x, task.y)) | {
        "variance": np.array([constant, slope])
    }
    return CrossFit(
        Fit(state, len(state["value"])), Predictive.gaussian(mean, constant + slope * spread)
    )

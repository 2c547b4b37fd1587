"""Networks on the folds of a training set, each stopped on the fold that it does not train on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aleator.core.seeds import derive_seed
from aleator.models.folds import Fold, cross_fit, make_folds
from aleator.models.interface import Fit, Task
from aleator.models.networks.network import Network


def fit_on_folds(network: Network[Any], tasks: Sequence[Task], count: int) -> list[Fit]:
    """One member for each fold. All folds of all tasks train in the same stacks."""
    folds = [make_folds(task.training, task.seed, count) for task in tasks]
    members = [
        task.split(fold.training_at, fold.held_at, derive_seed(task.seed, f"fold {fold.number}"))
        for task, its_folds in zip(tasks, folds, strict=True)
        for fold in its_folds
    ]
    trained = iter(network.fit(members))
    return [_joined(network, each, [next(trained) for _ in each]) for each in folds]


def _joined(network: Network[Any], folds: Sequence[Fold], fits: Sequence[Fit]) -> Fit:
    states = [fit.state for fit in fits if fit.state is not None]
    parameters = sum(fit.parameters for fit in fits)
    if len(states) < len(fits):
        return Fit(None, parameters, fits[0].curve)
    held_out = cross_fit(folds, lambda fold: network.predictor(states[fold.number])(fold.held.x))
    state = {name: np.concatenate([each[name] for each in states]) for name in states[0]}
    return Fit(state, parameters, fits[0].curve, held_out)

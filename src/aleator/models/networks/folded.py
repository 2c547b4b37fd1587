"""Networks on the folds of a training set, each stopped on the fold that it does not train on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.core.seeds import derive_seed, stream
from aleator.distributions.predictive import Predictive
from aleator.models.folds import make_folds
from aleator.models.interface import Fit, Task
from aleator.models.networks.network import Network


class CrossFit(NamedTuple):
    """A fit, and each training row's prediction by a part of it that did not train on that row."""

    fit: Fit
    held_out: Predictive | None


def folds_of(task: Task, count: int) -> list[Array]:
    """Copies of a row share its fold, or they would reward a model for memorising them."""
    groups = task.training.copies() if task.groups is None else task.groups
    return make_folds(len(task.y), count, stream(task.seed, "folds"), groups)


def fold_tasks(task: Task, folds: Sequence[Array]) -> list[Task]:
    rows = np.arange(len(task.y))
    seeds = (derive_seed(task.seed, f"fold {index}") for index in range(len(folds)))
    return [
        task.split(np.setdiff1d(rows, f), f, seed) for f, seed in zip(folds, seeds, strict=True)
    ]


def in_row_order(parts: Sequence[Predictive], folds: Sequence[Array]) -> Predictive:
    return Predictive.concatenate(parts)[np.argsort(np.concatenate(folds))]


def cross_fit(network: Network[Any], tasks: Sequence[Task], count: int) -> list[CrossFit]:
    """All folds of all tasks train in the same stacks."""
    folds = [folds_of(task, count) for task in tasks]
    parts = [fold_tasks(task, own) for task, own in zip(tasks, folds, strict=True)]
    trained = iter(network.fit([part for own in parts for part in own]))
    results = []
    for own, rows in zip(parts, folds, strict=True):
        fits = [next(trained) for _ in own]
        states = [fit.state for fit in fits if fit.state is not None]
        parameters = sum(fit.parameters for fit in fits)
        if len(states) < len(fits):
            results.append(CrossFit(Fit(None, parameters, fits[0].curve), None))
            continue
        held = [
            network.predictor(s)(part.x_validation) for s, part in zip(states, own, strict=True)
        ]
        state = {name: np.concatenate([each[name] for each in states]) for name in states[0]}
        results.append(CrossFit(Fit(state, parameters, fits[0].curve), in_row_order(held, rows)))
    return results

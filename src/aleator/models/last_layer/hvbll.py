"""The heteroscedastic variational Bayesian last layer: σ²(x) = exp g(x), HVBLL Eq. 6."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.folds import Fold, make_folds
from aleator.models.interface import Fit, Task
from aleator.models.last_layer.variational import LastLayerNetwork
from aleator.models.settings import HvbllSettings
from aleator.training.backend import (
    Tensor,
    constant,
    library,
    softplus,
)
from aleator.training.batches import Member
from aleator.training.layers import Parameters, hidden_layers, initial_layer, initial_layers, linear

# σ(x) stays above this many times its typical level, divided by N: few rows cannot show that
# the noise vanishes somewhere.
_FLOOR_ROWS = 20
_SHARPNESS = 20
# Weights of the noise prior, in rows. A heavy one flattens the noise, and a light one lets it
# overfit. The first is used where there is no choice, and wins ties.
_PRIOR_ROWS = (160.0, 40.0, 10.0)
# Trials whose mean NLLs are closer than this differ only by rounding.
_TIE = 1e-4
# Fewer rows cannot tell the weights apart, and more rows outweigh them all.
_SIZES_WITH_CHOICE = range(20, 2000)
_FOLDS = 3


class Hvbll(LastLayerNetwork[HvbllSettings]):
    """g is a ReLU network h under one of two links.

    "exp" is the paper's g = h. "softplus" makes σ, not its logarithm, piecewise linear in x,
    which follows noise that falls towards zero with far fewer units.
    """

    @property
    def chooses(self) -> bool:
        return self.settings.noise_prior_rows == "choose"

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        if not self.chooses:
            return super().fit(tasks)
        chosen = zip(tasks, self._best_prior_rows(tasks), strict=True)
        return self.fit_members([self._members_with(task, rows) for task, rows in chosen])

    def _best_prior_rows(self, tasks: Sequence[Task]) -> list[float]:
        """Each task's weight with the lowest NLL out of fold. All trials train side by side."""
        trials = [
            (number, column, fold, self._members_with(_without_held(task, fold), rows))
            for number, task in enumerate(tasks)
            if len(task.y) in _SIZES_WITH_CHOICE
            for fold in make_folds(task.training, task.seed, _FOLDS)
            for column, rows in enumerate(_PRIOR_ROWS)
        ]
        fits = self.fit_members([members for *_, members in trials])
        nll = np.zeros((len(tasks), len(_PRIOR_ROWS)))
        for (number, column, fold, members), fit in zip(trials, fits, strict=True):
            held = self.whole_batch(replace(members[0], training=fold.held))
            loss = self.validation_loss(self.tensors(fit.state), held) if fit.state else np.inf
            nll[number, column] += float(loss) * fold.held.size
        nll = np.nan_to_num(nll / [[len(task.y)] for task in tasks], nan=np.inf)
        is_best = nll <= nll.min(axis=1, keepdims=True) + _TIE
        return [_PRIOR_ROWS[first] for first in is_best.argmax(axis=1)]

    def _members_with(self, task: Task, prior_rows: float) -> list[Member]:
        weight = {"noise.prior_rows": np.full((1, 1), prior_rows)}
        return [replace(member, start=member.start | weight) for member in self.members(task)]

    def noise_prior_rows(self, parameters: Parameters) -> Tensor | float:
        if "noise.prior_rows" in parameters:
            return constant(parameters["noise.prior_rows"])[:, 0]
        return _PRIOR_ROWS[0] if self.chooses else super().noise_prior_rows(parameters)

    def explain(self, state: Arrays) -> str:
        if "noise.prior_rows" not in state:
            return ""
        return f"The noise prior counts as {state['noise.prior_rows'].item():g} rows."

    def initial_noise(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        widths = (task.x.shape[1], *self.settings.noise_hidden)
        return {
            # A large start spreads the kinks over the data; the small output keeps σ at σ₀.
            **initial_layers(rng, "noise", widths, gain=3.0),
            **initial_layer(rng, "noise.out", widths[-1], 1, gain=0.1 / 3 ** (len(widths) - 1)),
            "noise.level": np.full((1, 1), np.log(noise_prior)),
            "noise.floor": np.full((1, 1), _FLOOR_ROWS / len(task.y)),
        }

    def precision(self, name: str, inputs: int) -> float:
        if name.startswith("noise.") and name.endswith(".weight"):
            # With many inputs, few rows tell noise that varies from a mean that was overfitted.
            return self.settings.noise_precision * inputs**2
        return super().precision(name, inputs)

    def log_variance(self, parameters: Parameters, x: Tensor) -> Tensor:
        hidden = hidden_layers(parameters, "noise", x, len(self.settings.noise_hidden), "relu")
        h = linear(parameters, "noise.out", hidden)
        if self.settings.noise_link == "softplus":
            floor = constant(parameters["noise.floor"])
            h = library(h).log(softplus(1 + h, _SHARPNESS) ** 2 + floor**2)
        return parameters["noise.level"] + h


def _without_held(task: Task, fold: Fold) -> Task:
    """The held rows judge the fit, so they do not even serve to stop it early."""
    return replace(task, training=fold.training)

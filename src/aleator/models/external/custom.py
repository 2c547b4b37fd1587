"""A user's own model, named by its import path."""

import inspect
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.seeds import derive_seed
from aleator.distributions.predictive import Predictive
from aleator.models.external.estimators import Estimator, takes_weights
from aleator.models.external.importing import load_own
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.training.backend import torch
from aleator.training.devices import device_name, resolve_device

_SEED = "aleator/seed"


class OwnModel(Model[tuple[str, Mapping[str, Any]]]):
    """Its settings are an import path and the arguments. Each task gets a new model of that kind.

    Python's, NumPy's and torch's global generators are seeded for it, and then put back.
    """

    def __init__(self, path: str, settings: Mapping[str, Any], device: str) -> None:
        super().__init__((path, settings), str(resolve_device(device)))
        with _seeded(0):
            self._latest = self._build()
        self.takes = self._latest.takes

    def __str__(self) -> str:
        return str(self._latest)

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        fits = []
        for task in tasks:
            with _seeded(task.seed):
                self._latest = self._build()
                (fit,) = self._latest.fit([task])
            state = fit.state if fit.state is None else fit.state | {_SEED: np.array(task.seed)}
            fits.append(replace(fit, state=state))
        return fits

    def predictor(self, state: Arrays) -> Predictor:
        seed = int(state[_SEED])
        with _seeded(seed):
            predictor = self._latest.predictor(_without_seed(state))

        def predict(x: Array) -> Predictive:
            with _seeded(seed):
                return predictor(x)

        return predict

    def explain(self, state: Arrays) -> str:
        return self._latest.explain(_without_seed(state))

    def device_name(self) -> str:
        return device_name(self._latest.device)

    def _build(self) -> Model[Any]:
        path, settings = self.settings
        maker = load_own(path)
        if inspect.isclass(maker) and issubclass(maker, Model):
            return maker(dict(settings), self.device)
        given = {}
        with suppress(ValueError):  # a compiled class may have no signature
            given = (
                {"device": self.device} if "device" in inspect.signature(maker).parameters else {}
            )
        model = Estimator((path, maker, given | dict(settings)), self.device if given else "cpu")
        model.takes = {"weights"} if takes_weights(maker) else ()
        return model


def _without_seed(state: Arrays) -> Arrays:
    return {name: array for name, array in state.items() if name != _SEED}


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng(
        range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    ):
        for set_seed in (random.seed, np.random.seed, torch.manual_seed):
            set_seed(derive_seed(seed, "own model"))
        try:
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002

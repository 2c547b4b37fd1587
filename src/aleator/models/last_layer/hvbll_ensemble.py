"""HVBLLs on the folds of the training rows, mixed, with their spread calibrated out of fold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aleator.core.arrays import Arrays, nest, unnest
from aleator.models.auto.pooling import fit_pool
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.networks.folded import CrossFit, cross_fit
from aleator.models.settings import EnsembleSettings
from aleator.transforms.warping import Warp


class HvbllEnsemble(Model[EnsembleSettings]):
    def network(self) -> Hvbll:
        return Hvbll(self.settings, self.device)

    def device_name(self) -> str:
        return self.network().device_name()

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        warps = [Warp.learn(t.x) if self.settings.warp else Warp.none(t.x.shape[1]) for t in tasks]
        warped = [
            task.changed(x=warp.apply(task.x)) for task, warp in zip(tasks, warps, strict=True)
        ]
        results = cross_fit(self.network(), warped, self.settings.folds)
        return [self._calibrated(*each) for each in zip(results, tasks, warps, strict=True)]

    def predictor(self, state: Arrays) -> Predictor:
        warp, predict = (
            Warp(**unnest("warp", state)),
            self.network().predictor(unnest("networks", state)),
        )
        return lambda x: predict(warp.apply(x)).widened(float(state["spread"]))

    def _calibrated(self, result: CrossFit, task: Task, warp: Warp) -> Fit:
        if result.fit.state is None or result.held_out is None:
            return result.fit
        spread = (
            fit_pool([result.held_out], task.training, task.seed).spread
            if self.settings.calibrate
            else 1.0
        )
        state = nest("networks", result.fit.state) | nest("warp", warp._asdict())
        some = task.training.recorded_rows
        held_out = some, result.held_out[some].widened(spread)
        return replace(result.fit, state=state | {"spread": np.array(spread)}, held_out=held_out)

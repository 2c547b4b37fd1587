"""HVBLLs on the folds of the training rows, mixed, with their spread calibrated out of fold."""

from collections.abc import Sequence
from dataclasses import replace

from aleator.core.arrays import Arrays, flatten, unnest
from aleator.models.auto.blending import fit_mixture
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.networks.folded import fit_on_folds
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
        fits = fit_on_folds(self.network(), warped, self.settings.folds)
        return [self._calibrated(*each) for each in zip(fits, tasks, warps, strict=True)]

    def predictor(self, state: Arrays) -> Predictor:
        warp = Warp(**unnest("warp", state))
        predict = self.network().predictor(unnest("networks", state))
        return lambda x: predict(warp.apply(x)).widened(float(state["spread"]))

    def _calibrated(self, fit: Fit, task: Task, warp: Warp) -> Fit:
        if fit.held_out is None:
            return fit
        spread = 1.0
        if self.settings.calibrate:
            spread = fit_mixture([fit.held_out.predicted], task.training, task.seed)[0].spreads[0]
        kept = fit.held_out[task.training.recorded_rows]
        return replace(
            fit,
            state=flatten({"networks": fit.state, "warp": warp, "spread": spread}),
            held_out=replace(kept, predicted=kept.predicted.widened(spread)),
        )

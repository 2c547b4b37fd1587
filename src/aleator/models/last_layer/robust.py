"""An ensemble of HVBLLs with Student-t noise, for tables in which some values are wild."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aleator.core.arrays import Arrays, flatten, unnest
from aleator.models.interface import Fit, Predictor, Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.last_layer.hvbll_ensemble import HvbllEnsemble
from aleator.models.last_layer.student import MIN_DF, StudentHvbll
from aleator.transforms.limits import Limits
from aleator.transforms.outliers import fences, robust_scaling
from aleator.transforms.scaling import Scaling

_FENCE = 5.0
# Where single precision ends, in robust standard deviations.
_MAX_TARGET = 1e8


class Robust(HvbllEnsemble):
    def network(self) -> Hvbll:
        return StudentHvbll(self.settings, self.device)

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        steps, tamed = [], []
        for task in tasks:
            limits, target = fences(task.x, _FENCE), robust_scaling(task.training.thinned().y)
            inputs = Scaling.standard(limits.apply(task.x))
            x, y = (
                inputs.apply(limits.apply(task.x)),
                np.clip(target.apply(task.y), -_MAX_TARGET, _MAX_TARGET),
            )
            tamed.append(task.changed(x=x, y=y, scale=float(target.scale)))
            steps.append(flatten({"limits": limits, "inputs": inputs, "target": target}))
        fits = super().fit(tamed)
        return [_untamed(*each) for each in zip(fits, steps, strict=True)]

    def predictor(self, state: Arrays) -> Predictor:
        predict, limits = super().predictor(state), Limits(**unnest("limits", state))
        inputs, target = (Scaling(**unnest(name, state)) for name in ("inputs", "target"))
        return lambda x: predict(inputs.apply(limits.apply(x))).affine(
            float(target.scale), target.centre
        )

    def explain(self, state: Arrays) -> str:
        clipped = np.isfinite(state["limits/lower"]) | np.isfinite(state["limits/upper"])
        df = MIN_DF + np.exp(np.minimum(np.median(state["networks/log_df"]), 5))
        return (
            f"Student-t noise with {df:.1f} degrees of freedom; "
            f"{clipped.sum()} of {len(clipped)} inputs clipped."
        )


def _untamed(fit: Fit, steps: Arrays) -> Fit:
    if fit.state is None or fit.held_out is None:
        return fit
    held = fit.held_out.predicted.affine(float(steps["target/scale"]), steps["target/centre"])
    return replace(fit, state=fit.state | steps, held_out=replace(fit.held_out, predicted=held))

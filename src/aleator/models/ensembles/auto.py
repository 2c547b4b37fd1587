"""The default model: a blend of the parts in `parts.PARTS`, weighted out of fold."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import numpy as np

from aleator.arrays import Array, Arrays, nest, unnest
from aleator.distributions.predictive import Predictive
from aleator.models.ensembles.fold_ensemble import CrossFit
from aleator.models.ensembles.parts import PARTS
from aleator.models.ensembles.parts.part import Part, Screened
from aleator.models.ensembles.pooling import fit_pool, mix
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.settings import AutoSettings
from aleator.observations import Observations
from aleator.preprocessing.outliers import resolution, wild_targets, within_tail
from aleator.preprocessing.scaling import Scaling
from aleator.preprocessing.warping import Warp
from aleator.training.devices import device_name

# A part that explains less of the rows only blurs the others' mean and spread.
_MIN_SHARE = 0.03


class _Prepared(NamedTuple):
    rows: Screened
    warp: Warp
    target: Scaling


class Auto(Model[AutoSettings]):
    def device_name(self) -> str:
        return device_name(self.device)

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        prepared = [self._prepare(task) for task in tasks]
        parts: list[dict[str, CrossFit]] = [{} for _ in tasks]
        for name, line in PARTS.items():
            if (line.choice or name) in self.settings.parts:
                part = self._part(name)
                indexes = [i for i, each in enumerate(prepared) if part.applies(each.rows)]
                results = part.cross_fit([prepared[i].rows for i in indexes])
                for index, result in zip(indexes, results, strict=True):
                    parts[index][name] = result
        return [self._blend(each, own) for each, own in zip(prepared, parts, strict=True)]

    def predictor(self, state: Arrays) -> Predictor:
        weights, warp = unnest("weight", state), Warp(**unnest("warp", state))
        names, target = sorted(weights), Scaling(**unnest("target", state))
        fitted = [(self._part(name), unnest(name, state)) for name in names]
        predictors = [(part.predictor(own), part.is_warped(own)) for part, own in fitted]

        def predict(x: Array) -> Predictive:
            warped = warp.apply(x)
            parts = [each(warped if is_warped else x) for each, is_warped in predictors]
            blend = mix(parts, np.array([weights[name] for name in names]))
            blend = blend.widened(float(state["spread"]), float(state["floor"]))
            return blend.affine(float(target.scale), target.centre)

        return predict

    def explain(self, state: Arrays) -> str:
        weights = sorted(unnest("weight", state).items(), key=lambda item: -item[1])
        parts = ", ".join(f"{self._part(name).title} {float(w):.0%}" for name, w in weights)
        sentences = [f"A blend of {parts}, with its spread scaled by {float(state['spread']):.2f}."]
        if warped := np.count_nonzero(state["warp/width"]):
            sentences.append(f"Skewed inputs that were evened out: {warped}.")
        if state["set_aside"]:
            sentences.append(
                f"Rows set aside for their wild targets: {int(state['set_aside'])}. The error bars "
                "are for rows like the others; if such values are real, use the model robust."
            )
        return " ".join(sentences)

    def _part(self, name: str) -> Part:
        module, _, attribute = PARTS[name].path.partition(":")
        part: Part = getattr(import_module(module), attribute)(self.settings, self.device)
        return part

    def _prepare(self, task: Task) -> _Prepared:
        warp = Warp.learn(task.x) if self.settings.warp else Warp.none(task.x.shape[1])
        wild = self._wild(warp.apply(task.x), task.training)
        kept = np.flatnonzero(~wild)
        plain = task.split(kept, kept[:0], task.seed)
        target = Scaling.standard(plain.y, plain.training.weights)
        plain = plain.changed(y=target.apply(plain.y), scale=float(target.scale))
        rows = Screened(plain, plain.changed(x=warp.apply(plain.x)), int(wild.sum()))
        return _Prepared(rows, warp, target)

    def _wild(self, x: Array, rows: Observations) -> Array:
        if not self.settings.screen:
            return np.zeros(len(rows), bool)
        wild = wild_targets(x, rows.y)
        if rows.original is not None:
            wild |= wild_targets(x, rows.original)
        if self.settings.spare_tails and wild.any():
            wild &= ~within_tail(x, rows.y, wild)
        return wild

    def _blend(self, prepared: _Prepared, parts: dict[str, CrossFit]) -> Fit:
        rows = prepared.rows.plain.training
        held = {
            name: p.held_out for name, p in parts.items() if p.held_out and p.held_out.is_finite()
        }
        if not held:
            return Fit(None)
        floor = resolution(rows.y)
        pool = fit_pool(list(held.values()), rows, floor)
        if self.settings.weights == "equal":
            pool = pool._replace(weights=np.full(len(held), 1 / len(held)))
        elif (pool.shares < _MIN_SHARE).any():
            held = {
                n: p for (n, p), s in zip(held.items(), pool.shares, strict=True) if s >= _MIN_SHARE
            }
            pool = fit_pool(list(held.values()), rows, floor)
        state = nest("warp", prepared.warp._asdict()) | nest("target", prepared.target._asdict())
        for name, weight in zip(held, pool.weights, strict=True):
            state |= nest(name, parts[name].fit.state or {}) | {f"weight/{name}": np.array(weight)}
        spread = pool.spread if self.settings.calibrate else 1.0
        numbers = {"spread": spread, "floor": floor, "set_aside": prepared.rows.set_aside}
        state |= {name: np.array(value) for name, value in numbers.items()}
        return Fit(state, sum(parts[name].fit.parameters for name in held))

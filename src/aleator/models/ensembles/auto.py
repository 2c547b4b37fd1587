"""The default model: a blend of networks, a Gaussian process and trees, weighted out of fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from aleator.arrays import Array, Arrays, nest, unnest
from aleator.distributions.predictive import Predictive
from aleator.models.ensembles.blend_parts import cross_fit_gp, cross_fit_trees, make_part
from aleator.models.ensembles.fold_ensemble import CrossFit, cross_fit
from aleator.models.ensembles.pooling import fit_pool, mix
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.networks.network import Network
from aleator.models.settings import AutoSettings
from aleator.preprocessing.outliers import resolution, wild_targets
from aleator.preprocessing.scaling import Scaling
from aleator.preprocessing.warping import Warp

# A part that explains less of the rows only blurs the others' mean and spread.
_MIN_SHARE = 0.03
_NAMES = {"hvbll": "HVBLLs", "student": "Student-t HVBLLs", "mdn": "mixture density networks"}
_NAMES |= {"gp": "a Gaussian process", "trees": "extra trees"}


class _Prepared(NamedTuple):
    """A task without its wild rows, before and after warping its inputs."""

    plain: Task
    warped: Task
    warp: Warp
    target: Scaling
    set_aside: int


class Auto(Model[AutoSettings]):
    def device_name(self) -> str:
        return self._part("hvbll").device_name()

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        prepared = [self._prepare(task) for task in tasks]
        parts: list[dict[str, CrossFit]] = [{} for _ in tasks]
        for name in ("hvbll", "student", "mdn"):
            indexes = [i for i, each in enumerate(prepared) if name in self._chosen(each)]
            network = self._part(name)
            assert isinstance(network, Network)
            results = cross_fit(network, [prepared[i].warped for i in indexes], self.settings.folds)
            for index, result in zip(indexes, results, strict=True):
                parts[index][name] = result
        return [self._blend(each, own) for each, own in zip(prepared, parts, strict=True)]

    def predictor(self, state: Arrays) -> Predictor:
        weights, warp = unnest("weight", state), Warp(**unnest("warp", state))
        names, target = sorted(weights), Scaling(**unnest("target", state))
        predictors = {name: self._part(name).predictor(unnest(name, state)) for name in names}

        def predict(x: Array) -> Predictive:
            warped = warp.apply(x)
            plain = {"gp"} if not state["gp_is_warped"] else set()
            parts = [predictors[name](x if name in plain else warped) for name in names]
            blend = mix(parts, np.array([weights[name] for name in names]))
            blend = blend.widened(float(state["spread"]), float(state["floor"]))
            return blend.affine(float(target.scale), target.centre)

        return predict

    def explain(self, state: Arrays) -> str:
        weights = sorted(unnest("weight", state).items(), key=lambda item: -item[1])
        parts = ", ".join(f"{_NAMES[name]} {float(weight):.0%}" for name, weight in weights)
        sentences = [f"A blend of {parts}, with its spread scaled by {float(state['spread']):.2f}."]
        if warped := np.count_nonzero(state["warp/width"]):
            sentences.append(f"Skewed inputs that were evened out: {warped}.")
        if state["set_aside"]:
            sentences.append(
                f"Rows set aside for their wild targets: {int(state['set_aside'])}. The error bars "
                "are for rows like the others; if such values are real, use the model robust."
            )
        return " ".join(sentences)

    def _part(self, name: str) -> Model[Any]:
        return make_part(name, self.settings, self.device)

    def _chosen(self, prepared: _Prepared) -> set[str]:
        chosen: set[str] = set(self.settings.parts)
        if len(prepared.plain.y) > self.settings.gp_max_rows and len(chosen) > 1:
            chosen.discard("gp")
        if prepared.set_aside and "hvbll" in chosen:
            # Where some targets were wild, milder ones are likely to be left.
            chosen = chosen - {"hvbll"} | {"student"}
        return chosen

    def _prepare(self, task: Task) -> _Prepared:
        warp = Warp.learn(task.x) if self.settings.warp else Warp.none(task.x.shape[1])
        screen = self.settings.screen
        wild = wild_targets(warp.apply(task.x), task.y) if screen else np.zeros(len(task.y), bool)
        kept = np.flatnonzero(~wild)
        plain = task.split(kept, kept[:0], task.seed)
        target = Scaling.standard(plain.y)
        plain = replace(
            plain, y=target.apply(plain.y), target_scale=task.target_scale * float(target.scale)
        )
        return _Prepared(
            plain, replace(plain, x=warp.apply(plain.x)), warp, target, int(wild.sum())
        )

    def _blend(self, prepared: _Prepared, parts: dict[str, CrossFit]) -> Fit:
        gp_is_warped, y = False, prepared.plain.y
        if "gp" in self._chosen(prepared):
            parts["gp"], gp_is_warped = cross_fit_gp(prepared.plain, prepared.warped, self.settings)
        if "trees" in self._chosen(prepared):
            parts["trees"] = cross_fit_trees(prepared.warped, self.settings)
        held = {
            name: p.held_out for name, p in parts.items() if p.held_out and p.held_out.is_finite()
        }
        if not held:
            return Fit(None)
        floor = resolution(y)
        pool = fit_pool(list(held.values()), y, floor)
        if self.settings.weights == "equal":
            pool = pool._replace(weights=np.full(len(held), 1 / len(held)))
        elif (pool.shares < _MIN_SHARE).any():
            held = {
                n: p for (n, p), s in zip(held.items(), pool.shares, strict=True) if s >= _MIN_SHARE
            }
            pool = fit_pool(list(held.values()), y, floor)
        state = nest("warp", prepared.warp._asdict()) | nest("target", prepared.target._asdict())
        for name, weight in zip(held, pool.weights, strict=True):
            state |= nest(name, parts[name].fit.state or {}) | {f"weight/{name}": np.array(weight)}
        spread = pool.spread if self.settings.calibrate else 1.0
        numbers = {
            "spread": spread,
            "floor": floor,
            "set_aside": prepared.set_aside,
            "gp_is_warped": gp_is_warped,
        }
        state |= {name: np.array(value) for name, value in numbers.items()}
        return Fit(state, sum(parts[name].fit.parameters for name in held))

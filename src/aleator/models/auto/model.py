"""The default model: a blend of the parts in `parts.PARTS`, weighted out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import compress
from typing import NamedTuple

import numpy as np

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.distributions.censoring import log_likelihood
from aleator.distributions.predictive import Predictive
from aleator.models.auto.blending import Blend, even_blend, fit_blend
from aleator.models.auto.labels import LabelEffects
from aleator.models.auto.parts import PARTS
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.auto.pooling import fit_pool, mix
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.networks.folded import CrossFit, folds_of
from aleator.models.predictors import WithMeans, means
from aleator.models.settings import AutoSettings
from aleator.training.devices import device_name
from aleator.transforms.outliers import resolution, wild_targets, within_tail
from aleator.transforms.scaling import Scaling
from aleator.transforms.warping import Warp

# A part that explains less of the rows only blurs the others' mean and spread.
_MIN_SHARE = 0.03
# So does one whose CRPS is this many times the best part's.
_HOPELESS = 2.2
_SCORED_ROWS, _WORST_NLL = 2000, 20.0


class _Prepared(NamedTuple):
    rows: Screened
    warp: Warp
    target: Scaling
    labels: LabelEffects | None
    kept: Array


@dataclass
class _Trial:
    """The parts that have fitted a task so far, with held-out predictions and their CRPS.

    With censored rows the score is the exponential of the NLL, which is a width too.
    """

    rows: Screened
    fits: dict[str, Fit] = field(default_factory=dict)
    held: dict[str, Predictive] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)

    def add(self, name: str, result: CrossFit) -> None:
        if result.held_out and result.held_out.is_finite():
            some = np.sort(
                subsample(len(self.rows.plain.y), _SCORED_ROWS, self.rows.plain.seed, "scored")
            )
            rows = self.rows.plain.training[some]
            self.fits[name], self.held[name] = result.fit, result.held_out
            self.scores[name] = _score(result.held_out[some], rows) + 1e-300


def _score(held: Predictive, rows: Observations) -> float:
    if rows.censored is None:
        return float(np.average(held.crps(rows.y), weights=rows.weights))
    logs = np.maximum(log_likelihood(held, rows.y, rows.censored), -_WORST_NLL)
    return float(np.exp(-np.average(logs, weights=rows.weights)))


class Auto(Model[AutoSettings]):
    def device_name(self) -> str:
        return device_name(self.device)

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        prepared = [self._prepare(task) for task in tasks]
        trials = [_Trial(each.rows) for each in prepared]
        for name, line in PARTS.items():
            if (line.choice or name) in self.settings.parts:
                part = self._part(name)
                wanted = [trial for trial in trials if self._wants(part, trial)]
                results = part.cross_fit([trial.rows for trial in wanted])
                for trial, result in zip(wanted, results, strict=True):
                    trial.add(name, result)
        return [self._blend(each, trial) for each, trial in zip(prepared, trials, strict=True)]

    def predictor(self, state: Arrays) -> Predictor:
        weights, warp = unnest("weight", state), Warp(**unnest("warp", state))
        names, labels = sorted(weights), unnest("labels", state)
        fitted = [(self._part(name), unnest(name, state)) for name in names]
        predictors = [part.predictor(own) for part, own in fitted]
        warps = [part.is_warped(own) for part, own in fitted]

        def inputs(x: Array) -> list[Array]:
            x = LabelEffects(**labels).apply(x) if labels else x
            warped = warp.apply(x)
            return [warped if is_warped else x for is_warped in warps]

        def predict(x: Array) -> Predictive:
            parts = [each(own) for each, own in zip(predictors, inputs(x), strict=True)]
            return _blended(state, names, parts)

        def blended_means(x: Array) -> Array:
            parts = [means(each, own) for each, own in zip(predictors, inputs(x), strict=True)]
            mean = _shares(state, names) @ parts
            return state["target/centre"] + state["target/scale"] * mean

        return WithMeans(predict, blended_means)

    def explain(self, state: Arrays) -> str:
        names = list(unnest("weight", state))
        weights = sorted(zip(names, _shares(state, names), strict=True), key=lambda item: -item[1])
        parts = ", ".join(f"{self._part(name).title} {float(w):.0%}" for name, w in weights)
        sentences = [f"A blend of {parts}, with its spread scaled by {float(state['spread']):.2f}."]
        if warped := np.count_nonzero(state["warp/width"]):
            sentences.append(f"Skewed inputs that were evened out: {warped}.")
        if "labels/effects" in state:
            count = state["labels/effects"].shape[1]
            sentences.append(f"Labels with many levels, known by each level's effect: {count}.")
        if state["set_aside"]:
            sentences.append(
                f"Rows set aside for their wild targets: {int(state['set_aside'])}. The error bars "
                "are for rows like the others; if such values are real, use the model robust."
            )
        return " ".join(sentences)

    def _wants(self, part: Part, trial: _Trial) -> bool:
        if trial.rows.plain.training.censored is not None and not part.takes_censored:
            return False
        skips = self.settings.skip_parts and bool(trial.scores)
        return part.applies(trial.rows) and (not skips or part.can_win(trial.rows, trial.scores))

    def _part(self, name: str) -> Part:
        module, _, attribute = PARTS[name].path.partition(":")
        part: Part = getattr(import_module(module), attribute)(self.settings, self.device)
        return part

    def _prepare(self, task: Task) -> _Prepared:
        warp = Warp.learn(task.x) if self.settings.warp else Warp.none(task.x.shape[1])
        wild = self._wild(warp.apply(task.x), task.training, task.seed)
        kept = np.flatnonzero(~wild)
        plain = task.split(kept, kept[:0], task.seed)
        target = Scaling.standard(plain.y, plain.training.weights)
        plain = plain.changed(y=target.apply(plain.y), scale=float(target.scale))
        labels = None
        folds = folds_of(plain, self.settings.folds)
        if self.settings.encode_labels and (found := LabelEffects.learn(plain.training, folds)):
            labels, x = found
            plain = plain.changed(x=x)
            warp = Warp.learn(x) if self.settings.warp else Warp.none(x.shape[1])
        rows = Screened(plain, plain.changed(x=warp.apply(plain.x)), int(wild.sum()))
        return _Prepared(rows, warp, target, labels, kept)

    def _wild(self, x: Array, rows: Observations, seed: int) -> Array:
        if not self.settings.screen or rows.censored is not None:
            return np.zeros(len(rows), bool)
        wild = wild_targets(x, rows.y)
        if rows.original is not None:
            wild |= wild_targets(x, rows.original)
        if self.settings.spare_tails and wild.any():
            wild &= ~within_tail(x, rows.y, wild, seed)
        return wild

    def _blend(self, prepared: _Prepared, trial: _Trial) -> Fit:
        rows = prepared.rows.plain.training
        if not trial.fits and rows.censored is not None:
            raise InputError('None of these parts fits censored rows. Add "linear" to the parts.')
        if not trial.fits:
            return Fit(None)
        floor = resolution(rows.y[rows.sides == 0])
        weigh = self._sharp if self.settings.blend == "sharp" else self._mixture
        state = weigh(trial, rows, floor)
        names = list(unnest("weight", state))
        state |= nest("warp", prepared.warp._asdict()) | nest("target", prepared.target._asdict())
        state |= nest("labels", prepared.labels._asdict() if prepared.labels else {})
        for name in names:
            state |= nest(name, trial.fits[name].state or {})
        state |= {"floor": np.array(floor), "set_aside": np.array(prepared.rows.set_aside)}
        some = rows.recorded_rows
        held = _blended(state, names, [trial.held[name][some] for name in names])
        parameters = sum(trial.fits[name].parameters for name in names)
        return Fit(state, parameters, held_out=(prepared.kept[some], held))

    def _sharp(self, trial: _Trial, rows: Observations, floor: float) -> Arrays:
        names, best = list(trial.held), min(trial.scores.values())
        blend = even_blend(len(names))
        if self.settings.weights == "fitted":
            names = [name for name in names if trial.scores[name] <= _HOPELESS * best]
            blend = fit_blend(
                [trial.held[name] for name in names], rows, trial.rows.plain.seed, floor
            )
            useful = np.maximum(blend.leads, blend.weights) >= _MIN_SHARE
            if not useful.all():
                names = list(compress(names, useful))
                blend = fit_blend(
                    [trial.held[name] for name in names], rows, trial.rows.plain.seed, floor
                )
        spreads = blend.spreads if self.settings.calibrate else np.ones(len(names))
        state = _by_part(names, lead=blend.leads, weight=blend.weights, widen=spreads)
        return state | {"kept": blend.kept, "spread": np.array(blend.weights @ spreads)}

    def _mixture(self, trial: _Trial, rows: Observations, floor: float) -> Arrays:
        names = list(trial.held)
        pool = fit_pool(list(trial.held.values()), rows, trial.rows.plain.seed, floor)
        if self.settings.weights == "equal":
            pool = pool._replace(weights=np.full(len(names), 1 / len(names)))
        elif (pool.shares < _MIN_SHARE).any():
            names = list(compress(names, pool.shares >= _MIN_SHARE))
            pool = fit_pool(
                [trial.held[name] for name in names], rows, trial.rows.plain.seed, floor
            )
        spread = pool.spread if self.settings.calibrate else 1.0
        return _by_part(names, weight=pool.weights) | {"spread": np.array(spread)}


def _by_part(names: list[str], **values: Array) -> Arrays:
    return {
        f"{key}/{name}": np.array(value)
        for key, each in values.items()
        for name, value in zip(names, each, strict=True)
    }


def _blended(state: Arrays, names: list[str], parts: list[Predictive]) -> Predictive:
    floor = float(state["floor"])
    if "kept" in state:
        blend = _stored_blend(state, names).apply(parts, floor)
    else:
        blend = mix(parts, np.array([state[f"weight/{name}"] for name in names]))
        blend = blend.widened(float(state["spread"]), floor)
    return blend.affine(float(state["target/scale"]), state["target/centre"])


def _shares(state: Arrays, names: list[str]) -> Array:
    """Of each part in the mean."""
    if "kept" in state:
        return _stored_blend(state, names).shares
    weights = np.array([state[f"weight/{name}"] for name in names])
    return weights / weights.sum()


def _stored_blend(state: Arrays, names: list[str]) -> Blend:
    leads, weights, spreads = (
        np.array([state[f"{key}/{name}"] for name in names]) for key in ("lead", "weight", "widen")
    )
    return Blend(leads, weights, spreads, state["kept"])

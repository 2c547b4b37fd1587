"""The default model: a blend of the parts in `parts.PARTS`, weighted out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import compress
from typing import NamedTuple

import numpy as np

from aleator.core.arrays import Array, Arrays, flatten, restore
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.parallel import on_cores, side_by_side
from aleator.core.seeds import subsample
from aleator.distributions.censoring import log_likelihood
from aleator.distributions.predictive import Predictive
from aleator.models.auto.blending import Blend, fit_mixture, fit_sharp
from aleator.models.auto.labels import LabelEffects
from aleator.models.auto.parts import PARTS
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.auto.retouching import Retouch
from aleator.models.folds import Fold, HeldOut, make_folds
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.predictors import WithMeans, means
from aleator.models.settings import AutoSettings
from aleator.training.devices import device_name, one_thread
from aleator.transforms.outliers import resolution, wild_targets, within_tail
from aleator.transforms.scaling import Scaling
from aleator.transforms.warping import Warp

# A part that explains less of the rows only blurs the others' mean and spread.
_MIN_SHARE = 0.03
# So does one whose CRPS is this many times the best part's.
_HOPELESS = 2.2
_SCORED_ROWS, _WORST_NLL = 2000, 20.0


class AutoState(NamedTuple):
    """A fitted `auto`.

    Attributes
    ----------
    parts
        Each part's state by its name. `blend` lists them in alphabetical order.
    target
        The scaling of the targets that are left after the `set_aside` wild ones.
    floor
        The least scale of a component, for a target that takes few values.
    """

    parts: dict[str, Arrays]
    blend: Blend
    labels: LabelEffects | None
    warp: Warp
    target: Scaling
    floor: float
    set_aside: int
    retouch: Retouch | None = None

    def unscaled(self, blended: Predictive) -> Predictive:
        return blended.affine(float(self.target.scale), self.target.centre)


@dataclass
class _Trial:
    """One task on its way to a fit: its transforms, and the parts that have fitted it so far."""

    rows: Screened
    labels: LabelEffects | None
    warp: Warp
    target: Scaling
    fits: dict[str, Fit] = field(default_factory=dict)
    held: dict[str, HeldOut[Predictive]] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)

    def add(self, name: str, fit: Fit) -> None:
        if fit.held_out and fit.held_out.predicted.is_finite():
            some = subsample(len(self.rows.plain.y), _SCORED_ROWS, self.rows.plain.seed, "scored")
            self.fits[name], self.held[name] = fit, fit.held_out
            self.scores[name] = _score(fit.held_out[np.sort(some)]) + 1e-300


def _score(held: HeldOut[Predictive]) -> float:
    """The CRPS; or with censored rows the exponential of the NLL, which is a width too."""
    rows = held.rows
    if rows.censored is None:
        return float(np.average(held.predicted.crps(rows.y), weights=rows.weights))
    logs = np.maximum(log_likelihood(held.predicted, rows.y, rows.censored), -_WORST_NLL)
    return float(np.exp(-np.average(logs, weights=rows.weights)))


class Auto(Model[AutoSettings]):
    def device_name(self) -> str:
        return device_name(self.device)

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        with on_cores(self.threads), one_thread():
            trials = side_by_side(self._prepare, tasks)

            def fit_part(name: str) -> None:
                side_by_side(fit_part, PARTS[name].after)
                if (PARTS[name].choice or name) in self.settings.parts:
                    part = self._part(name)
                    wanted = [trial for trial in trials if self._wants(name, part, trial)]
                    for trial, fit in zip(wanted, part.fit([t.rows for t in wanted]), strict=True):
                        trial.add(name, fit)

            awaited = {name for line in PARTS.values() for name in line.after}
            side_by_side(fit_part, [name for name in PARTS if name not in awaited])
            return side_by_side(self._conclude, trials)

    def predictor(self, state: Arrays) -> Predictor:
        auto = restore(AutoState, state)
        parts = [(self._part(name), auto.parts[name]) for name in sorted(auto.parts)]
        predictors = [part.predictor(its_state) for part, its_state in parts]

        retouched = auto.retouch and auto.retouch.predictor()

        def inputs(x: Array) -> tuple[list[Array], Array]:
            """Each part's, and the warped ones."""
            x = auto.labels.apply(x) if auto.labels else x
            warped = auto.warp.apply(x)
            return [warped if part.is_warped(its_state) else x for part, its_state in parts], warped

        def predict(x: Array) -> Predictive:
            of_parts, warped = inputs(x)
            predicted = [each(rows) for each, rows in zip(predictors, of_parts, strict=True)]
            blended = auto.blend.apply(predicted, auto.floor)
            return auto.unscaled(retouched(warped, blended) if retouched else blended)

        def blended_means(x: Array) -> Array:
            mean = auto.blend.shares @ list(map(means, predictors, inputs(x)[0]))
            return auto.target.centre + auto.target.scale * mean

        # A shift is in spreads, so it takes the whole distribution.
        return (
            predict
            if auto.retouch and auto.retouch.slopes[0]
            else WithMeans(predict, blended_means)
        )

    def explain(self, state: Arrays) -> str:
        auto = restore(AutoState, state)
        shares = sorted(
            zip(auto.blend.shares, sorted(auto.parts), strict=True), key=lambda s: -s[0]
        )
        parts = ", ".join(f"{self._part(name).title} {share:.0%}" for share, name in shares)
        spread = auto.blend.weights @ auto.blend.spreads
        sentences = [f"A blend of {parts}, with its spread scaled by {spread:.2f}."]
        if auto.retouch:
            sentences.append("It is retouched where its held-out errors show a pattern.")
        if warped := np.count_nonzero(auto.warp.width):
            sentences.append(f"Skewed inputs that were evened out: {warped}.")
        if auto.labels:
            count = auto.labels.effects.shape[1]
            sentences.append(f"Labels with many levels, known by each level's effect: {count}.")
        if auto.set_aside:
            sentences.append(
                f"Rows that the parts did not learn from, for their wild targets: {auto.set_aside}."
            )
        return " ".join(sentences)

    def _wants(self, name: str, part: Part, trial: _Trial) -> bool:
        if trial.rows.plain.training.censored is not None and not part.takes_censored:
            return False
        scores = {each: trial.scores[each] for each in PARTS[name].after if each in trial.scores}
        may_win = not self.settings.skip_parts or part.can_win(trial.rows, scores)
        return part.applies(trial.rows) and may_win

    def _part(self, name: str) -> Part:
        module, _, attribute = PARTS[name].path.partition(":")
        part: Part = getattr(import_module(module), attribute)(self.settings, self.device)
        return part

    def _warp(self, x: Array) -> Warp:
        return Warp.learn(x) if self.settings.warp else Warp.none(x.shape[1])

    def _prepare(self, task: Task) -> _Trial:
        warp = self._warp(task.x)
        wild = self._wild(warp.apply(task.x), task.training, task.seed)
        plain = replace(task, training=task.training[~wild])
        target = Scaling.standard(plain.y, plain.training.weights)
        plain = plain.changed(y=target.apply(plain.y), scale=float(target.scale))
        labels = None
        if found := LabelEffects.learn(make_folds(plain.training, task.seed, self.settings.folds)):
            labels, x = found
            plain, warp = plain.changed(x=x), self._warp(x)
        rows = Screened(plain, plain.changed(x=warp.apply(plain.x)), int(wild.sum()))
        return _Trial(rows, labels, warp, target)

    def _wild(self, x: Array, rows: Observations, seed: int) -> Array:
        if not self.settings.screen or rows.censored is not None:
            return np.zeros(len(rows), bool)
        wild = wild_targets(x, rows.y)
        if rows.original is not None:
            wild |= wild_targets(x, rows.original)
        return wild & ~within_tail(x, rows.y, wild, seed) if wild.any() else wild

    def _conclude(self, trial: _Trial) -> Fit:
        rows = trial.rows.plain.training
        if not trial.fits and rows.censored is not None:
            raise InputError('None of these parts fits censored rows. Add "linear" to the parts.')
        if not trial.fits:
            return Fit(None)
        floor = resolution(rows.y[rows.sides == 0])
        names, blend = self._weigh(trial, floor)
        parts = {name: trial.fits[name].state or {} for name in names}
        held = [trial.held[name][rows.recorded_rows] for name in names]
        blended, retouch = blend.apply([each.predicted for each in held], floor), None
        task = trial.rows.warped
        if self.settings.retouch and self.settings.calibrate:
            recorded, fold = task.training[rows.recorded_rows], held[0].fold
            folds = [Fold(recorded, np.flatnonzero(fold == k), k) for k in np.unique(fold)]
            retouch, blended = Retouch.learn(folds, blended, task.seed) or (None, blended)
        set_aside = trial.rows.set_aside
        state = AutoState(
            parts, blend, trial.labels, trial.warp, trial.target, floor, set_aside, retouch
        )
        parameters = sum(trial.fits[name].parameters for name in names)
        held_out = replace(held[0], predicted=state.unscaled(blended))
        return Fit(flatten(state), parameters, held_out=held_out)

    def _weigh(self, trial: _Trial, floor: float) -> tuple[list[str], Blend]:
        """The parts that are worth keeping, and their blend."""
        settings, task, names = self.settings, trial.rows.plain, sorted(trial.held)
        is_sharp, is_equal = settings.blend == "sharp", settings.weights == "equal"

        def fitted(names: list[str]) -> tuple[Blend, Array]:
            parts = [trial.held[name].predicted for name in names]
            return (fit_sharp if is_sharp else fit_mixture)(parts, task.training, task.seed, floor)

        if is_equal:
            spread = 1.0 if is_sharp else fitted(names)[0].spreads[0]
            blend = Blend.mixture(np.full(len(names), 1 / len(names)), spread)
        else:
            if is_sharp:
                names = [
                    n for n in names if trial.scores[n] <= _HOPELESS * min(trial.scores.values())
                ]
            blend, explained = fitted(names)
            if (explained < _MIN_SHARE).any():
                names = list(compress(names, explained >= _MIN_SHARE))
                blend, _ = fitted(names)
        ones = np.ones(len(names))
        return names, blend if settings.calibrate else blend._replace(spreads=ones, stretches=ones)

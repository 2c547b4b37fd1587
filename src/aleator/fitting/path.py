"""From rows in their units to a fitted model, and to its held-out predictions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from aleator.core.arrays import CHUNK_ROWS, Array
from aleator.core.errors import DivergedError
from aleator.core.observations import Observations
from aleator.core.parallel import on_cores
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.fitting.errors.fit import from_folds, from_summary, with_errors
from aleator.fitting.model import FittedModel
from aleator.fitting.sample import HeldOutSummary, TrainingSample
from aleator.fitting.standardising import Preprocessing, TrainingSet
from aleator.fitting.steps import Steps
from aleator.fitting.target_scale import TargetScale
from aleator.fitting.trend.learning import learn_trend
from aleator.models.folds import HeldOut, cross_fit, make_folds
from aleator.models.interface import Fit, Model, Task
from aleator.models.registry import refuse_untaken
from aleator.models.settings import Settings
from aleator.transforms.outliers import wild_targets

# A model has learned what a gap in an input means if this many training rows have one, and if its
# 90 % intervals cover this share of them.
_GAPS_TO_LEARN, _GAP_COVERAGE = 10, 0.8
# Fewer gaps are heeded if their rows all err one way without that, by so many standard errors.
_TELLING_GAPS = 3.0


def fit_models(model: Model[Any], sets: Sequence[TrainingSet]) -> list[FittedModel]:
    """Fit the model to each set, learning all preprocessing from that set's training rows."""
    fits = _without_errors(model, sets)
    if not model.target.error_model:
        return fits
    return [each if each.fit.state is None else with_error_model(each) for each in fits]


def with_error_model(fitted: FittedModel) -> FittedModel:
    """The fit itself if it has one. Otherwise a copy that does, which is made once."""
    if fitted.errors is None and "with errors" not in fitted.derived:
        made = fitted.fit.held_out
        held = from_folds(fitted, made) if made else from_summary(fitted, held_out(fitted))
        fitted.derived["with errors"] = with_errors(fitted, held)
    found: FittedModel = fitted.derived.get("with errors", fitted)
    return found


def held_out(fitted: FittedModel) -> HeldOutSummary:
    """Of the sample's rows, before any error model. It is worked out once, and kept with them."""
    sample = fitted.sample
    if sample.held_out is None:
        made = fitted.fit.held_out
        predicted = _from_its_folds(fitted, made) if made else _from_new_folds(fitted)
        predicted = fitted.steps.rounded(predicted) if fitted.steps else predicted
        sample.held_out = HeldOutSummary.of(predicted, sample.rows)
    return sample.held_out


def _without_errors(model: Model[Any], sets: Sequence[TrainingSet]) -> list[FittedModel]:
    unfitted, tasks = zip(*(_prepare(model, given) for given in sets), strict=True)
    fitted = [replace(each, fit=fit) for each, fit in zip(unfitted, model.fit(tasks), strict=True)]
    return [
        each.changed(learned_gaps=_learned_gaps(each, given))
        for each, given in zip(fitted, sets, strict=True)
    ]


def _prepare(model: Model[Any], given: TrainingSet) -> tuple[FittedModel, Task]:
    refuse_untaken(model, given.training.arrays())
    rows, seed = replace(given.training, positions=given.training.table_positions), given.seed
    if rows.recorded is None:
        rows = rows.recording(subsample(len(rows), None, seed, "record"))
    given = replace(given, training=rows)
    step, scale, trend = Preprocessing.learn(given), None, None
    has_law = any(each.has_law for each in given.known)
    steps = None if has_law else _steps(rows, step, model.target)
    if has_law:
        scale = TargetScale.for_laws(rows, model.target)
    elif steps or model.target.target_link != "none" or model.target.target_bounds is not None:
        scale = TargetScale.learn(replace(rows, x=step.apply(rows.x)), model.target, seed, steps)
    linked = given
    if scale:
        validation = given.validation and scale.apply(given.validation, seed)
        linked = replace(given, training=scale.apply(rows, seed), validation=validation)
    if given.known:
        trend = learn_trend(linked.training, given.known, seed)
        step = Preprocessing.learn(given, trend.index)
    if scale and len(scale.piles):
        with on_cores(model.threads):
            scale = scale.with_classifier(replace(rows, x=step.apply(rows.x)), seed)
    steps = steps._replace(low=scale.bounds[0], high=scale.bounds[1]) if steps and scale else None
    step, sample = step.with_target(linked), TrainingSample.of(rows, seed)
    fitted = FittedModel(model, given.clipping, step, Fit(None), scale, sample)
    return replace(fitted, known=given.known, trend=trend, steps=steps), step.task(linked)


def _steps(rows: Observations, preprocessing: Preprocessing, settings: Settings) -> Steps | None:
    """Mistakes need not lie on the scale."""
    if settings.target_steps == "none":
        return None
    if settings.wild_values == "mistakes":
        rows = rows[~wild_targets(preprocessing.apply(rows.x), rows.y)]
    return Steps.of(rows)


def _from_its_folds(fitted: FittedModel, made: HeldOut[Predictive]) -> Predictive:
    """The model never trained on the rows that it skipped, so it predicts those as it is."""
    rows = fitted.sample.rows
    is_made = np.isin(rows.table_positions, made.rows.table_positions)
    masses = fitted.masses(fitted.preprocessing.apply(rows.x[is_made]))
    parts = [fitted.in_units(made.predicted, masses)]
    parts += [] if is_made.all() else [fitted.in_units(*fitted.latent(rows.x[~is_made]))]
    return Predictive.concatenate(parts)[np.argsort(np.argsort(~is_made, kind="stable"))]


def _from_new_folds(fitted: FittedModel) -> Predictive:
    seed = fitted.sample.seed
    folds = make_folds(fitted.sample.rows, seed)
    sets = [TrainingSet(fold.training, seed, None, fitted.clipping, fitted.known) for fold in folds]
    fits = _without_errors(fitted.model, sets)
    return cross_fit(folds, lambda fold: fits[fold.number].free().predict(fold.held.x)).predicted


def _learned_gaps(fitted: FittedModel, given: TrainingSet) -> Array:
    rows: Observations = given.training
    count = np.isnan(rows.x).sum(axis=0)
    many, few = count >= _GAPS_TO_LEARN, (count > 1) & (count < _GAPS_TO_LEARN)
    if fitted.fit.state is None:
        return many

    def with_gaps(inputs: Array) -> Observations:
        gappy = rows[np.flatnonzero(np.isnan(rows.x[:, inputs]).any(axis=1))]
        return gappy.sampled(CHUNK_ROWS, given.seed, "gaps")

    with suppress(DivergedError):
        if len(gappy := with_gaps(many)):
            lower, upper = fitted.predict(gappy.x).interval(0.9)
            missing, slack = np.isnan(gappy.x), 1e-3 * rows.y.std()
            covered = (lower - slack <= gappy.y) | (gappy.sides > 0)
            covered &= (gappy.y <= upper + slack) | (gappy.sides < 0)
            many &= covered @ missing.astype(int) >= _GAP_COVERAGE * missing.sum(axis=0)
        if len(gappy := with_gaps(few)):
            fitted.get_ready()
            averaged = fitted.changed(learned_gaps=many).predict(gappy.x)
            scores = HeldOutSummary.of(averaged, gappy).normal_scores()[0].clip(-3, 3)
            many |= few & (np.abs(scores @ np.isnan(gappy.x)) > _TELLING_GAPS * np.sqrt(count))
    return many

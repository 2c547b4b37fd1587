"""From a fit and its held-out predictions to its error model."""

import numpy as np
from scipy.special import ndtri

from aleator.core.arrays import Array
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive
from aleator.fitting.errors.model import ErrorModel, Standardised
from aleator.fitting.model import FittedModel
from aleator.fitting.sample import HeldOutSummary
from aleator.models.folds import HeldOut, cross_fit, make_folds

# Beyond this normal score, a level has too few digits to say how large the error was.
_RAREST = 4.5


def with_errors(fitted: FittedModel, held: HeldOut[Predictive]) -> FittedModel:
    """`held` has the rows that are in no pile, with standardised and linked targets."""
    # A new row with such a gap is averaged over it, so these errors say nothing of any answer.
    is_complete = np.asarray(~fitted.open_gaps(held.rows.x).any(axis=1))
    if 0.5 < is_complete.mean() < 1:
        held = HeldOut(held.rows[is_complete], held.fold[is_complete], held.predicted[is_complete])
    errors = ErrorModel.fit(
        held.rows,
        Standardised.of(held.predicted),
        held.fold,
        fitted.latent_mean,
        fitted.sample.seed,
    )
    if fitted.model.target.wild_values == "mistakes":
        errors = errors.without_wild()
    fitted = fitted.changed(errors=errors)
    if fitted.scale and fitted.model.target.target_bounds == "infer":
        target = fitted.preprocessing.target
        latent = held.predicted.affine(float(target.scale), target.centre)
        fitted = fitted.changed(scale=fitted.scale.without_idle_bounds(fitted.sample.rows, latent))
    return fitted


def from_folds(fitted: FittedModel, made: HeldOut[Predictive]) -> HeldOut[Predictive]:
    """From the model's own folds. The whole model predicts the rows that it never trained on."""
    rows = fitted.linked(fitted.sample.rows)
    is_made = np.isin(rows.table_positions, made.rows.table_positions)
    fold = np.full(len(rows), -1)
    fold[is_made] = made.fold
    parts = [made.predicted, *([] if is_made.all() else [fitted.latent(rows.x[~is_made])[0]])]
    order = np.argsort(np.argsort(~is_made, kind="stable"))
    return HeldOut(rows, fold, Predictive.concatenate(parts)[order])


def from_summary(fitted: FittedModel, summary: HeldOutSummary) -> HeldOut[Predictive]:
    """Gaussians with the fit's spread, placed so that each row has its held-out level."""
    sample = fitted.sample
    rows, fold = fitted.linked(sample.rows), fold_numbers(fitted)
    kept = np.isin(sample.rows.table_positions, rows.table_positions)
    latent, masses = fitted.latent(rows.x)
    model, piles = Standardised.of(latent), fitted.piles
    level = np.where(rows.sides > 0, summary.low[kept], summary.high[kept])
    # A value on a scale lies somewhere within its step.
    within = stream(sample.seed, "within steps").random(len(rows)) * bool(fitted.steps)
    level = level - within * (summary.high - summary.low)[kept]
    below = (masses * (piles < sample.rows.y[kept, None])).sum(axis=1)
    score: Array = ndtri(np.clip((level - below) / (1 - masses.sum(axis=1)), 1e-6, 1 - 1e-6))
    plain = (rows.y - model.centre) / model.spread
    score = np.where((np.abs(score) > _RAREST) & (np.abs(plain) > np.abs(score)), plain, score)
    if rows.groups is not None:
        # A fit without one of few batches is surer than the whole fit, which need not pay for that.
        lower, upper = fitted.in_units(latent, masses).interval(0.9)
        score *= np.minimum((summary.upper - summary.lower)[kept] / (upper - lower + 1e-300), 1)
    return HeldOut(
        rows, fold[kept], Predictive.gaussian(rows.y - score * model.spread, model.spread**2)
    )


def fold_numbers(fitted: FittedModel) -> Array:
    """Of the sample's rows, as `held_out` parts them."""
    return cross_fit(make_folds(fitted.sample.rows, fitted.sample.seed), lambda f: f.held_at).fold

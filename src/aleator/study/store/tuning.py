"""Choosing a model's settings for each cell, on validation rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aleator.core.errors import DivergedError
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.data.table import RowSets
from aleator.evaluation.scores import log_scores
from aleator.fitting.model import FittedModel
from aleator.models.folds import hold_out
from aleator.models.interface import Model
from aleator.study.store.predictions import fit_variants
from aleator.transforms.clipping import Clipping

_VALIDATION_FRACTION = 0.2


def fit_tuned(
    trials: Sequence[Model[Any]],
    variants: Sequence[RowSets],
    seeds: Sequence[int],
    clippings: Sequence[Clipping],
) -> list[tuple[int, FittedModel]]:
    """For each variant, the trial with the lowest NLL on validation rows, and its fit.

    A variant without such rows lends a fifth of its training rows. No trial sees the rows that
    judge it, not even to stop early. The winner is then fitted as an untuned model would be.
    """
    chosen = [0] * len(variants)
    if len(trials) > 1:
        training, judges = zip(*map(_parted, variants, seeds), strict=True)
        sets = [{"training": rows} for rows in training]
        losses = [list(map(_loss, fit_variants(m, sets, seeds, clippings), judges)) for m in trials]
        chosen = np.argmin(losses, axis=0).tolist()
    fits: dict[int, FittedModel] = {}
    for trial in set(chosen):
        some = [index for index, each in enumerate(chosen) if each == trial]
        theirs: list[list[Any]] = [[each[i] for i in some] for each in (variants, seeds, clippings)]
        fits.update(zip(some, fit_variants(trials[trial], *theirs), strict=True))
    return [(trial, fits[index]) for index, trial in enumerate(chosen)]


def _parted(variant: RowSets, seed: int) -> tuple[Observations, Observations]:
    rows = variant["training"]
    if "validation" in variant:
        return rows, variant["validation"]
    kept, held = hold_out(rows, _VALIDATION_FRACTION, stream(seed, "tuning"))
    return rows[np.sort(kept)], rows[held]


def _loss(fitted: FittedModel, rows: Observations) -> float:
    try:
        losses = log_scores(fitted.predict(rows.x), rows.y, (), rows.censored)
    except DivergedError:
        return np.inf
    return float(np.nan_to_num(np.average(losses, weights=rows.weights), nan=np.inf))

"""A fit to a whole table: one model for each target, and the dependence between their errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream, subsample
from aleator.fitting import conformal
from aleator.fitting.model import FittedModel
from aleator.fitting.path import fit_models, held_out
from aleator.fitting.standardising import TrainingSet
from aleator.models.folds import hold_out
from aleator.models.interface import Model
from aleator.transforms.clipping import Clipping
from aleator.transforms.columns import Column

# So many rows without any dependence are added to those that two targets share.
_PRIOR_ROWS, _LEAST_EIGENVALUE = 3, 0.005


class FitOptions(NamedTuple):
    """The parameters of `Regressor` with which a fit was made, but for the model's settings."""

    model: str
    limit: float
    clip: str
    calibration_fraction: float
    random_state: int | None

    @property
    def clipping(self) -> Clipping:
        return Clipping(self.limit, self.clip)


@dataclass
class FittedTable:
    """All that a `Regressor` learns, and that a saved model holds.

    Attributes
    ----------
    correlation
        Of the normal scores of the targets' errors, in the order of `targets`.
    inputs, names, columns
        The number of columns; and after a fit to a data frame, their names and treatment.
    reading
        How `aleator fit` read its file.
    """

    options: FitOptions
    targets: dict[str, FittedModel]
    correlation: Array
    inputs: int
    names: list[str] | None
    columns: list[Column] | None
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def first(self) -> FittedModel:
        return next(iter(self.targets.values()))


def fit_targets(
    model: Model[Any], tables: Mapping[str, Observations], seed: int, options: FitOptions
) -> dict[str, FittedModel]:
    """Each table has all rows, with NaN for a gap in its target, and the weights as given."""
    sets, kept_back = [], []
    for table in tables.values():
        rows = replace(table, positions=table.table_positions)[~np.isnan(table.y)]
        rows = rows.with_censoring(rows.sides).for_fitting()
        kept, others = np.arange(len(rows)), np.arange(0)
        if options.calibration_fraction and rows.censored is not None:
            raise InputError(
                "Conformal intervals need measured rows, and some are censored. Do without them."
            )
        if options.calibration_fraction:
            kept, others = hold_out(rows, options.calibration_fraction, stream(seed, "calibration"))
        turns = subsample(len(table), None, seed, "record")[rows.table_positions[kept]]
        sets.append(TrainingSet(rows[kept].recording(turns), seed, None, options.clipping))
        kept_back.append(rows[others].thinned())
    targets = {}
    for name, fitted, rows in zip(tables, fit_models(model, sets), kept_back, strict=True):
        fitted.predict(fitted.sample.rows.x[:1])  # a fit that diverged fails here
        if len(rows):
            fitted = replace(
                fitted, calibration=conformal.residuals(fitted.predict(rows.x), rows.y)
            )
        targets[name] = fitted
    return targets


def error_correlation(targets: Sequence[FittedModel]) -> Array:
    """From the held-out rows that each pair of targets shares."""
    matrix = np.eye(len(targets))
    for (i, one), (j, other) in combinations(enumerate(targets), 2):
        ours, theirs = (each.sample.rows.table_positions for each in (one, other))
        _, first, second = np.intersect1d(ours, theirs, return_indices=True)
        scores = [held_out(each).normal_scores()[0] for each in (one, other)]
        pair = np.array([scores[0][first], scores[1][second]])
        moments = (pair * one.sample.rows.counts[first]) @ pair.T + 1e-9 * np.eye(2)
        cosine = moments[0, 1] / np.sqrt(moments[0, 0] * moments[1, 1])
        kept = len(first) / (len(first) + _PRIOR_ROWS * (1 - cosine**2))
        matrix[i, j] = matrix[j, i] = kept * cosine
    # Pairs from different rows need not agree with each other.
    values, vectors = np.linalg.eigh(matrix)
    matrix = vectors * np.maximum(values, _LEAST_EIGENVALUE) @ vectors.T
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))

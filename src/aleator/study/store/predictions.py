"""Fitting a model to variants and predicting on their rows: what is stored for a cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.observations import Observations
from aleator.data.table import RowSets
from aleator.distributions.predictive import Predictive
from aleator.fitting.model import FittedModel
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.models.interface import Model
from aleator.transforms.clipping import NO_CLIPPING, Clipping

# Training rows are in random order, and this many of them give a training score.
_MAX_TRAINING = 500
_BROADCAST = ("scale", "weight", "df", "model_variance")


def fit_variants(
    model: Model[Any],
    variants: Sequence[RowSets],
    seeds: Sequence[int],
    clippings: Sequence[Clipping] | None = None,
) -> list[FittedModel]:
    sets = []
    for rows, seed, clipping in zip(
        variants, seeds, clippings or [NO_CLIPPING] * len(seeds), strict=True
    ):
        validation = rows["validation"].for_fitting() if "validation" in rows else None
        sets.append(TrainingSet(rows["training"].for_fitting(), seed, validation, clipping))
    return fit_models(model, sets)


def predict_sets(fitted: FittedModel, variant: RowSets, table_rows: int) -> Arrays:
    """For each set of rows: its targets and positions, and the predictive distribution."""
    known = set(_fingerprints(variant["training"]))
    arrays: Arrays = {}
    for name, rows in variant.items():
        rows = _stored(name, rows)
        fields = fitted.predict(rows.x).arrays()
        compact = {
            field: _collapsed(a) if field in _BROADCAST else a for field, a in fields.items()
        }
        copied = [row in known for row in _fingerprints(rows)]
        about = {
            "y": rows.y,
            "row": rows.table_positions,
            "share": np.array(len(rows) / table_rows),
            "copied": np.array(copied),
            "input_means": _input_means(rows),
        }
        if rows.weights is not None:
            about["weight"] = rows.weights
        if rows.censored is not None:
            about["censored"] = rows.censored
            about["copied"] &= rows.censored == 0
        arrays |= nest(name, about | nest("predictive", compact))
    return arrays


def has_rows(arrays: Arrays, variant: RowSets) -> bool:
    """Whether a stored cell saw these rows, up to rounding. Format 1 holds no trace of inputs."""
    for name, rows in variant.items():
        rows = _stored(name, rows)
        now = {"row": rows.table_positions, "y": rows.y, "input_means": _input_means(rows)}
        then = {"input_means": now["input_means"]} | unnest(name, arrays)
        for field, values in now.items():
            if field not in then or then[field].shape != values.shape:
                return False
            if not np.allclose(then[field], values, rtol=1e-7, atol=1e-12, equal_nan=True):
                return False
    return True


def _stored(name: str, rows: Observations) -> Observations:
    return rows[:_MAX_TRAINING] if name == "training" else rows


def _input_means(rows: Observations) -> Array:
    return np.abs(np.nan_to_num(rows.x)).mean(axis=0)


def stored_predictive(arrays: Arrays, name: str) -> Predictive:
    return Predictive.mixture(**unnest(f"{name}/predictive", arrays))


def _fingerprints(rows: Observations) -> list[bytes]:
    return [row.tobytes() for row in np.column_stack([rows.x, rows.y])]


def _collapsed(array: Array) -> Array:
    """One number for an array that repeats it."""
    return np.array(array.flat[0]) if (array == array.flat[0]).all() else array

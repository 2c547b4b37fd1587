"""The targets of one fit: from what a user gives to one set of rows for each, and back."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from aleator.core.arrays import Array, Arrays, nest, unnest
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream, subsample
from aleator.fitting import conformal
from aleator.fitting.path import FittedModel, TrainingSet, fit_models
from aleator.fitting.sample import Record
from aleator.models.folds import hold_out
from aleator.models.interface import Model
from aleator.transforms.clipping import Clipping


class Target(NamedTuple):
    """`calibration` has conformal residuals, if any. A model of format 1 has no record."""

    name: str
    fitted: FittedModel
    calibration: Array
    kept: Record | None

    @property
    def record(self) -> Record:
        if self.kept is None:
            raise InputError("This model was saved without its training rows. Fit it again.")
        return self.kept

    def arrays(self) -> Arrays:
        record = nest("record", self.kept.arrays() if self.kept else {})
        return nest("model", self.fitted.arrays()) | {"calibration": self.calibration} | record

    @classmethod
    def from_arrays(cls, name: str, model: Model[Any], clipping: Clipping, arrays: Arrays) -> Self:
        fitted, own = (
            FittedModel.from_arrays(model, unnest("model", arrays)),
            unnest("record", arrays),
        )
        record = Record.from_arrays(fitted, clipping, own) if own else None
        return cls(name, fitted, arrays["calibration"], record)


def several(y: ArrayLike) -> pd.DataFrame | None:
    """The targets, if there are two or more."""
    shape = getattr(y, "shape", None) or np.asarray(y).shape
    if len(shape) != 2 or shape[1] < 2:
        return None
    frame = pd.DataFrame(y).rename(columns=str)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f'Two targets are named "{name}". Rename one.')
    for name, values in frame.infer_objects().items():
        if (
            not pd.api.types.is_numeric_dtype(values)
            or np.isinf(values.dropna().astype(float)).any()
        ):
            raise InputError(f'The target "{name}" must hold finite numbers, and NaN for a gap.')
        if values.count() < 2:
            raise InputError(f'The target "{name}" has fewer than two values. Leave it out.')
    return frame


def censoring(censored: Any, names: Sequence[str], rows: int) -> Array:
    """Shape (rows, targets). A data frame names the targets that it speaks of."""
    if censored is None:
        return np.zeros((rows, len(names)))
    if len(names) > 1 and isinstance(censored, pd.DataFrame):
        censored = censored.rename(columns=str)
        for name in censored.columns.difference(names):
            raise InputError(f'censored has the column "{name}", which is not a target.')
        censored = censored.reindex(columns=names, fill_value=0).astype(float)
    sides = np.asarray(censored)
    if sides.shape != (rows, len(names)) and (sides.shape, len(names)) != ((rows,), 1):
        each = f" and each of {len(names)} targets" if len(names) > 1 else ""
        raise InputError(
            f"Give censored one value for each of {rows} rows{each}, not {sides.shape}."
        )
    return sides.reshape(rows, -1)


def labels(groups: ArrayLike | None) -> Array | None:
    if groups is None:
        return None
    values = np.asarray(groups)
    if values.size != len(values):
        raise InputError("groups takes one label for each row. Join its columns into one.")
    values = values.ravel()
    codes, distinct = pd.factorize(values, sort=True)
    if values.dtype.kind == "f" and (values % 1 > 0).any() and len(distinct) > 0.8 * len(values):
        warnings.warn(
            "The third argument of fit is groups, and these look like weights. If they are, give "
            "them as sample_weight.",
            stacklevel=3,
        )
    return codes


def fit_targets(
    model: Model[Any],
    tables: dict[str, Observations],
    seed: int,
    clipping: Clipping,
    calibration_fraction: float,
) -> list[Target]:
    """Each table has all rows, with NaN for a gap in its target, and the weights as given."""
    sets, places, held = [], [], []
    for table in tables.values():
        rows, positions = _usable(table)
        kept, others = np.arange(len(rows)), np.arange(0)
        if calibration_fraction and rows.censored is not None:
            raise InputError(
                "Conformal intervals need measured rows, and some are censored. Do without them."
            )
        if calibration_fraction:
            rng = stream(seed, "calibration")
            kept, others = hold_out(len(rows), calibration_fraction, rng, rows.groups)
        turns = subsample(len(table), None, seed, "record")[positions[kept]]
        sets.append(TrainingSet(rows[kept].recording(turns), seed, None, clipping))
        places.append(positions[kept])
        held.append(rows[others].thinned())
    targets = []
    for name, fitted, given, positions, rows in zip(
        tables, fit_models(model, sets), sets, places, held, strict=True
    ):
        record = Record.of(fitted, given, positions)
        record.fitted.predict(given.training.x[:1])  # a fit that diverged fails here
        residuals = (
            conformal.residuals(record.fitted.predict(rows.x), rows.y) if len(rows) else np.empty(0)
        )
        targets.append(Target(name, record.fitted, residuals, record))
    return targets


def _usable(table: Observations) -> tuple[Observations, Array]:
    positions = np.flatnonzero(~np.isnan(table.y))
    given = table[positions]
    rows = Observations(given.x, given.y, given.groups).with_censoring(given.sides)
    if given.weights is None:
        return rows, positions
    return rows.weighted(given.weights), positions[given.weights > 0]

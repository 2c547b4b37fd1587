"""A fit to a whole table: one model for each target, and the dependence between their errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream, subsample
from aleator.fitting import conformal
from aleator.fitting.compact import CompactModel, needs_companion
from aleator.fitting.dependence import Dependence
from aleator.fitting.model import FittedModel
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.fitting.trend.laws import Known, knowledge
from aleator.models.folds import hold_out
from aleator.models.interface import Model
from aleator.transforms.clipping import Clipping
from aleator.transforms.columns import Column, positions

Answering = FittedModel | CompactModel

# The fewest rows that weighted ones may count for.
_LEAST_SIZE = 4


class FitOptions(NamedTuple):
    """The parameters of `Regressor` with which a fit was made, but for the model's settings."""

    model: str
    limit: float
    clip: str
    calibration_fraction: float
    random_state: int | None
    monotone: dict[str, int] | None = None
    laws: dict[str, str] | None = None

    @property
    def clipping(self) -> Clipping:
        return Clipping(self.limit, self.clip)


@dataclass
class FittedTable:
    """All that a `Regressor` learns, and that a saved model holds.

    Attributes
    ----------
    settings
        All of the model's, so that a later change of defaults does not reach this fit.
    targets
        Compact models, if a saved model was loaded without its companion.
    inputs, names, columns
        The number of columns; and after a fit to a data frame, their names and treatment.
    reading
        How `aleator fit` read its file.
    """

    options: FitOptions
    settings: dict[str, Any]
    targets: Mapping[str, Answering]
    dependence: Dependence
    inputs: int
    names: list[str] | None
    columns: list[Column] | None
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def first(self) -> Answering:
        return next(iter(self.targets.values()))

    @property
    def known(self) -> tuple[Known, ...]:
        return knowledge(self.options.monotone, self.options.laws, self.columns, self.inputs)

    @property
    def labels(self) -> dict[str, Array]:
        """The indicators of each column of text."""
        inputs = positions(self.columns) if self.columns else {}
        return {c.name: inputs[c.name] for c in self.columns or () if c.kind == "text"}

    @property
    def used_columns(self) -> list[Column]:
        """After a fit to an array, they are numbers with scikit-learn's names."""
        if self.columns:
            return [column for column in self.columns if column.kind != "unused"]
        extent = self.first.extent
        ends = (extent.low, extent.high) if extent else np.outer([-1, 1], [np.inf] * self.inputs)
        return [
            Column(f"x{i}", "number", float(low), float(high))
            for i, (low, high) in enumerate(zip(*ends, strict=True))
        ]

    def whole(self, question: str) -> dict[str, FittedModel]:
        """The targets, for a question that the compact models cannot answer."""
        if isinstance(self.first, CompactModel):
            raise needs_companion(question)
        return {name: each for name, each in self.targets.items() if isinstance(each, FittedModel)}


def fit_targets(
    model: Model[Any],
    tables: Mapping[str, Observations],
    seed: int,
    options: FitOptions,
    known: tuple[Known, ...],
) -> dict[str, FittedModel]:
    """Each table has all rows, with NaN for a gap in its target, and the weights as given."""
    sets, kept_back = [], []
    for table in tables.values():
        rows = replace(table, positions=table.table_positions)[~np.isnan(table.y)]
        rows = rows.with_censoring(rows.sides).for_fitting()
        if rows.size < min(_LEAST_SIZE, len(rows) / 5):
            raise InputError(
                f"With these weights, {len(rows):,} rows count for {rows.size:.1f}, which is too "
                "few to learn a scatter from. Correct the largest weights, or give none."
            )
        kept, others = np.arange(len(rows)), np.arange(0)
        if options.calibration_fraction and rows.censored is not None:
            raise InputError(
                "Conformal intervals need measured rows, and some are censored. Do without them."
            )
        if options.calibration_fraction:
            kept, others = hold_out(rows, options.calibration_fraction, stream(seed, "calibration"))
        turns = subsample(len(table), None, seed, "record")[rows.table_positions[kept]]
        sets.append(TrainingSet(rows[kept].recording(turns), seed, None, options.clipping, known))
        kept_back.append(rows[others].thinned())
    targets = {}
    for name, fitted, rows in zip(tables, fit_models(model, sets), kept_back, strict=True):
        fitted.predict(fitted.sample.rows.x[:1])  # a fit that diverged fails here
        if len(rows):
            fitted = fitted.changed(calibration=conformal.residuals(fitted.predict(rows.x), rows.y))
        targets[name] = fitted
    return targets

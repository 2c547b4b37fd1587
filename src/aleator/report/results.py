"""What a notebook may ask about a finished, or partly finished, run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from aleator.data.table import RowSets, Table
from aleator.distributions.predictive import Predictive
from aleator.study.config.schema import Study
from aleator.study.jobs.preparing import read_variants
from aleator.study.jobs.scoring import read_table
from aleator.study.planning.cells import Cell
from aleator.study.planning.plan import Plan
from aleator.study.store.predictions import stored_predictive


@dataclass(frozen=True)
class StudyResults:
    """`all_scores` has a row for every planned cell, and `scores` for those that finished."""

    plan: Plan
    study: Study
    all_scores: pd.DataFrame
    noise: pd.DataFrame

    @classmethod
    def load(cls, plan: str, study: str, scores: list[str], noise: list[str]) -> Self:
        """From the parameters that the workflow gives a notebook."""
        loaded = Plan.load(Path(plan))
        return cls(loaded, loaded.studies[study], _joined(scores), _joined(noise))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.all_scores[self.all_scores["status"] == "done"]

    def cell(self, key: str) -> Cell:
        return self._cells[key]

    @cached_property
    def _cells(self) -> dict[str | None, Cell]:
        return {cell.key: cell for cell in self.plan.cells_shown_in(self.study)}

    def showcase(self, label: str) -> pd.Series:
        """One cell to draw: that label if it ran, at the largest size and the first seed."""
        rows = self.scores.assign(other=self.scores["label"] != label)
        order = {"other": True, "n_samples": False, "seed": True}
        return rows.sort_values(list(order), ascending=list(order.values())).iloc[0]

    def predictive(self, key: str, rows: str) -> Predictive:
        return stored_predictive(self.plan.store.read(key)[1], rows)

    def rows(self, key: str) -> RowSets:
        variant = self.cell(key).variant
        return read_variants([variant], self.plan.variants_path(variant.dataset))[0]

    def table(self, key: str | None = None) -> Table:
        key = key or self.scores["key"].iloc[0]
        return Table.load(self.cell(key).variant.dataset.path)


def _joined(paths: list[str]) -> pd.DataFrame:
    tables = [read_table(Path(path)) for path in paths]
    return pd.concat([table for table in tables if not table.empty] or tables, ignore_index=True)

"""What a notebook may ask about a finished, or partly finished, run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from aleator.data.table import RowSets, Table
from aleator.distributions.predictive import Predictive
from aleator.study.cells import Cell
from aleator.study.config import Study
from aleator.study.plan import Plan
from aleator.study.predictions import stored_predictive
from aleator.study.preparing import read_variants
from aleator.study.scoring import read_table


@dataclass(frozen=True)
class StudyResults:
    """`all_scores` has a row for every planned cell, and `scores` for those that finished."""

    plan: Plan
    study: Study
    all_scores: pd.DataFrame
    noise: pd.DataFrame

    @classmethod
    def load(cls, plan: str, study: str, scores: str, noise: str) -> Self:
        """From the parameters that the workflow gives a notebook."""
        loaded = Plan.load(Path(plan))
        return cls(loaded, loaded.studies[study], read_table(Path(scores)), read_table(Path(noise)))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.all_scores[self.all_scores["status"] == "done"]

    def cell(self, key: str) -> Cell:
        return next(cell for cell in self.plan.cells[self.study.name] if cell.key == key)

    def predictive(self, key: str, rows: str) -> Predictive:
        return stored_predictive(self.plan.store.read(key)[1], rows)

    def rows(self, key: str) -> RowSets:
        variant = self.cell(key).variant
        return read_variants([variant], self.plan.variants_path(variant.dataset))[0]

    def table(self, key: str) -> Table:
        return Table.load(self.cell(key).variant.dataset.path)

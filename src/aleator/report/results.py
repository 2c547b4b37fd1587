"""What a notebook may ask about a finished, or partly finished, run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from aleator.data.table import RowSets, Table
from aleator.distributions.predictive import Predictive
from aleator.evaluation.comparison import finished
from aleator.study.config.schema import Study
from aleator.study.jobs.preparing import read_variants
from aleator.study.jobs.scoring import read_table
from aleator.study.planning.cells import Cell
from aleator.study.planning.plan import Plan
from aleator.study.store.predictions import stored_predictive


@dataclass(frozen=True)
class StudyResults:
    """The scores, noise estimates and stored predictions of one study.

    A notebook starts with one, as `results`. `scores` has a row for each finished cell and test
    set, with the columns of `scores.csv`; `all_scores` also has the cells that did not finish.
    `noise` has Algorithm 1's estimates, `study` the study's config and `plan` the whole run's.
    Methods that take a `key` want a value of the column `key` of `scores`.
    """

    plan: Plan
    study: Study
    all_scores: pd.DataFrame
    noise: pd.DataFrame

    @classmethod
    def load(cls, plan: str, study: str, scores: list[str], noise: list[str]) -> Self:
        """Read a study's results, from the four parameters that the workflow gives a notebook.

        `plan` is the path of the saved plan and `study` a study's name. `scores` and `noise` have
        the path of a CSV file for each study that it shows.
        """
        loaded = Plan.load(Path(plan))
        return cls(loaded, loaded.studies[study], _joined(scores), _joined(noise))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The rows of `all_scores` whose cells finished."""
        return finished(self.all_scores)

    def cell(self, key: str) -> Cell:
        """The planned cell: its variant of the data, its model with settings, and its clipping."""
        return self._cells[key]

    @cached_property
    def _cells(self) -> dict[str | None, Cell]:
        return {cell.key: cell for cell in self.plan.cells_shown_in(self.study)}

    def showcase(self, label: str) -> pd.Series:
        """A row of `scores` to draw: this label's if it ran, at the largest size and first seed."""
        rows = self.scores.assign(other=self.scores["label"] != label)
        order = {"other": True, "n_samples": False, "seed": True}
        return rows.sort_values(list(order), ascending=list(order.values())).iloc[0]

    def predictive(self, key: str, rows: str) -> Predictive:
        """A cell's predictive distribution on one of its sets of `rows`, such as "untouched".

        Of the training rows, only the first 500 are stored.
        """
        return stored_predictive(self.plan.store.read(key)[1], rows)

    def rows(self, key: str) -> RowSets:
        """A cell's observations, by set.

        Every cell has "training" and "untouched", the test rows without added noise. Some have
        "validation", "contaminated" (test rows with added noise) and "grid" (inputs for figures).
        """
        variant = self.cell(key).variant
        return read_variants([variant], self.plan.variants_path(variant.dataset))[0]

    def table(self, key: str | None = None) -> Table:
        """The whole table from which a cell's rows were drawn; by default, the first cell's."""
        key = key or self.scores["key"].iloc[0]
        return Table.load(self.cell(key).variant.dataset.path)


def _joined(paths: list[str]) -> pd.DataFrame:
    tables = [read_table(Path(path)) for path in paths]
    return pd.concat([table for table in tables if not table.empty] or tables, ignore_index=True)

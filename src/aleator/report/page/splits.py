"""Which rows a study tests on, and which tables it left out."""

from collections.abc import Iterator

import pandas as pd

from aleator.data.regions import CLUSTERS, held_out_region
from aleator.data.table import Table
from aleator.report.page.blocks import counted
from aleator.study.config.schema import Study
from aleator.study.planning.plan import Plan

_TEST_ROWS = {
    "range": "the rows above the upper quartile of {column}, beyond all training rows",
    "cluster": f"one of {CLUSTERS} clusters of the numeric inputs, which has no training rows",
    "group": "rows whose {column} is that of no training row",
    "time": "rows that are later by {column} than all training rows",
}


def split_notes(plan: Plan, study: Study, scores: pd.DataFrame) -> Iterator[str]:
    """Nothing for a random split of every table."""
    split, own = study.splitting, scores[scores["study"] == study.name]
    if split.kind in _TEST_ROWS:
        column = f'"{split.column}"' if split.column else "the input that the target follows most"
        rows = _TEST_ROWS[split.kind].format(column=column)
        text = f"The split is by {split.kind}: each fit is tested on {rows}."
        datasets = {cell.variant.dataset for cell in plan.cells[study.name]}
        if str(split) == "range" and len(datasets) == 1 and (own["status"] == "done").any():
            (dataset,) = datasets
            region = held_out_region(dataset.name, Table.load(dataset.path), split, 0)
            text += f" Those are the {region.test.sum():,} rows with {region.words}."
        yield text
    reasons = own[own["status"] == "unsplit"].groupby("dataset")["message"].first()
    if len(reasons):
        yield " ".join(
            [f"Left out: {counted(len(reasons), 'table')} without such a split.", *reasons]
        )

"""What the best model of a comparison learned, from the fit of its first fold."""

import json
from collections.abc import Iterator

import pandas as pd

from aleator.core.arrays import unnest
from aleator.core.names import plain_number
from aleator.core.seeds import subsample
from aleator.data.table import Table
from aleator.decisions.tolerance import batch_scatter
from aleator.fitting.model import FittedModel
from aleator.fitting.path import fit_models
from aleator.fitting.sample import HeldOutSummary
from aleator.fitting.standardising import TrainingSet
from aleator.models.registry import build
from aleator.report.page.blocks import Block, counted, finding, note
from aleator.report.results import StudyResults
from aleator.report.sections.explanation import against_measured, drivers
from aleator.report.sections.own_table import best_label, full_size
from aleator.saving.table import restore_fit
from aleator.study.planning.cells import Cell
from aleator.transforms.columns import Column

_MAX_ROWS = 2000


def learned(results: StudyResults, held: pd.DataFrame) -> Iterator[Block]:
    scores = full_size(results.scores)
    keys = scores[scores["label"] == best_label(results)].sort_values("seed")["key"].tolist()
    data = results.table(keys[0])
    yield against_measured(held, data.target)
    fitted = _stored_fit(results, keys) or fitted_to_table(results.cell(keys[0]))
    yield from drivers(fitted, _columns(data), data.target)
    if "group_name" in data.extras:
        yield from map(note, batch_scatter(fitted))
    rows = len(fitted.sample.rows)
    yield note(f"Shares and responses are of {best_label(results)}, fitted to {rows:,} rows.")


def _stored_fit(results: StudyResults, keys: list[str]) -> FittedModel | None:
    """The first cell's. The other cells' test rows are its training rows, held out."""
    cell, arrays = results.cell(keys[0]), results.plan.store.read(keys[0])[1]
    if "fit/private/seed" not in arrays:
        return None
    settings = cell.model_settings | json.loads(str(arrays.get("tuned", "{}")))
    fitted = restore_fit(unnest("fit", arrays), build(cell.method.model, settings), cell.clipping)
    parts = []
    for key in keys:
        rows = results.rows(key)["untouched"]
        summary = HeldOutSummary.of(results.predictive(key, "untouched"), rows)
        parts.append(pd.DataFrame(summary._asdict(), rows.table_positions))
    held = pd.concat(parts).groupby(level=0).first().reindex(fitted.sample.rows.table_positions)
    if held.notna().all(axis=None):
        fitted.sample.held_out = HeldOutSummary(*held.to_numpy().T)
    return fitted


def fitted_to_table(cell: Cell) -> FittedModel:
    """For a cell without its fit: one of a user's own model, or one that another study stored."""
    whole = Table.load(cell.variant.dataset.path).observations()
    rows = whole[subsample(len(whole), _MAX_ROWS, 0, "explanation")].for_fitting()
    model = build(cell.method.model, cell.model_settings)
    return fit_models(model, [TrainingSet(rows, 0, None, cell.clipping)])[0]


def censoring(results: StudyResults, held: pd.DataFrame) -> Iterator[Block]:
    if not held["censored"].any():
        return
    measured = held.loc[held["censored"] == 0, "y"]
    yield note(
        f"{counted(len(held) - len(measured), 'censored row')} count in the NLL by the probability "
        "of lying beyond their value, and in coverage by the chance of being inside. CRPS and R² "
        "need the true values, and are left out."
    )
    for side, end, where in ((1, measured.max(), "above"), (-1, measured.min(), "below")):
        beyond = int((side * (held["median"] - end) > 0).sum())
        if beyond and (held["censored"] == side).any():
            yield finding(
                f"For {counted(beyond, 'row')}, the prediction lies {where} every measured value.",
                f"Nothing was measured {where} {plain_number(end, 7)}. There the model "
                "extrapolates, and no score here can check it.",
            )


def _columns(data: Table) -> list[Column]:
    if "columns" not in data.extras:
        return [Column(name, "number") for name in data.inputs]
    return [Column(**each) for each in json.loads(str(data.extras["columns"]))]

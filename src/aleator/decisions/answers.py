"""The questions that `Regressor` takes, answered for every target of a fit. `x` is its matrix."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from aleator.core.arrays import Array, chunks, in_chunks
from aleator.core.errors import InputError, suggestion
from aleator.decisions.experiments import check_request, choose
from aleator.decisions.importance import Inputs, importance
from aleator.decisions.joint import Joint, Requirements
from aleator.decisions.solving import Solution, search_grid, solve
from aleator.decisions.tolerance import Tolerance, remarks
from aleator.fitting.compact import CompactModel
from aleator.fitting.model import FittedModel
from aleator.fitting.table import Answering, FittedTable
from aleator.fitting.trend.learning import contradictions
from aleator.transforms.columns import number_column, positions


def joint(table: FittedTable, x: Array, ranges: Array | None = None) -> Joint:
    predicted = {name: fitted.predict(x, ranges) for name, fitted in table.targets.items()}
    return Joint(predicted, table.dependence.correlations, table.dependence.at(x))


def for_each(table: FittedTable, x: Array, answer: Callable[[Answering, Array], object]) -> Array:
    """A chunk of rows at a time. Several targets lie along a last axis."""
    answers = [in_chunks(partial(answer, fitted), x) for fitted in table.targets.values()]
    return np.stack(answers, axis=-1) if len(answers) > 1 else answers[0]


def tolerance_bounds(
    table: FittedTable,
    x: Array,
    content: float,
    confidence: float,
    side: str,
    shape: str | None,
    ranges: Array | None = None,
) -> Array:
    bounds = []
    for name, fitted in table.targets.items():
        tolerance, parts = (
            Tolerance(fitted, content, confidence, side, shape),
            chunks(np.arange(len(x))),
        )
        bounds.append(
            np.concatenate(
                [tolerance.bound(x[i], ranges if ranges is None else ranges[i]) for i in parts]
            )
        )
        _warn(table, name, tolerance.cautions(x, bounds[-1]))
    return np.column_stack(bounds) if len(bounds) > 1 else bounds[0]


def solution(
    table: FittedTable,
    x: Array,
    unknown: str | int,
    limit: float,
    content: float,
    confidence: float,
    side: str,
    target: str | None,
) -> Solution:
    name = _target(table, target)
    tolerance = Tolerance(table.targets[name], content, confidence, side, None)
    column = number_column(table.columns, x.shape[1], unknown, "The input to solve for")
    tested = np.array([tolerance.extent.low[column], tolerance.extent.high[column]])
    if not tested[0] < tested[1]:
        raise InputError(f'"{unknown}" never varied in training, so it cannot be solved for.')
    if not np.isfinite(limit):
        raise InputError(f"The limit must be a finite number, not {limit}.")

    def at(values: Array) -> Array:
        return np.where(np.arange(x.shape[1]) == column, values[:, None], x)

    laws = [each.law for each in table.known if each.column == column and each.has_law]
    grid = search_grid(tested[0], tested[1], laws[0] if laws else None)
    found = solve(lambda v: in_chunks(tolerance.bound, at(v)), len(x), grid, limit, tolerance.sign)
    solved = at(found.values)[~np.isnan(found.values)]
    _warn(table, name, tolerance.cautions(solved, np.full(len(solved), limit)))
    return found


def importances(table: FittedTable) -> pd.DataFrame:
    shares, numbered = {}, enumerate(np.arange(table.inputs)[:, None])
    inputs: Inputs = positions(table.columns) if table.columns else dict(numbered)
    for name, fitted in table.whole("Importance").items():
        result = importance(fitted, inputs)
        _warn(table, name, result.cautions())
        shares[name] = result.shares
    return pd.concat(shares, names=["target"]) if len(shares) > 1 else result.shares


def next_tests(
    table: FittedTable,
    x: Array,
    count: int,
    goal: str,
    target: str | None,
    require: Requirements | None,
) -> Array:
    check_request(count, goal, len(x))
    if goal == "meet" and not require:
        raise InputError('The goal "meet" needs limits to meet. Give them with require.')
    fitted = table.whole("Suggestions")[_target(table, target)]

    def feasible(rows: Array) -> Array:
        return joint(table, rows).probability(require) if require else np.ones(len(rows))

    return choose(
        fitted, x, count, goal, *(in_chunks(feasible, r) for r in (x, fitted.sample.rows.x))
    )


def novelty(table: FittedTable, x: Array) -> Array:
    return np.any([in_chunks(fitted.is_novel, x) for fitted in table.targets.values()], axis=0)


def explanation(table: FittedTable, details: bool = True) -> str:
    """The `details` are the model's parts, and the contradictions that the fit warned of."""
    targets = table.whole("An explanation")
    said = {name: in_words(fitted, details) for name, fitted in targets.items()}
    return " ".join(_about(table, name, text) for name, text in said.items() if text)


def in_words(fitted: FittedModel, details: bool = True) -> str:
    doubts = contradictions(fitted.trend, fitted.known) if fitted.trend and details else ()
    return " ".join([fitted.explain(details), *remarks(fitted), *doubts]).strip()


def warn_of_inputs(table: FittedTable, x: Array) -> None:
    """Of gaps and labels for which the error bars make no allowance."""
    first = table.first
    for each in table.known:
        each.refuse_undefined(x, 0)
    if (
        isinstance(first, FittedModel)
        and first.private is None
        and np.isnan(x[:, ~first.preprocessing.imputation.flagged]).any()
    ):
        warnings.warn(
            "This older model fills missing inputs with their median, and does not widen its "
            "error bars for them. Fit it again.",
            stacklevel=4,
        )
    for name, label in table.labels.items():
        is_unknown = (x[:, label].sum(axis=1) == 0).any()
        if is_unknown and not all(f.allows_for_unknown(label) for f in table.targets.values()):
            warnings.warn(
                f'"{name}" has labels that the model has never seen. Do not trust its answers or '
                "their error bars for those rows.",
                stacklevel=4,
            )


def warn_of_contradictions(table: FittedTable) -> None:
    for name, fitted in table.targets.items():
        _warn(table, name, contradictions(fitted.trend, table.known) if fitted.trend else ())


def compact_note(table: FittedTable) -> str | None:
    errors = [each.error for each in table.targets.values() if isinstance(each, CompactModel)]
    if not errors:
        return None
    return (
        "The compact model answers, as the companion file is absent. Its predictions typically "
        f"differ from the full model's by {max(errors):.2f} of a standard deviation, which the "
        "error bars and design values allow for."
    )


def _target(table: FittedTable, name: str | None) -> str:
    if name is not None and name not in table.targets:
        raise InputError(f'There is no target "{name}". {suggestion(name, table.targets)}')
    return next(iter(table.targets)) if name is None else name


def _about(table: FittedTable, name: str, text: str) -> str:
    return f'"{name}": {text}' if len(table.targets) > 1 else text


def _warn(table: FittedTable, name: str, cautions: Iterable[str]) -> None:
    for caution in cautions:
        warnings.warn(_about(table, name, caution), stacklevel=4)

"""Adding predictions to a table, a chunk at a time, so that its length does not matter."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from aleator.cli import flags
from aleator.cli.new_rows import NewRows, used_columns
from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.files import atomic, write_bytes
from aleator.decisions.answers import joint as joint_of
from aleator.decisions.answers import tolerance_bounds, warn_of_inputs
from aleator.decisions.joint import Requirements
from aleator.distributions.censoring import above
from aleator.distributions.predictive import Predictive
from aleator.estimator import Regressor
from aleator.fitting.conformal import rows_needed
from aleator.fitting.table import Answering
from aleator.tables.layout import Layout
from aleator.tables.options import ReadOptions
from aleator.tables.writing import csv_lines, joined
from aleator.transforms.columns import Column, encode, positions

T = TypeVar("T")

_ROWS_AT_ONCE, _CELLS_AT_ONCE, _MAX_THREADS = 10_240, 4_000_000, 8
_MAX_CANDIDATES, _MAX_CANDIDATE_CELLS = 200_000, 10_000_000


@dataclass(frozen=True)
class Question:
    """What to add to each row. `bases` has each tolerance bound's content, by its column's name."""

    level: float = 0.9
    side: str = "both"
    above: float | None = None
    below: float | None = None
    bases: Mapping[str, float] = field(default_factory=dict)
    limits: Requirements = field(default_factory=dict)
    shape: str | None = None


def write_predictions(
    model: Regressor, path: Path, options: ReadOptions, question: Question, out: Path
) -> None:
    rows = NewRows(model, path, options)
    counts: Counter[str] = Counter()
    step = min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // rows.inputs)

    def answered(chunk: pd.DataFrame, inputs: pd.DataFrame) -> tuple[bytes, dict[str, int]]:
        sides = rows.sides(chunk, inputs)
        parts = (inputs.iloc[i : i + step] for i in range(0, len(inputs), step))
        added = pd.concat(_answers(model, rows.used, part, sides, question) for part in parts)
        return csv_lines(joined(chunk, added), header=not counts), _counts(added)

    with atomic(out) as temporary, temporary.open("wb") as file, flags.progress() as bar:
        task = bar.add_task("Predicting", total=rows.layout.source.length)
        for lines, more in _on_all_cores(answered, iter(rows)):
            file.write(lines)
            counts.update(more)
            bar.advance(task, more["rows"])
        bar.update(task, total=counts["rows"], completed=counts["rows"])
    flags.say(_notes(model, rows.layout, counts, question))


def _on_all_cores(work: Callable[..., T], chunks: Iterator[tuple[Any, ...]]) -> Iterator[T]:
    """In order, with few chunks in memory. The first goes alone, as it makes the model ready."""
    for first in islice(chunks, 1):
        yield work(*first)
    threads, waiting = min(cpu_count(), _MAX_THREADS), deque[Future[T]]()
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for chunk in chunks:
            waiting.append(pool.submit(work, *chunk))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def write_suggestions(
    model: Regressor,
    path: Path,
    options: ReadOptions,
    question: Question,
    request: tuple[int, str, str],
    out: Path,
) -> None:
    """`request` is the count, the goal and the target."""
    rows, (count, goal, target) = NewRows(model, path, options), request
    most = min(_MAX_CANDIDATES, _MAX_CANDIDATE_CELLS // max(rows.inputs, len(rows.layout.names)))
    if rows.layout.source.length > most + 100:
        raise InputError(
            f"{path} has more than {most:,} candidates, which is the limit for so many columns "
            "and labels. Use a sample."
        )
    inputs = pd.concat(each for _, each in rows)
    candidates = inputs.reindex(columns=model.feature_names_in_)
    picks = model.suggest(candidates, count, goal, target=target, require=question.limits)
    picked = inputs.iloc[picks]
    # Read a second time, since the text of all candidates would take most of the memory.
    chosen = pd.concat(chunk[chunk.index.isin(picked.index)] for chunk in rows.reopened().chunks())
    added = _answers(
        model, rows.used, picked, rows.sides(chosen, picked.loc[chosen.index]), question
    )
    added.insert(0, "row_in_file", added.index)
    write_bytes(out, csv_lines(joined(chosen.loc[added.index], added), header=True))
    notes = _notes(model, rows.layout, Counter(_counts(added) | {"rows": len(inputs)}), question)
    flags.say([*notes, *_about_picks(added, goal, target)])


def write_designs(
    model: Regressor,
    made: pd.DataFrame,
    question: Question,
    request: tuple[int, str, str],
    out: Path,
) -> None:
    """The same for candidates that come from no file."""
    (count, goal, target), used = request, used_columns(model)
    candidates = made.reindex(columns=model.feature_names_in_)
    picked = made.iloc[
        model.suggest(candidates, count, goal, target=target, require=question.limits)
    ]
    added = _answers(model, used, picked, pd.DataFrame(), question)
    write_bytes(out, csv_lines(joined(picked, added), header=True))
    flags.say(_about_picks(added, goal, target))


def _about_picks(added: pd.DataFrame, goal: str, target: str) -> Iterator[str]:
    aim = "the limits" if goal == "meet" else f'"{target}"'
    yield f"Picked {len(added):,} to {goal} {aim}."
    if "probability_of_meeting" in added and (best := added["probability_of_meeting"].max()) < 0.5:
        yield f"None of them is likely to meet the limits: at best {best:.0%}."


def _answers(
    model: Regressor,
    used: Sequence[Column],
    inputs: pd.DataFrame,
    sides: pd.DataFrame,
    question: Question,
) -> pd.DataFrame:
    frame = inputs.reindex(columns=model.feature_names_in_)
    table, x, ranges = model.fitted_, *_matrix(model.columns_ or (), frame, sides)
    warn_of_inputs(table, x)
    joint, targets, several = joint_of(table, x, ranges), table.targets, len(table.targets) > 1
    side = "upper" if question.side == "upper" else "lower"
    bounds = {
        name: tolerance_bounds(table, x, content, 0.95, side, question.shape, ranges).reshape(
            len(x), -1
        )
        for name, content in question.bases.items()
    }
    answers: dict[str, Any] = {}
    for index, (target, fitted) in enumerate(targets.items()):
        found = _about(fitted, x, joint[target], question)
        found |= {name: values[:, index] for name, values in bounds.items()}
        answers |= {f"{target}_{name}" if several else name: a for name, a in found.items()}
    if question.limits:
        answers["probability_of_meeting"] = joint.probability(question.limits)
    outside = [column.is_outside(inputs[column.name]) for column in used]
    if several:  # A target with gaps was measured over a range of its own.
        outside += [f.extent.is_outside(x) for f in targets.values() if f.extent]
    answers["outside_training_range"] = np.any(outside, axis=0)
    answers["missing_inputs"] = inputs.isna().any(axis=1).to_numpy()
    is_older = table.first.extent is None
    answers["novelty"] = np.full(len(frame), np.nan) if is_older else model.novelty(frame)
    return pd.DataFrame(answers, inputs.index)


def _matrix(
    columns: Sequence[Column], frame: pd.DataFrame, sides: pd.DataFrame
) -> tuple[Array, Array | None]:
    """With a gap for each value that is only a limit, and the range that such a gap has."""
    x, inputs = encode(columns, frame), positions(columns)
    sides = sides.reindex(frame.index)
    if not sides.any(axis=None):
        return x, None
    ranges = np.tile([-np.inf, np.inf], (*x.shape, 1))
    for name, side in sides.items():
        column = inputs[name][0]
        ranges[side > 0, column, 0] = x[side > 0, column]
        ranges[side < 0, column, 1] = 2 * x[side < 0, column]  # which was read as half the limit
        x[side != 0, column] = np.nan
    return x, ranges


def _about(fitted: Answering, x: Array, p: Predictive, question: Question) -> dict[str, Array]:
    lower, upper = fitted.interval(x, question.level, question.side, p)
    answers = {"mean": p.mean, "std": p.std, "lower": lower, "upper": upper}
    answers["aleatoric_std"] = np.sqrt(p.aleatoric_variance)
    answers["epistemic_std"] = np.sqrt(p.epistemic_variance)
    if question.above is not None:
        answers["probability_above"] = above(p, question.above)
    if question.below is not None:
        answers["probability_below"] = p.cdf(question.below)
    if fitted.extent and np.isfinite(fitted.extent.measured).any():
        answers["median"] = p.median
        answers["beyond_measured"] = fitted.extent.is_beyond_measured(answers["median"])
    return answers


def _counts(added: pd.DataFrame) -> dict[str, int]:
    names = {
        "outside": "outside_training_range",
        "incomplete": "missing_inputs",
        "novel": "novelty",
    }
    counts = {key: int(added[name].sum()) for key, name in names.items()}
    beyond = added.filter(regex="beyond_measured$").any(axis=1)
    return counts | {"rows": len(added), "beyond": int(beyond.sum())}


def _notes(model: Regressor, layout: Layout, counts: Counter[str], question: Question) -> list[str]:
    notes = [
        f"{layout.path.name} ({layout.describe()}): {counts['rows']:,} rows.",
        *layout.notes(),
    ]
    if counts["outside"]:
        notes.append(
            f"Rows outside the training range or with an unknown category: {counts['outside']:,}. "
            "They are marked in outside_training_range: trust their error bars less."
        )
    if counts["beyond"]:
        notes.append(
            f"Rows whose median lies beyond every value that was measured: {counts['beyond']:,}. "
            "They are marked in beyond_measured, and rest on the model's form alone."
        )
    if counts["incomplete"]:
        notes.append(f"Rows with gaps, marked in missing_inputs: {counts['incomplete']:,}.")
    if counts["novel"]:
        notes.append(
            f"Rows that are unlike the training rows, marked in novelty: {counts['novel']:,}. "
            "About one in fifty is marked by chance."
        )
    if model.compact_:
        return [*notes, model.compact_]
    if model.fitted_.first.extent is None:
        notes.append("The column novelty is empty, as this model is older than it. Fit it again.")
    return notes + [
        f'The bounds are infinite for "{name}": a conformal level of {question.level} needs '
        f"{rows_needed(question.level)} calibration rows, and the model has "
        f"{len(fitted.calibration)}. Lower --level, or fit to more rows."
        for name, fitted in model.fitted_.whole("Conformal intervals").items()
        if fitted.calibration is not None and len(fitted.calibration) < rows_needed(question.level)
    ]

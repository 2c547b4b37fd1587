"""Adding predictions to a table, a chunk at a time, so that its length does not matter."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from aleator.cli import flags
from aleator.errors import InputError
from aleator.estimator import Regressor, interval
from aleator.evaluation.conformal import rows_needed
from aleator.files import atomic
from aleator.preprocessing.columns import Column
from aleator.tables.formats import TEXT
from aleator.tables.layout import Layout, open_table
from aleator.tables.options import ReadOptions
from aleator.tables.reading import column, decimal_mark, skipped_notes, typed
from aleator.tables.writing import as_text

_ROWS_AT_ONCE = 20_000


class Question(NamedTuple):
    level: float
    side: str
    above: float | None
    below: float | None


def write_predictions(
    model: Regressor, path: Path, options: ReadOptions, question: Question, out: Path
) -> None:
    if not hasattr(model, "feature_names_in_") or not model.columns_:
        raise InputError(
            "This model was fitted to an array, so it has no column names to match. "
            "Fit it to a data frame, or use aleator.load(...).predict in Python."
        )
    used = [each for each in model.columns_ if each.kind != "unused"]
    layout = open_table(path, options, [each.name for each in used])
    layout.drop_totals = False  # every row gets its prediction
    sources = {each.name: column(layout, each.name) for each in used}
    counts: Counter[str] = Counter()
    decimal = None
    with (
        atomic(out) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as file,
        flags.progress() as bar,
    ):
        task = bar.add_task("Predicting", total=layout.source.length)
        for chunk in layout.chunks():
            cells = {name: layout.cells(chunk, source) for name, source in sources.items()}
            decimal = decimal or decimal_mark(
                layout, (cells[c.name] for c in used if c.kind == "number")
            )
            inputs = pd.DataFrame(
                {c.name: typed(cells[c.name], c.kind, decimal, options) for c in used}
            )
            if decimal == ",":
                # Commas separate the output's fields, and our own numbers have points.
                for name in (c.name for c in used if c.kind == "number"):
                    chunk[sources[name]] = inputs[name].astype(TEXT)
            parts = (
                inputs.iloc[i : i + _ROWS_AT_ONCE] for i in range(0, len(inputs), _ROWS_AT_ONCE)
            )
            added = pd.concat(_answers(model, used, part, question) for part in parts)
            _joined(chunk, added).to_csv(file, index=False, header=not counts, lineterminator="\n")
            counts.update(rows=len(chunk), outside=added["outside_training_range"].sum())
            counts.update(incomplete=added["missing_inputs"].sum(), novel=added["novelty"].sum())
            bar.advance(task, len(chunk))
        if not counts:
            raise InputError(f"{path} has a header and no rows.")
        bar.update(task, total=counts["rows"], completed=counts["rows"])
    flags.say(_notes(model, layout, counts, question))


def _answers(
    model: Regressor, used: Sequence[Column], inputs: pd.DataFrame, question: Question
) -> pd.DataFrame:
    frame = inputs.reindex(columns=model.feature_names_in_)
    p = model.predict_distribution(frame)
    lower, upper = interval(p, model.calibration_, question.level, question.side)
    answers = {"mean": p.mean, "std": p.std, "lower": lower, "upper": upper}
    answers["aleatoric_std"] = np.sqrt(p.aleatoric_variance)
    answers["epistemic_std"] = np.sqrt(p.epistemic_variance)
    if question.above is not None:
        # From the mirrored distribution, as 1 - cdf would round a small risk to zero.
        answers["probability_above"] = p.affine(-1, 0).cdf(-np.nextafter(question.above, np.inf))
    if question.below is not None:
        answers["probability_below"] = p.cdf(question.below)
    answers["outside_training_range"] = np.any([c.is_outside(inputs[c.name]) for c in used], axis=0)
    answers["missing_inputs"] = inputs.isna().any(axis=1).to_numpy()
    is_older = model.fitted_.inputs is None
    answers["novelty"] = np.full(len(p), np.nan) if is_older else model.novelty(frame)
    return pd.DataFrame(answers, inputs.index)


def _joined(chunk: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    names = pd.Series([f"{name} (input)" if name in added else name for name in chunk], dtype=TEXT)
    return pd.concat([chunk.apply(as_text).set_axis(as_text(names), axis=1), added], axis=1)


def _notes(model: Regressor, layout: Layout, counts: Counter[str], question: Question) -> list[str]:
    notes = [
        f"{layout.path.name} ({layout.describe()}): {counts['rows']:,} rows.",
        *skipped_notes(layout),
    ]
    if counts["outside"]:
        notes.append(
            f"Rows outside the training range or with an unknown category: {counts['outside']:,}. "
            "They are marked in outside_training_range: trust their error bars less."
        )
    if counts["incomplete"]:
        notes.append(f"Rows with gaps, marked in missing_inputs: {counts['incomplete']:,}.")
    if counts["novel"]:
        notes.append(
            f"Rows that are unlike the training rows, marked in novelty: {counts['novel']:,}. "
            "About one in fifty is marked by chance."
        )
    if model.fitted_.inputs is None:
        notes.append("The column novelty is empty, as this model is older than it. Fit it again.")
    if 0 < len(model.calibration_) < rows_needed(question.level):
        notes.append(
            f"The bounds are infinite: a conformal level of {question.level} needs "
            f"{rows_needed(question.level)} calibration rows, and the model has "
            f"{len(model.calibration_)}. Lower --level, or fit to more rows."
        )
    return notes

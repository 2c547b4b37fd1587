"""The page of `aleator explain`."""

from collections.abc import Iterator, Sequence

import pandas as pd

from aleator.decisions.answers import in_words
from aleator.estimator import Regressor
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out
from aleator.report.page.blocks import Block, note
from aleator.report.page.single import single_page
from aleator.report.page.tables import table
from aleator.report.sections.design_curve import design_curves
from aleator.report.sections.explanation import against_measured, drivers
from aleator.transforms.columns import Column


def explanation_page(model: Regressor, name: str) -> str:
    numbered = [Column(f"input {i}", "number") for i in range(model.n_features_in_)]
    columns = model.columns_ or numbered
    sections = {
        target: list(_blocks(target, fitted, columns))
        for target, fitted in model.fitted_.whole("An explanation").items()
    }
    if len(names := list(sections)) > 1:
        frame = pd.DataFrame(model.fitted_.dependence.correlations[-1], columns=names)
        frame.insert(0, "Target", names, allow_duplicates=True)
        caption = "Correlation of the errors. It is what remains once the inputs are known."
        sections["The targets together"] = [table(frame, caption)]
    subtitle = f"The model {model.fitted_.options.model} in {name}."
    return single_page("What the model learned", subtitle, sections)


def _blocks(target: str, fitted: FittedModel, columns: Sequence[Column]) -> Iterator[Block]:
    rows, held = fitted.sample.rows, held_out(fitted)
    yield from drivers(fitted, columns, target)
    yield from design_curves(fitted, columns, target)
    frame = pd.DataFrame(held._asdict() | {"y": rows.y, "censored": rows.sides})
    yield against_measured(frame, target)
    if text := in_words(fitted):
        yield note(text)

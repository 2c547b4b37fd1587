"""A `FittedTable` as descriptions and named arrays, and back."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from aleator import __version__
from aleator.core.arrays import Arrays, flatten, restore, unnest
from aleator.core.errors import DivergedError, InputError
from aleator.core.outputs import companion_of
from aleator.fitting.compact import CompactModel
from aleator.fitting.dependence import Dependence
from aleator.fitting.errors.effects import label_blocks
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out
from aleator.fitting.table import Answering, FitOptions, FittedTable
from aleator.fitting.trend.laws import Known, knowledge
from aleator.models.interface import Fit, Model
from aleator.models.registry import MODELS, build
from aleator.saving.companion import read_companion, write_pair
from aleator.saving.file import read_model, write_model
from aleator.saving.migrations import Saved
from aleator.transforms.clipping import Clipping
from aleator.transforms.columns import Column

_SAVED_FIELDS = (
    "preprocessing",
    "state",
    "scale",
    "private",
    "learned_gaps",
    "calibration",
    "errors",
    "trend",
    "steps",
)
# In the fit's standard deviations. At this error, the compact model's CRPS is a quarter higher.
_LARGEST_ERROR = 0.8


def save_table(table: FittedTable, path: Path, keep_rows: bool) -> None:
    """With its held-out predictions, so that no question makes the loaded model fit again."""
    if table.options.model not in MODELS:
        raise InputError(
            f"{table.options.model} is not one of Aleator's models, so it could not be loaded "
            "without running its code. Save it with its own library, or fit a built-in model."
        )
    targets = []
    for fitted in table.whole("A new copy").values():
        # A model whose rows are absent, or too few for folds, can still predict.
        with suppress(ValueError, DivergedError):
            held_out(fitted)
        targets.append(fit_arrays(fitted))
    whole = _saved(table, "targets", targets)
    if keep_rows:
        write_model(path, *whole)
        return
    try:
        compact = list(compact_models(table).values())
    except CannotFollowError as error:
        compact = []
        warnings.warn(
            f"{error} So {path} answers only beside {companion_of(path).name}. For one file that "
            "answers, and holds the training rows, give --keep-rows or keep_rows=True.",
            stacklevel=3,
        )
    write_pair(path, _saved(table, "compact", compact), whole)


def fit_arrays(fitted: FittedModel) -> Arrays:
    return flatten({name: getattr(fitted, name) for name in _SAVED_FIELDS})


def restore_fit(
    arrays: Arrays, model: Model[Any], clipping: Clipping, known: tuple[Known, ...] = ()
) -> FittedModel:
    fit = Fit(unnest("state", arrays))
    return restore(FittedModel, arrays, fit=fit, model=model, clipping=clipping, known=known)


class CannotFollowError(InputError):
    """No compact model comes close to the fit."""


def compact_models(table: FittedTable) -> dict[str, CompactModel]:
    """Those of the table, or else new ones that imitate its fits."""
    from aleator.saving.imitation import imitate  # which a process that only predicts can spare

    models = {}
    for name, fitted in table.targets.items():
        if isinstance(fitted, FittedModel):
            labels = list(table.labels.values())
            if table.columns is None and fitted.private:
                labels = label_blocks(fitted.private.rows.x)
            fitted = imitate(fitted, labels)
        if not fitted.error <= _LARGEST_ERROR:
            raise CannotFollowError(
                f'A compact model cannot follow the fit of "{name}" closely: it is off by '
                f"{fitted.error:.1f} standard deviations."
            )
        models[name] = fitted
    return models


def _saved(table: FittedTable, prefix: str, targets: list[Any]) -> Saved:
    description = {
        "version": __version__,
        "parameters": table.options._asdict() | {"settings": table.settings},
        "targets": list(table.targets),
        "reading": table.reading,
        "inputs": table.inputs,
        "names": table.names,
        "columns": [column._asdict() for column in table.columns or ()] or None,
    }
    numbered = {str(number): target for number, target in enumerate(targets)}
    return description, flatten({prefix: numbered, "dependence": table.dependence})


def load_table(path: Path, device: str, with_companion: bool = True) -> FittedTable:
    saved = read_model(path)
    if with_companion and "companion" in saved[0]:
        saved = read_companion(path, saved[0]["companion"]) or saved
    description, arrays = saved
    parameters = dict(description["parameters"])
    settings, options = parameters.pop("settings"), FitOptions(**parameters)
    if options.model not in MODELS:
        raise InputError(
            f'{path} holds the model "{options.model}", which this Aleator lacks. Upgrade it.'
        )
    schema = MODELS[options.model].settings
    settings = schema.added() | settings
    # A default would stand for a behaviour that the model was never fitted with.
    for setting in sorted(set(schema.model_fields) - set(settings)):
        raise InputError(f'{path} lacks the setting "{setting}". Fit and save the model again.')

    columns = description["columns"] and [Column(**each) for each in description["columns"]]
    known = knowledge(options.monotone, options.laws, columns, description["inputs"])

    def target(number: int) -> Answering:
        if whole := unnest(f"targets/{number}", arrays):
            return restore_fit(
                whole, build(options.model, settings, device), options.clipping, known
            )
        if compact := unnest(f"compact/{number}", arrays):
            return restore(CompactModel, compact)
        raise InputError(
            f"{path} cannot answer alone, as no compact model followed its fit closely. Use it "
            f"beside its companion {companion_of(path).name}, or ask for a file that was saved "
            "with --keep-rows."
        )

    targets = {name: target(number) for number, name in enumerate(description["targets"])}
    about = {name: description[name] for name in ("inputs", "names", "reading")}
    dependence = Dependence(**unnest("dependence", arrays))
    return FittedTable(options, settings, targets, dependence, columns=columns, **about)

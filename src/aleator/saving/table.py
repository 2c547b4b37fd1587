"""A `FittedTable` as a description and named arrays, and back."""

from contextlib import suppress
from pathlib import Path

from aleator import __version__
from aleator.core.arrays import flatten, restore, unnest
from aleator.core.errors import DivergedError, InputError
from aleator.fitting.dependence import Dependence
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out
from aleator.fitting.table import FitOptions, FittedTable
from aleator.models.interface import Fit
from aleator.models.registry import MODELS, build
from aleator.saving.file import read_model, write_model
from aleator.transforms.columns import Column

_SAVED_FIELDS = (
    "preprocessing",
    "state",
    "scale",
    "private",
    "learned_gaps",
    "calibration",
    "errors",
)


def save_table(table: FittedTable, path: Path) -> None:
    """With its held-out predictions, so that no question makes the loaded model fit again."""
    if table.options.model not in MODELS:
        raise InputError(
            f"{table.options.model} is not one of Aleator's models, so it could not be loaded "
            "without running its code. Save it with its own library, or fit a built-in model."
        )
    targets = {}
    for number, fitted in enumerate(table.targets.values()):
        # A model whose rows are absent, or too few for folds, can still predict.
        with suppress(ValueError, DivergedError):
            held_out(fitted)
        targets[str(number)] = {name: getattr(fitted, name) for name in _SAVED_FIELDS}
    # All settings, so that a later change of defaults does not reach this model.
    settings = table.first.model.settings.model_dump(mode="json")
    description = {
        "version": __version__,
        "parameters": table.options._asdict() | {"settings": settings},
        "targets": list(table.targets),
        "reading": table.reading,
        "inputs": table.inputs,
        "names": table.names,
        "columns": [column._asdict() for column in table.columns or ()] or None,
    }
    write_model(path, description, flatten({"targets": targets, "dependence": table.dependence}))


def load_table(path: Path, device: str) -> FittedTable:
    description, arrays = read_model(path)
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
    shared = {"model": build(options.model, settings, device), "clipping": options.clipping}
    targets = {}
    for number, name in enumerate(description["targets"]):
        saved = unnest(f"targets/{number}", arrays)
        targets[name] = restore(FittedModel, saved, fit=Fit(unnest("state", saved)), **shared)
    columns = description["columns"] and [Column(**each) for each in description["columns"]]
    about = {name: description[name] for name in ("inputs", "names", "reading")}
    return FittedTable(
        options, targets, Dependence(**unnest("dependence", arrays)), columns=columns, **about
    )

"""The `aleator fit` command that repeats a cell on the whole of a user's table."""

import shlex

from aleator.data.settings import TableSettings
from aleator.models.registry import MODELS, resolve_settings
from aleator.models.settings import INFERRED_SCALE
from aleator.study.planning.cells import Cell


def fit_command(cell: Cell) -> str:
    """Empty if the command's flags cannot say what the cell was."""
    table, model = cell.variant.dataset.settings, cell.method.model
    if not isinstance(table, TableSettings) or model not in MODELS:
        return ""
    usual = resolve_settings(model, {}).model_dump(mode="json")
    settings = cell.method.settings
    if (
        settings not in (usual, usual | INFERRED_SCALE)
        or cell.variant.recipe.omitted
        or cell.clipping.limit
    ):
        return ""
    given = table.model_dump(exclude_defaults=True, exclude={"path", "bounds"})
    given["target"] = [table.target, *given.pop("other_targets", ())]
    words = ["aleator", "fit", str(table.path.absolute())]
    for name in ("target", *(name for name in given if name != "target")):
        for value in given[name] if isinstance(given[name], list | tuple) else [given[name]]:
            words.append(f"--{name.replace('_', '-')}")
            words += [] if value is True else ["tab" if value == "\t" else str(value)]
    if table.bounds:
        words += ["--bounds", *("none" if end is None else repr(end) for end in table.bounds)]
    words += [] if settings == usual else ["--infer-scale"]
    return shlex.join([*words, "--model", model, "--out", f"{table.path.stem}.aleator"])

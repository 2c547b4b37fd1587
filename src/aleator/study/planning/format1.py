"""The key that a cell had in the release that stored format 1, whose files hold only hashes.

`format1.json` is all that those hashes took from that release's code: the hash and the imports of
each module, and which module read each data set and fitted each model. It never changes.
The module names in strings here are that release's too, and do not follow a module that moves.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from aleator.models.external.paths import locate
from aleator.models.registry import entry, is_own
from aleator.study.planning.cells import Cell
from aleator.study.planning.keys import Node, closure, digest, external_digest


@cache
def _release() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_suffix(".json").read_bytes()))


def _module(name: str) -> Node:
    found: Node = _release()["modules"].get(name)
    return found


@cache
def _code(*modules: str) -> str:
    skipped = _release()["not_in_keys"]
    return closure(modules, lambda name: None if name in skipped else _module(name))


def method_code(model: str) -> str | None:
    if not is_own(model):
        module = _release()["models"].get(model)
        return module and _code(module, "aleator.study.predictions")
    ours = _code("aleator.models.external", "aleator.study.predictions")
    return digest(ours, external_digest(*locate(model)[:2], _module))


def key(cell: Cell, checksums: Sequence[str], code: str | None) -> str | None:
    """`code` is the cell's `method_code`. None if that release lacked the model or the data set."""
    dataset, method = cell.variant.dataset, cell.method
    reader = _release()["readers"].get(dataset.kind)
    if reader is None or code is None:
        return None
    makers = sorted({_code(_release()["makers"][piece.part.rule]) for piece in dataset.pieces})
    recipe = dataset.settings.essentials(dataset.settings.recipe())
    settings = entry(method.model).settings.essentials(method.settings)
    return digest(
        digest(method.model, settings, code),
        digest(cell.variant.recipe.hashed(), _code("aleator.data.variants")),
        cell.clipping,
        digest(reader, _code(reader.partition(":")[0]), makers, recipe, checksums),
    )

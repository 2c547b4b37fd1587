"""Finding stored cells that differ from planned ones only in the code of Aleator that made them."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from aleator.data.catalogue import DATASETS, USER_TABLE
from aleator.models.registry import MODELS
from aleator.models.settings import ExternalSettings
from aleator.study.planning import format1
from aleator.study.planning.cells import Cell
from aleator.study.planning.keys import digest
from aleator.study.store.cells import Store


def older_cells(cells: Iterable[Cell], store: Store) -> dict[str, str]:
    """By address, for cells that are not stored under their own key: the newest that would do."""
    stored = {path.stem: path for path in store.files()}
    waiting = {
        c.address: c for c in cells if c.key not in stored and not store.is_unlike(c.address)
    }
    if not (waiting and stored):
        return {}
    by_essence, whole = {}, set()
    for key in sorted(stored, key=lambda key: stored[key].stat().st_mtime):
        if summary := store.summary(key):
            whole.add(key)
            if summary.settings:
                by_essence[_essence(summary.settings)] = key
    code = cache(format1.method_code)
    found = {}
    for address, cell in waiting.items():
        if (files := cell.variant.dataset.checksums) is not None:
            older = by_essence.get(_essence(cell.settings(files)))
            older = older or format1.key(cell, files, code(cell.method.model))
            if older and older in whole:
                found[address] = older
    return found


def _essence(settings: Mapping[str, Any]) -> str:
    """The same for a cell in every release: without added settings that make no difference."""
    model, data = settings["model"], settings["data"]
    known = MODELS[model["name"]].settings if model["name"] in MODELS else ExternalSettings
    model = model | {"settings": known.essentials(model["settings"])}
    schema = DATASETS.get(data["kind"], USER_TABLE).settings
    data = data | {"settings": schema.essentials(data["settings"])}
    return digest({**settings, "model": model, "data": data})

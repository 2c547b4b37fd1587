"""Finding stored cells that differ from planned ones only in the code of Aleator that made them."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product
from typing import Any

from aleator.data.catalogue import DATASETS, USER_TABLE
from aleator.models.external.paths import short_name
from aleator.models.registry import MODELS
from aleator.models.settings import ExternalSettings
from aleator.study.planning import format1
from aleator.study.planning.cells import Cell
from aleator.study.planning.datasets import Dataset
from aleator.study.planning.keys import digest
from aleator.study.store.cells import Store

# Settings in cells of format 2, at the value that is now the only behaviour.
_RETIRED = [("auto", name, True) for name in ("encode_labels", "spare_tails", "nested")]
# Earlier releases bundled cuts or copies of these sources, which have no published checksum.
# Scoring checks that a cell of such a file saw the rows that today's file gives.
ONCE_BUNDLED = {
    "ncep": "6d85ed611616933cac0ba6710a8481ff4e65336b23eda27c2b91e9e45b8d9df4",
    "ncep_midwest": "add81748bd5b5d561569fdb2fd1bfc6ffbc1df08c2c4ea8f2021a4cb43fc8b5b",
    "mauna_loa": "baafcb4af4df4dea569fbef8fbe5cc305d462a2c0f98282d05fb832b6d9b8920",
    "nass": "ceae181ab55e52d8cb1ed7b3d5ed26f82d27757b168695f30d61f4884688d7fa",
    "gazetteer": "1caf01e2b9f3ddad9fe667bb40bd7f0efbd062887574da89914b69f58b2dfb56",
}


def older_cells(cells: Iterable[Cell], store: Store) -> dict[str, str]:
    """By address, for cells that are not stored under their own key: the newest that would do."""
    stored = {path.stem: path for path in store.files()}
    waiting = {
        c.address: c for c in cells if c.key not in stored and not store.forbids_reuse(c.address)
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
        for files in _possible_checksums(cell.variant.dataset):
            older = by_essence.get(_essence(cell.settings(files)))
            if not (older or cell.method.choice.tune or cell.method.choice.depends_on):
                older = format1.key(cell, files, code(cell.method.model))
            if older and older in whole:
                found[address] = older
                break
    return found


def _possible_checksums(dataset: Dataset) -> list[list[str]]:
    """The checksums under which the data set's cells may be stored, with today's first."""
    if dataset.checksums is None:
        return []
    choices = [
        dict.fromkeys([now, ONCE_BUNDLED.get(file.name, now) if file.source else now])
        for file, now in zip(dataset.files, dataset.checksums, strict=True)
    ]
    return [list(each) for each in product(*choices)]


def _essence(settings: Mapping[str, Any]) -> str:
    """The same for a cell in every release: without added settings that make no difference."""
    model, data = settings["model"], settings["data"]
    known = MODELS[model["name"]].settings if model["name"] in MODELS else ExternalSettings
    current = {k: v for k, v in model["settings"].items() if (model["name"], k, v) not in _RETIRED}
    model = model | {"name": short_name(model["name"]), "settings": known.essentials(current)}
    schema = DATASETS.get(data["kind"], USER_TABLE).settings
    data = data | {"settings": schema.essentials(data["settings"])}
    return digest({**settings, "model": model, "data": data})

"""The jobs that lead from downloaded files to a file of variants, and reading that file."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from aleator.core.arrays import Arrays, nest
from aleator.core.errors import InputError
from aleator.core.files import atomic, sha256, write_text
from aleator.core.observations import Observations
from aleator.data.download import fetch, fetch_tabpfn
from aleator.data.sets.generated import corrupted, generated_table
from aleator.data.settings import FunctionSettings
from aleator.data.table import RowSets, Table
from aleator.data.variants import make_variant
from aleator.study.planning.cells import Variant, variant_code
from aleator.study.planning.datasets import DataFile, Dataset, Piece
from aleator.study.planning.keys import code_digest, function_digest
from aleator.study.planning.plan import STALE

_TABLE, _UNSPLIT = "table", "unsplit/"


class About(NamedTuple):
    """The table from which a file of variants was cut.

    `content` is a hash of its targets, in any order. With `is_fresh`, each seed has its own rows.
    """

    rows: int
    content: str
    is_fresh: bool

    @classmethod
    def of(cls, table: Table) -> "About":
        content = hashlib.sha256(np.sort(table.y).astype(np.float32).tobytes()).hexdigest()[:12]
        return cls(len(table.y), content, bool(table.extras.get("fresh", False)))


def download(file: DataFile, mirrors: Sequence[Path]) -> None:
    assert file.source is not None
    if file.request and file.request["source"] == "openml":
        from aleator.data.openml import fetch_task  # slow to import

        fetch_task(file.source.url.rstrip("/"), file.request["task"], file.path)
    elif file.request and file.request["source"] == "tabpfn":
        fetch_tabpfn(file.path)
    elif file.request:
        from aleator.data.sets.weather.era5 import fetch_piece  # slow to import

        fetch_piece(file.request, file.path)
    else:
        fetch(file.name, file.source, mirrors, file.path)


def make_piece(piece: Piece) -> None:
    if piece.file:
        _checksum(piece.file)
    maker = _planned(piece.part.maker, piece.code)
    arrays = maker(piece.file and piece.file.path, piece.part.recipe)
    with atomic(piece.path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)


def _planned(import_string: str, code: str) -> Any:
    """The function, if the code that was just imported is the code in the plan."""
    module, _, name = import_string.partition(":")
    function = getattr(import_module(module), name)
    if code_digest(module) != code:
        raise InputError(STALE)
    return function


def _checksum(file: DataFile) -> str:
    found = sha256(file.path)
    if file.checksum not in (None, found):
        damaged = f"{file.path} changed after its download. Delete it and run again."
        raise InputError(damaged if file.source else STALE)
    return found


def prepare(dataset: Dataset) -> None:
    checksums = [_checksum(file) for file in dataset.files]
    table: Table = _planned(dataset.entry.reader, dataset.code)(dataset.inputs, dataset.settings)
    if not dataset.pinned:
        write_text(dataset.checksums_path, json.dumps(checksums))
    table.save(dataset.path)


def write_variants(variants: Sequence[Variant], path: Path) -> None:
    """An `.npz` file, written one variant at a time so that memory holds only one."""
    dataset = variants[0].dataset
    table = Table.load(dataset.path)
    with atomic(path) as temporary, ZipFile(temporary, "w") as archive:
        archive.writestr(_TABLE, json.dumps(About.of(table)))
        for variant in variants:
            try:
                sets = _cut(table, variant)
            except InputError as error:
                if not variant.recipe.split.optional:
                    raise
                archive.writestr(_UNSPLIT + variant.address, str(error))
                continue
            for use, rows in sets.items():
                for name, array in nest(f"{variant.address}/{use}", rows.arrays()).items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
        functions = {variant.corruption for variant in variants if variant.corruption}
        if isinstance(dataset.settings, FunctionSettings):
            functions.add((dataset.settings.function, dataset.settings.code))
        if variant_code() != variants[0].code or any(function_digest(f) != c for f, c in functions):
            raise InputError(STALE)


def _cut(table: Table, variant: Variant) -> RowSets:
    """A user's function makes a table of its own for each size and seed."""
    recipe, settings = variant.recipe, variant.dataset.settings
    if isinstance(settings, FunctionSettings):
        rows = recipe.n_samples + (recipe.test_rows or 0) if recipe.n_samples else settings.rows
        table = generated_table(settings, rows, recipe.seed)
    corrupt = partial(corrupted, variant.corruption[0]) if variant.corruption else None
    return make_variant(variant.dataset.name, table, recipe, corrupt)


def read_variants(variants: Sequence[Variant], path: Path) -> list[RowSets]:
    """A variant that was left out has no sets."""
    try:
        with path.open("rb") as handle, np.load(handle) as file:
            found: dict[str, dict[str, Arrays]] = {variant.address: {} for variant in variants}
            for name in file.files:
                address, *use_and_field = name.split("/")
                if address in found:
                    use, field = use_and_field
                    found[address].setdefault(use, {})[field] = file[name]
            sets = (found[variant.address] for variant in variants)
            return [{use: Observations(**rows) for use, rows in each.items()} for each in sets]
    except (BadZipFile, EOFError, ValueError) as error:
        raise InputError(f"{path} is damaged. Delete it and run again.") from error


def about_table(path: Path) -> About:
    with ZipFile(path) as archive:
        return About(*json.loads(archive.read(_TABLE)))


def why_unsplit(variant: Variant, path: Path) -> str:
    with ZipFile(path) as archive:
        return archive.read(_UNSPLIT + variant.address).decode()

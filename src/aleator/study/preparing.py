"""The jobs that lead from downloaded files to a file of variants, and reading that file."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from aleator.data.table import Rows, RowSets, Table
from aleator.data.variants import make_variant
from aleator.errors import InputError
from aleator.files import atomic, sha256, write_text
from aleator.study.cells import Variant, variant_code
from aleator.study.datasets import Dataset
from aleator.study.keys import code_digest
from aleator.study.plan import STALE


def prepare(dataset: Dataset) -> None:
    module, _, function = dataset.entry.reader.partition(":")
    for file in dataset.downloads:
        if file.source.sha256 not in (None, sha256(file.path)):
            raise InputError(f"{file.path} changed after its download. Delete it and run again.")
    table: Table = getattr(import_module(module), function)(dataset.files, dataset.settings)
    if code_digest(module) != dataset.code:
        raise InputError(STALE)
    if not dataset.pinned:
        checksums = {file.name: file.checksum or sha256(file.path) for file in dataset.downloads}
        write_text(dataset.path.with_suffix(".identity"), dataset.identity_with(checksums))
    table.save(dataset.path)


def write_variants(variants: Sequence[Variant], path: Path) -> None:
    """An `.npz` file, written one variant at a time so that memory holds only one."""
    dataset = variants[0].dataset
    table = Table.load(dataset.path)
    with atomic(path) as temporary, ZipFile(temporary, "w") as archive:
        for variant in variants:
            for use, rows in make_variant(dataset.name, table, variant.recipe).items():
                for field, array in rows._asdict().items():
                    name = f"{variant.address}/{use}/{field}.npy"
                    with archive.open(name, "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
        if variant_code() != variants[0].code:
            raise InputError(STALE)


def read_variants(variants: Sequence[Variant], path: Path) -> list[RowSets]:
    try:
        with path.open("rb") as handle, np.load(handle) as file:
            uses: dict[str, list[str]] = {}
            for address, use, field in (name.split("/") for name in file.files):
                if field == "x":
                    uses.setdefault(address, []).append(use)
            return [
                {
                    use: Rows(*(file[f"{variant.address}/{use}/{f}"] for f in Rows._fields))
                    for use in uses[variant.address]
                }
                for variant in variants
            ]
    except (BadZipFile, EOFError, ValueError) as error:
        raise InputError(f"{path} is damaged. Delete it and run again.") from error

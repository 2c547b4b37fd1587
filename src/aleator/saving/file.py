"""A model's file: a safetensors file of plain arrays, with a JSON description in its header.

Nothing in the file is run. A checksum covers both parts.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.core.files import write_bytes
from aleator.saving.migrations import MIGRATIONS, Saved

FORMAT = len(MIGRATIONS) + 1


def write_model(path: Path, description: dict[str, Any], arrays: Arrays) -> None:
    write_bytes(path, encoded(description, arrays))


def encoded(description: dict[str, Any], arrays: Arrays) -> bytes:
    header = {"aleator_format": str(FORMAT), "description": json.dumps(description)}
    plain = {name: np.array(array, order="C") for name, array in arrays.items()}
    return save(plain, header | {"sha256": checksum_of(description, arrays)})


def checksum_of(description: dict[str, Any], arrays: Arrays) -> str:
    return _checksum(json.dumps(description), arrays)


def read_model(path: Path, expected: tuple[str, Path] | None = None) -> Saved:
    """In today's format, whichever the file has.

    `expected` is the checksum that a companion must have, and the shared file that names it.
    """
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Check the path.")
    damaged = InputError(f"{path} is damaged, or is not an Aleator model. Fit and save it again.")
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            version = int(header["aleator_format"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise damaged from error
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this Aleator reads up to {FORMAT}. Upgrade Aleator."
        )
    if version < 1 or header.get("sha256") != _checksum(header.get("description", ""), arrays):
        raise damaged
    if not all(map(_is_forest, (a for name, a in arrays.items() if name.endswith("/children")))):
        raise damaged
    if expected and header["sha256"] != expected[0]:
        raise InputError(
            f"{path} is the companion of another fit than {expected[1]}: its checksum differs. Put "
            "the right one there, or move it away to let the compact model answer."
        )
    saved = json.loads(header["description"]), arrays
    for migrate in MIGRATIONS[version - 1 :]:
        saved = migrate(*saved)
    return saved


def _is_forest(children: Array) -> bool:
    """Each node is a leaf or points to later ones, so that every walk ends."""
    if children.ndim != 2 or children.shape[1] != 2 or children.dtype.kind != "i":
        return False
    later = (children > np.arange(len(children))[:, None]) & (children < len(children))
    return bool((later.all(axis=1) | (children[:, 0] < 0)).all())


def _checksum(text: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()

"""A model as two files: one to share, and a companion with everything that holds training rows.

The shared file names its companion's checksum. A new companion waits under a name of its own until
the shared file is in place, so a crash at any moment leaves a pair that belongs together.
"""

import glob
import os
from pathlib import Path

from aleator.core.errors import InputError
from aleator.core.files import atomic
from aleator.core.outputs import companion_of
from aleator.saving.file import checksum_of, encoded, read_model, write_model
from aleator.saving.migrations import Saved

_TAG_LENGTH = 12


def write_pair(path: Path, shared: Saved, whole: Saved) -> None:
    companion, checksum = Path(os.path.realpath(companion_of(path))), checksum_of(*whole)
    waiting = _waiting(companion, checksum)
    if companion.is_dir():
        raise InputError(f"{companion} is a folder, and is the name of the model's companion.")
    with atomic(waiting) as temporary:
        temporary.touch(0o600)
        temporary.write_bytes(encoded(*whole))
    try:
        write_model(path, shared[0] | {"companion": checksum}, shared[1])
    finally:
        if _names(path, checksum):
            waiting.replace(companion)
        else:
            waiting.unlink()
    for stale in companion.parent.glob(f"{glob.escape(companion.name)}.{'[0-9a-f]' * _TAG_LENGTH}"):
        stale.unlink()


def read_companion(path: Path, checksum: str) -> Saved | None:
    """None if it is absent, or if this account may not read it."""
    companion = companion_of(path)
    waiting = _waiting(Path(os.path.realpath(companion)), checksum)
    for file in (waiting, companion):
        try:
            file.open("rb").close()
        except (FileNotFoundError, PermissionError):
            continue
        return read_model(file, expected=(checksum, path))
    return None


def _waiting(companion: Path, checksum: str) -> Path:
    return companion.with_name(f"{companion.name}.{checksum[:_TAG_LENGTH]}")


def _names(path: Path, checksum: str) -> bool:
    """Whether the shared file that is now at `path` belongs to this companion."""
    try:
        return read_model(path)[0].get("companion") == checksum
    except (InputError, OSError):
        return False

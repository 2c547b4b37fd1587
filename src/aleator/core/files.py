"""Writing a file whole or not at all, and checksums."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Finds the files that are named by a hash, among others that a user may keep beside them.
DIGEST_PATTERN = "[0-9a-f]" * 24


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds.

    A link is followed, and a file that is replaced keeps its permissions and its owner. The name is
    unique, as two jobs on different nodes may write the same file.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        replaced = None
        with suppress(FileNotFoundError):
            replaced = path.stat()
            temporary.touch(0o600)  # nobody may read the new content who could not read the old
        yield temporary
        # Network file systems report a full disk only when the data is flushed.
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if replaced:
            _copy_permissions(replaced, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _copy_permissions(source: os.stat_result, path: Path) -> None:
    """As far as this user and this file system allow."""
    for owner in (-1, source.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(path, owner, source.st_gid)
    with suppress(OSError):
        path.chmod(source.st_mode & 0o777)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Cells' results on disk, by key."""

import json
import uuid
import zipfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from aleator.core.errors import InputError
from aleator.core.files import DIGEST_PATTERN, atomic, write_text

if TYPE_CHECKING:
    from aleator.core.arrays import Arrays


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It did not say what it is. `format1` recognises it by its key."""
    return fields | {"axes": {}, "settings": {}, "stack": 1, "piles": []}


# Each leads a summary from one format to the next, starting at 1.
_MIGRATIONS = (_from_format_1,)
FORMAT = len(_MIGRATIONS) + 1

Status = Literal["done", "diverged", "unsplit", "failed", "missing"]


class DamagedError(InputError):
    """A stored file cannot be read."""


@dataclass(frozen=True)
class Summary:
    """A cell's result but for its arrays. Divergence is a result: trying again would repeat it.

    So is "unsplit", for a table that an optional split left out. Its one array is the "reason".
    `seconds` is its share of the time of the `stack` cells that trained together. `piles` has
    the values to which it gives a probability of their own.
    """

    status: Literal["done", "diverged", "unsplit"]
    cell: str
    seconds: float
    parameters: int
    device: str
    versions: dict[str, str]
    ingredients: dict[str, str]
    axes: dict[str, Any]
    settings: dict[str, Any]
    stack: int
    piles: list[float]
    format: int = FORMAT


class Store:
    """One `.npz` file for each cell, and the traceback of each cell that crashed."""

    def __init__(self, results: Path) -> None:
        self.folder = results / "store"
        self._failures = results / "failures"
        self._damaged = results / "damaged"
        self._not_reusable = results / "unlike"

    def path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def failure_path(self, key: str) -> Path:
        return self._failures / f"{key}.log"

    def has(self, key: str) -> bool:
        """Whether the cell is stored whole. A zip file's directory is last, so a cut loses it."""
        return zipfile.is_zipfile(self.path(key))

    def files(self) -> list[Path]:
        return sorted(self.folder.glob(f"??/{DIGEST_PATTERN}.npz"))

    def summary(self, key: str) -> Summary | None:
        """Without reading the arrays. None if the file is damaged."""
        try:
            with zipfile.ZipFile(self.path(key)) as archive:
                return self._summary(key, archive.read("summary.json"))
        except (zipfile.BadZipFile, KeyError):
            return None

    def _summary(self, key: str, text: bytes) -> Summary:
        fields = json.loads(text)
        if fields["format"] > FORMAT:
            raise InputError(
                f"{self.path(key)} was written by a newer Aleator. Upgrade to read it."
            )
        for migrate in _MIGRATIONS[fields.pop("format") - 1 :]:
            fields = migrate(fields)
        return Summary(**fields)

    def write(self, key: str, summary: Summary, arrays: "Arrays") -> None:
        import numpy as np  # planning uses the store, and needs no NumPy

        if self.path(key).exists() and not self.has(key):
            self._set_aside(key)
        with atomic(self.path(key)) as temporary:
            np.savez(temporary, allow_pickle=False, **arrays)
            with zipfile.ZipFile(temporary, "a") as archive:
                archive.writestr("summary.json", json.dumps(asdict(summary)))
        self.failure_path(key).unlink(missing_ok=True)

    def read(self, key: str) -> tuple[Summary, "Arrays"]:
        """A file that fails its checksums is set aside, so that the next run trains it again."""
        import numpy as np

        path = self.path(key)
        try:
            with path.open("rb") as handle, np.load(handle) as file:
                arrays = dict(file)
            text = arrays.pop("summary.json")
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError, NotImplementedError) as error:
            message = (
                f"{path} was damaged or cannot be read here ({error}), and is now "
                f"{self._set_aside(key)}. Run the workflow again to retrain it."
            )
            self.record_failure(key, message)
            raise DamagedError(message) from error
        return self._summary(key, text), arrays

    def _set_aside(self, key: str) -> Path:
        aside = self._damaged / f"{key}-{uuid.uuid4().hex[:8]}.npz"
        aside.parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):  # another job was first
            self.path(key).rename(aside)
        return aside

    def record_failure(self, key: str, text: str) -> None:
        write_text(self.failure_path(key), text)

    def failure(self, key: str | None) -> str | None:
        """The first line of the cell's failure log, if its last try crashed."""
        if key is None or not self.failure_path(key).exists():
            return None
        return self.failure_path(key).read_text(encoding="utf-8").partition("\n")[0]

    def forbid_reuse(self, address: str) -> None:
        """Record that no older cell may be reused for this one, whose rows have changed."""
        write_text(self._not_reusable / address, "")

    def forbids_reuse(self, address: str) -> bool:
        return (self._not_reusable / address).exists()

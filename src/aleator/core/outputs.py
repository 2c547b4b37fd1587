"""What a command may write: never an input, and in a folder only what it recorded as its own."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from aleator.core.errors import InputError
from aleator.core.files import sha256, write_bytes, write_text

REPORT, SCORES, BASIS, EXPORTS = "report.html", "scores.csv", "basis.csv", "exports"


def check_output(output: Path, *inputs: Path) -> None:
    """Refuse an output that is a folder, a device, or one of the inputs under any other name."""
    target = Path(os.path.realpath(output))
    if target.is_dir():
        raise InputError(f"--out {output} is a folder. Give the name of a file.")
    if target.exists() and not target.is_file():
        raise InputError(f"--out {output} is a device or a pipe. Give the name of a file.")
    if same := _input_at(target, inputs):
        raise InputError(f"{output} would overwrite the input {same}. Write somewhere else.")


def companion_of(model: Path) -> Path:
    """The file with a model's training rows. It lies beside the model itself, and not a link."""
    return Path(f"{os.path.realpath(model) if model.is_symlink() else model}.private")


def _input_at(target: Path, inputs: Iterable[Path]) -> Path | None:
    return next((p for p in inputs if p.exists() and target.exists() and target.samefile(p)), None)


class OutputFolder:
    """A folder that may also hold a user's files.

    A file is Aleator's own while it has the checksum that was recorded when it was written. So one
    that the user has since edited or replaced is theirs.
    """

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        self.path, self._inputs = Path(os.path.realpath(path)), inputs
        self._record = self.path / ".aleator/written.json"

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would replace an input or a file of the user's."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give the name of a folder.")
        recorded = self._recorded()
        for name in (name for name in names if os.path.lexists(self.path / name)):
            if same := _input_at(self.path / name, self._inputs):
                raise InputError(f"{name} would overwrite the input {same}. Write somewhere else.")
            if not self._is_own(name, recorded):
                raise InputError(
                    f"{self.path / name} would be replaced, but Aleator did not write it, or it "
                    "was changed since. Move it away, or write to another folder."
                )

    def write(self, files: Mapping[str, bytes], clearing: str | None = None) -> None:
        """Write all or none. Earlier files in the subfolder `clearing` are removed."""
        from filelock import FileLock  # which a machine that only predicts need not have

        self._record.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._record.with_name("writing.lock")):
            self.check(files)
            old = self._recorded()
            new = {name: [hashlib.sha256(data).hexdigest()] for name, data in files.items()}
            # Both versions are recorded first, so that a crash leaves neither unaccounted for.
            write_text(self._record, json.dumps(old | {n: old.get(n, []) + new[n] for n in new}))
            for name, data in files.items():
                write_bytes(self.path / name, data)
            for name in [n for n in old if n not in new and Path(n).parts[:-1] == (clearing,)]:
                if self._is_own(name, old) and not _input_at(self.path / name, self._inputs):
                    (self.path / name).unlink()
                del old[name]
            write_text(self._record, json.dumps(old | new))

    def read(self) -> dict[str, bytes]:
        """Aleator's own files, by name."""
        recorded = self._recorded()
        return {n: (self.path / n).read_bytes() for n in recorded if self._is_own(n, recorded)}

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Refuse any other command until the block or this process ends, however it does."""
        from filelock import FileLock, Timeout

        self._record.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._record.with_name("running.lock")).acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another command is writing to {self.path}. Wait for it to end, or write to "
                "another folder."
            ) from None
        with held:
            yield

    def _is_own(self, name: str, recorded: Mapping[str, list[str]]) -> bool:
        path = self.path / name
        return path.is_file() and not path.is_symlink() and sha256(path) in recorded.get(name, ())

    def _recorded(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError):
            return self._record_of_format_2()

    def _record_of_format_2(self) -> dict[str, list[str]]:
        """Earlier releases kept no record. Beside their store, their files are known by text."""
        if not any((self.path / store).is_dir() for store in ("store", "work/store")):
            return {}
        marks = {REPORT: b"<title>Aleator: whose error bars", SCORES: b"study,dataset,omitted,"}
        if (listed := self.path / EXPORTS / ".written").is_file():
            marks |= {f"{EXPORTS}/{name}": b"" for name in listed.read_text("utf-8").split()}
        files = {name: self.path / name for name in marks if (self.path / name).is_file()}
        return {n: [sha256(p)] for n, p in files.items() if marks[n] in p.read_bytes()[:1000]}

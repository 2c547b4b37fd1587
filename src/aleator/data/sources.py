"""The manifest of public files, and finding one of them in a mirror."""

import io
import tarfile
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field

from aleator.core.errors import InputError, suggestion
from aleator.core.locations import ROOT
from aleator.core.schema import Record

_BUNDLED = ROOT / "resources" / "mirror"


class Source(Record):
    """One public file of the manifest: where it is, its checksum, its licence and its credit."""

    url: str
    file: str
    member: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    key_variable: str | None = None
    licence: str
    credit: str

    @property
    def suffix(self) -> str:
        return Path(self.member or self.file).suffix

    def of_year(self, year: str) -> Self:
        paths = {"url": self.url, "file": self.file}
        return self.model_copy(update={k: v.replace("{year}", year) for k, v in paths.items()})

    def content(self, file: Path, origin: str) -> bytes:
        """The bytes of the archive's `member`, or of the whole file if there is no member."""
        if self.member is None:
            return file.read_bytes()
        try:
            if file.suffix == ".zip":
                with zipfile.ZipFile(file) as archive:
                    return archive.read(self.member)
            with tarfile.open(file) as tar:
                return (tar.extractfile(self.member) or io.BytesIO()).read()
        except (KeyError, EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError) as error:
            raise InputError(
                f"{origin} is not a readable archive that holds {self.member}. Fetch it again."
            ) from error

    def in_mirror(self, mirrors: Sequence[Path]) -> Path | None:
        """The first copy in a mirror, at its path there or directly in the folder.

        The bundled files cannot be downloaded, so their folder is always searched, and last.
        """
        names = (self.file, Path(self.file).name)
        places = (mirror / name for mirror in (*mirrors, _BUNDLED) for name in names)
        return next((place for place in places if place.is_file()), None)


@cache
def _entries() -> dict[str, dict[str, Any]]:
    text = Path(__file__).with_name("manifest.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))


def manifest(overrides: Mapping[str, Mapping[str, Any]]) -> dict[str, Source]:
    """All sources by name, with the fields that the config's `sources` replaces."""
    entries = _entries()
    for name in overrides:
        if name not in entries:
            raise InputError(f'sources: there is no source "{name}". {suggestion(name, entries)}')
    return {
        name: Source.parse(fields | dict(overrides.get(name, {})), f"sources.{name}")
        for name, fields in entries.items()
    }

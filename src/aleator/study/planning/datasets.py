"""A data set as a study uses it: its settings, its files, and the identity that they give it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from aleator.core.errors import InputError, suggestion
from aleator.core.files import sha256
from aleator.data.catalogue import DATASETS, USER_FUNCTION, USER_TABLE, DatasetSpec
from aleator.data.pieces import PieceSpec
from aleator.data.settings import DataSettings, OpenmlSettings
from aleator.data.sources import Source, manifest
from aleator.study.config.schema import Case, Config
from aleator.study.planning.keys import code_digest, digest, function_digest


@dataclass(frozen=True)
class DataFile:
    """One file of a data set. `checksum` is None until an unpinned file has arrived.

    Without a `source` it is the user's own, and is read where it lies.
    """

    name: str
    path: Path
    checksum: str | None
    source: Source | None = None
    at_hand: bool = True
    request: Mapping[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Piece:
    """A part of a large data set that one job regrids or generates."""

    part: PieceSpec
    file: DataFile | None
    code: str
    results: Path

    @property
    def pinned(self) -> bool:
        return self.file is None or self.file.checksum is not None

    @cached_property
    def path(self) -> Path:
        origin = self.file and (self.file.checksum or self.file.path.name)
        tag = digest(self.part.maker, self.code, self.part.recipe, origin)
        return self.results / "pieces" / self.part.rule / f"{tag}.npz"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A data set with its settings and files. `kind` is a catalogue name, table or function."""

    name: str
    kind: str
    entry: DatasetSpec
    settings: DataSettings
    files: Sequence[DataFile]
    pieces: Sequence[Piece]
    results: Path

    @cached_property
    def code(self) -> str:
        return code_digest(self.entry.reader.partition(":")[0])

    @cached_property
    def address(self) -> str:
        """A hash of all that is known before any job runs. It names the prepared file."""
        return self.identity_with([file.checksum for file in self.files])

    @property
    def shape(self) -> tuple[int, int] | None:
        return self.entry.shape or self.settings.shape()

    @property
    def pinned(self) -> bool:
        """Whether the address is the identity, as no checksum has to wait for a download."""
        return all(file.checksum for file in self.files)

    @property
    def needs_network(self) -> bool:
        return not all(file.at_hand for file in self.files)

    @property
    def path(self) -> Path:
        return self.results / "data" / f"{self.address}.npz"

    @property
    def inputs(self) -> dict[str, Path]:
        """What the reader is given."""
        pieces = {piece.path.stem: piece.path for piece in self.pieces}
        return pieces or {file.name: file.path for file in self.files}

    @cached_property
    def identity(self) -> str | None:
        """The hash that enters keys; None while an unpinned file has not arrived."""
        return None if self.checksums is None else self.identity_with(self.checksums)

    @property
    def checksums_path(self) -> Path:
        """Where preparing an unpinned data set notes the checksums that its files had."""
        return self.path.with_suffix(".checksums")

    @cached_property
    def checksums(self) -> list[str] | None:
        """None while a file has not arrived. One that came after the note is read."""
        note, unknown = self.checksums_path, [f.path for f in self.files if not f.checksum]
        if unknown and note.exists():
            noted = note.stat().st_mtime
            if all(path.stat().st_mtime <= noted for path in unknown if path.exists()):
                return list(json.loads(note.read_bytes()))
        if all(path.exists() for path in unknown):
            return [file.checksum or sha256(file.path) for file in self.files]
        return None

    def identity_with(self, checksums: Sequence[str | None]) -> str:
        makers = sorted({piece.code for piece in self.pieces})
        # A file that has not arrived is known by its name, which stands for its URL or request.
        files = [known or file.path.name for known, file in zip(checksums, self.files, strict=True)]
        return digest(self.entry.reader, self.code, makers, self.settings.recipe(), files)


class Datasets:
    """Resolves a config's cases to data sets, reading each file and setting once."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._sources = manifest(config.sources)
        self._known: dict[str, Dataset] = {}
        for name, given in config.datasets.items():
            self._entry(name).settings.parse(given, f"Config: datasets.{name}")

    def of(self, case: Case) -> Dataset:
        name = case.name or case.dataset.rpartition(":")[2]
        given = self._config.datasets.get(case.dataset, {}) | case.settings
        if ":" in case.dataset:
            given |= {"function": case.dataset, "code": function_digest(case.dataset)}
        memo = repr((name, case.dataset, given))
        if memo not in self._known:
            self._known[memo] = self._resolve(name, case.dataset, given)
        return self._known[memo]

    def _entry(self, name: str) -> DatasetSpec:
        if ":" in name:
            return USER_FUNCTION
        if {"path", "target"} & set(self._config.datasets.get(name, ())):
            return USER_TABLE
        if name not in DATASETS:
            hint = suggestion(name, {*DATASETS, *self._config.datasets} - {name})
            remedy = f"For your own table, give datasets.{name} a path and a target."
            raise InputError(f'There is no data set "{name}". {hint} {remedy}')
        return DATASETS[name]

    def _resolve(self, name: str, kind: str, given: Mapping[str, Any]) -> Dataset:
        entry = self._entry(kind)
        settings = entry.settings.parse(given, f"Settings of {name}")
        files = [self._download(source) for source in (*entry.sources, *settings.sources())]
        if isinstance(settings, OpenmlSettings):
            path = self._config.results / "downloads" / f"openml-{settings.task}.zip"
            request = {"source": "openml", "task": settings.task}
            files.append(DataFile("openml", path, None, self._sources["openml"], False, request))
        for path in map(Path.expanduser, settings.user_files()):
            if not path.is_file():
                raise InputError(f"datasets.{name}.path: there is no file {path}. Check the path.")
            files.append(DataFile(path.name, path.absolute(), sha256(path)))
        parts = entry.pieces(settings)
        code = {maker: code_digest(maker.partition(":")[0]) for maker in {p.maker for p in parts}}
        results = self._config.results
        pieces = [Piece(part, self._file_of(part), code[part.maker], results) for part in parts]
        files += [piece.file for piece in pieces if piece.file]
        kind = "table" if entry is USER_TABLE else "function" if entry is USER_FUNCTION else kind
        return Dataset(name, kind, entry, settings, files, pieces, results)

    def _file_of(self, part: PieceSpec) -> DataFile | None:
        if part.user_file:
            return DataFile(part.user_file.name, part.user_file, sha256(part.user_file))
        if part.source and part.request:
            name = f"{part.source}-{part.request['years'][0]}-{part.request['months'][0]:02}"
            path = self._config.results / "downloads" / f"{name}-{digest(part.request)[:12]}.nc"
            return DataFile(
                part.source, path, None, self._sources[part.source], False, part.request
            )
        return self._download(part.source) if part.source else None

    def _download(self, name: str) -> DataFile:
        family, _, year = name.partition(".")
        source = self._sources[family].of_year(year)
        copy = source.in_mirror(self._config.mirrors)
        checksum = source.sha256
        if copy and not checksum:
            checksum = hashlib.sha256(source.content(copy, str(copy))).hexdigest()
        tag = (checksum or digest(source.url))[:12]
        path = self._config.results / "downloads" / f"{name}-{tag}{source.suffix}"
        return DataFile(name, path, checksum, source, at_hand=copy is not None)

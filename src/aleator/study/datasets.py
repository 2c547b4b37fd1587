"""A data set as a study uses it: its settings, its files, and the identity that they give it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from aleator.data.catalogue import DATASETS, Entry
from aleator.data.settings import DataSettings
from aleator.data.sources import Source, manifest
from aleator.errors import InputError, suggestion
from aleator.files import sha256
from aleator.study.config import Case, Config
from aleator.study.keys import code_digest, digest


@dataclass(frozen=True)
class Download:
    """One file of a data set. `checksum` is None until an unpinned file has arrived."""

    name: str
    source: Source
    checksum: str | None
    mirrored: bool
    path: Path


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    entry: Entry
    settings: DataSettings
    downloads: Sequence[Download]
    results: Path

    @cached_property
    def code(self) -> str:
        return code_digest(self.entry.reader.partition(":")[0])

    @cached_property
    def address(self) -> str:
        """A hash of all that is known before any job runs. It names the prepared file."""
        return self.identity_with({file.name: file.checksum for file in self.downloads})

    @property
    def shape(self) -> tuple[int, int] | None:
        return self.entry.shape or self.settings.shape()

    @property
    def pinned(self) -> bool:
        """Whether the address is the identity, as no checksum has to wait for a download."""
        return all(file.checksum for file in self.downloads)

    @property
    def needs_network(self) -> bool:
        return not all(file.mirrored for file in self.downloads)

    @property
    def path(self) -> Path:
        return self.results / "data" / f"{self.address}.npz"

    @property
    def files(self) -> dict[str, Path]:
        return {file.name: file.path for file in self.downloads}

    @cached_property
    def identity(self) -> str | None:
        """The hash that enters keys; None while an unpinned file has not arrived."""
        if self.pinned:
            return self.address
        note = self.path.with_suffix(".identity")
        return note.read_text(encoding="utf-8") if note.exists() else None

    def identity_with(self, checksums: Mapping[str, str | None]) -> str:
        recipe = self.settings.model_dump(mode="json")
        return digest(self.entry.reader, self.code, recipe, checksums)


class Datasets:
    """Resolves a config's cases to data sets, reading each file and setting once."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._sources = manifest(config.sources)
        self._known: dict[str, Dataset] = {}
        for name, given in config.datasets.items():
            self._entry(name).settings.parse(given, f"Config: datasets.{name}")

    def of(self, case: Case) -> Dataset:
        name = case.name or case.dataset
        given = self._config.datasets.get(case.dataset, {}) | case.settings
        memo = repr((name, case.dataset, given))
        if memo not in self._known:
            self._known[memo] = self._resolve(name, self._entry(case.dataset), given)
        return self._known[memo]

    def _entry(self, name: str) -> Entry:
        if name not in DATASETS:
            raise InputError(f'There is no data set "{name}". {suggestion(name, DATASETS)}')
        return DATASETS[name]

    def _resolve(self, name: str, entry: Entry, given: Mapping[str, Any]) -> Dataset:
        settings = entry.settings.parse(given, f"Settings of {name}")
        downloads = [self._download(source) for source in entry.sources]
        return Dataset(name, entry, settings, downloads, self._config.results)

    def _download(self, name: str) -> Download:
        source = self._sources[name]
        copy = source.in_mirror(self._config.mirrors)
        checksum = source.sha256 or (sha256(copy) if copy else None)
        tag = (checksum or digest(source.url))[:12]
        path = self._config.results / "downloads" / f"{name}-{tag}{source.suffix}"
        return Download(name, source, checksum, copy is not None, path)

"""A config worked out into cells, jobs and the paths of their files.

Every path holds a hash of what goes into the file, so a file that exists is up to date, and
undoing an edit finds the old file again.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from os.path import getmtime
from pathlib import Path
from typing import Self, TypeVar

from aleator.core.errors import InputError, suggestion
from aleator.core.files import DIGEST_PATTERN, sha256, write_text
from aleator.core.locations import PACKAGE, ROOT, find
from aleator.core.outputs import OutputFolder
from aleator.data.sources import Source, manifest
from aleator.models.registry import resolve_settings
from aleator.study.config.schema import Config, Study
from aleator.study.planning.batches import CellBatch, make_batches
from aleator.study.planning.cells import Cell, Method, Variant, expand, method_code
from aleator.study.planning.datasets import DataFile, Dataset, Datasets, Piece
from aleator.study.planning.keys import (
    code_digest,
    digest,
    external_digest,
    files_digest,
    function_digest,
)
from aleator.study.planning.resources import Sizing
from aleator.study.planning.survey import Survey, take_survey
from aleator.study.store.cells import Store

T = TypeVar("T")

STALE = (
    "The code or a data file changed after this job was planned, so its results would belong "
    "under other keys. Nothing wrong was stored. Run the workflow again."
)


class ByWildcard(dict[str, T]):
    """What each job of a rule works on, by the wildcard in its output's path."""

    def __missing__(self, wildcard: str) -> T:
        raise InputError(STALE)


class Plan:
    """A run's cells, jobs and paths."""

    def __init__(self, config: Config, survey: Survey | None = None) -> None:
        """Without the `survey` of a saved plan, it looks at the store as that is now."""
        self.config = config
        self.results = config.results
        self.store = Store(config.results)
        self.studies = {study.name: study for study in config.studies}
        for name, given in config.models.items():
            resolve_settings(name, given)
        datasets = Datasets(config)
        self.cells: dict[str, list[Cell]] = {}
        self._metrics_code: dict[str, list[str]] = {}
        for study in config.studies:
            try:
                notebook_file(study.notebook)
                if study.summarises and not set(study.summarises) & set(self.studies):
                    raise InputError("None of the studies that it summarises is in the config.")
                self.cells[study.name] = expand(study, config, datasets)
                self._metrics_code[study.name] = list(map(function_digest, study.metrics))
            except InputError as error:
                raise InputError(f"Study {study.name}: {error}") from None
        for study in config.studies:
            self._check_claims(study)
        self.cut_short: list[Study] = []
        self.skipped = self._leave_out_downloads() if config.offline else {}
        if not self.scored:
            raise InputError(
                "Every data set or model needs the network, and offline is set. Add a mirror."
            )
        self.survey = survey or take_survey(list(self.all_cells()), self.store, config)
        self.older, self.sizing = self.survey.older, Sizing(config, self.survey)
        for name, cells in self.cells.items():
            self.cells[name] = [replace(cell, older=self.older.get(cell.address)) for cell in cells]
        _ = self.architecture_variant  # checked now, before any job

    @cached_property
    def architecture_variant(self) -> Variant | None:
        space = self.config.architecture
        if space is None:
            return None
        if not self.cells.get(space.study):
            hint = suggestion(space.study, [study.name for study in self.scored])
            raise InputError(f'architecture.study: "{space.study}" has no cells here. {hint}')
        if not self.studies[space.study].validation_fraction:
            raise InputError(f"architecture.study: give {space.study} a validation_fraction.")
        resolve_settings(space.model, space.settings | {"hidden": space.widths})
        return self.cells[space.study][0].variant

    @cached_property
    def architecture_path(self) -> Path:
        space, variant = self.config.architecture, self.architecture_variant
        if space is None or variant is None:
            raise InputError("Add an architecture section to the config: see docs/config.md.")
        code = code_digest("aleator.study.jobs.architecture", skip=_NOT_IN_SCORES)
        settings = resolve_settings(space.model, space.settings).model_dump(mode="json")
        tag = digest(
            space.model_dump(mode="json"), settings, variant.address, code, method_code(space.model)
        )
        return self.results / "architecture" / f"{tag}.yaml"

    def _check_claims(self, study: Study) -> None:
        methods = {cell.method for cell in self.cells_shown_in(study)} if study.claims else set()
        labels = {name for method in methods for name in (method.label, method.family) if name}
        for label in {
            each for claim in study.claims for each in (claim.better, *claim.than)
        } - labels:
            hint = suggestion(label, labels)
            raise InputError(f'Study {study.name}: claims: there is no label "{label}". {hint}')

    def _leave_out_downloads(self) -> dict[str, str]:
        """By name, an address that each data set or pretrained model that is left out needs.

        The studies that lose cells go into `cut_short`.
        """

        @cache
        def lacking(dataset: Dataset, method: Method) -> dict[str, str]:
            needed = [(dataset.name, file) for file in dataset.files]
            needed += [(method.model, method.weights)] if method.weights else []
            return {
                name: file.source.url
                for name, file in needed
                if file.source and not (file.at_hand or file.path.exists())
            }

        absent: dict[str, str] = {}
        for name, cells in self.cells.items():
            lacks = [lacking(cell.variant.dataset, cell.method) for cell in cells]
            self.cells[name] = [cell for cell, lack in zip(cells, lacks, strict=True) if not lack]
            absent |= {name: url for lack in lacks for name, url in lack.items()}
            self.cut_short += [self.studies[name]] if any(lacks) else []
        return absent

    @classmethod
    def load(cls, path: Path) -> Self:
        note = path.with_suffix(".survey")
        survey = Survey.model_validate_json(note.read_bytes()) if note.exists() else Survey()
        return cls(Config.model_validate_json(path.read_bytes()), survey)

    @classmethod
    def last(cls, results: Path) -> Self | None:
        """The plan of the last run into this folder."""
        saved = sorted((results / "plans").glob(f"{DIGEST_PATTERN}.json"), key=getmtime)
        return cls.load(saved[-1]) if saved else None

    @cached_property
    def path(self) -> Path:
        """The config as jobs read it, so that editing it does not reach those that wait."""
        found = sorted(self.survey.stored), self.survey.pace
        return self.results / "plans" / f"{digest(self._content, found)}.json"

    @cached_property
    def _content(self) -> str:
        return digest(self.config.model_dump(mode="json"), self.older)

    @cached_property
    def output(self) -> OutputFolder:
        """The results folder, for the files with fixed names. All others are named by a hash."""
        tables = [file.path for each in self.datasets.values() for file in each.files]
        published = [study.published for study in self.config.studies if study.published]
        return OutputFolder(self.results, [*tables, *published])

    def save(self) -> None:
        if self.survey != Survey():
            write_text(self.path.with_suffix(".survey"), self.survey.model_dump_json())
        write_text(self.path, self.config.model_dump_json(indent=1))

    @property
    def scored(self) -> list[Study]:
        """The studies that have cells of their own."""
        return [study for study in self.config.studies if self.cells[study.name]]

    @property
    def reported(self) -> list[Study]:
        """The studies that have something for a notebook to show."""
        return [study for study in self.config.studies if self.shown_in(study)]

    def shown_in(self, study: Study) -> list[Study]:
        """The studies whose scores this study's notebook reads."""
        return [each for each in self.scored if each.name in (study.summarises or [study.name])]

    def cells_shown_in(self, study: Study) -> list[Cell]:
        return [cell for each in self.shown_in(study) for cell in self.cells[each.name]]

    def all_cells(self) -> Iterable[Cell]:
        return (cell for cells in self.cells.values() for cell in cells)

    @cached_property
    def datasets(self) -> ByWildcard[Dataset]:
        return ByWildcard({c.variant.dataset.address: c.variant.dataset for c in self.all_cells()})

    @cached_property
    def downloads(self) -> ByWildcard[DataFile]:
        files = [file for each in self.datasets.values() for file in each.files]
        return ByWildcard({file.path.name: file for file in files + self.weights if file.source})

    @cached_property
    def weights(self) -> list[DataFile]:
        methods = dict.fromkeys(cell.method for cell in self.all_cells())
        return [method.weights for method in methods if method.weights]

    @cached_property
    def credits(self) -> dict[str, Source]:
        """By name, the publishers of all data and weights, even where the user gives the files."""
        sources = manifest(self.config.sources)
        found = {file.name.partition(".")[0]: file.source for file in self.downloads.values()}
        names = [d.kind for d in self.datasets.values() if d.kind == "era5"]
        names += [file.name for file in self.weights]
        return {n: s for n, s in found.items() if s} | {name: sources[name] for name in names}

    def licence_notes(self) -> list[str]:
        names = sorted({file.name for file in self.weights})
        return [f"The licence of the weights of {n}: {self.credits[n].licence}." for n in names]

    @cached_property
    def pieces(self) -> ByWildcard[Piece]:
        return ByWildcard({p.path.stem: p for each in self.datasets.values() for p in each.pieces})

    @cached_property
    def variants(self) -> ByWildcard[list[Variant]]:
        """The variants of each data set, which share a job and a file."""
        groups: dict[str, dict[str, Variant]] = {address: {} for address in self.datasets}
        for cell in self.all_cells():
            groups[cell.variant.dataset.address][cell.variant.address] = cell.variant
        return ByWildcard(
            {digest(sorted(group)): list(group.values()) for group in groups.values()}
        )

    @cached_property
    def batches(self) -> ByWildcard[CellBatch]:
        cells = (cell for cell in self.all_cells() if not cell.older)
        whole = make_batches(cells, self.config.jobs)
        return ByWildcard({part.id: part for batch in whole for part in self.sizing.cut(batch)})

    def variants_path(self, dataset: Dataset) -> Path:
        return self._variants_paths[dataset.address]

    def receipt_path(self, batch: CellBatch) -> Path:
        return self.results / "receipts" / f"{batch.id}.json"

    def pause_path(self, batch: CellBatch) -> Path:
        """Left by a job that stopped for lack of time, and is to be continued."""
        return self.results / "paused" / batch.id

    def receipts_of(self, study: Study) -> list[Path]:
        known = self.batch_of
        batches = {known[c.address].id for c in self.cells[study.name] if c.address in known}
        return [self.receipt_path(self.batches[batch]) for batch in sorted(batches)]

    @cached_property
    def batch_of(self) -> dict[str, CellBatch]:
        return {cell.address: batch for batch in self.batches.values() for cell in batch.cells}

    def noise_path(self, study: Study) -> Path:
        variants = {
            (c.variant.dataset.name, c.variant.address, c.clipping) for c in self.cells[study.name]
        }
        how = study.noise_methods, study.noise_group_size
        tag = digest(sorted(variants), how, code_digest("aleator.study.jobs.noise_levels"))
        return self.results / "noise" / study.name / f"{tag}.csv"

    def scores_path(self, study: Study) -> Path:
        cells = [
            (c.older or c.address, c.address, *c.method.names, c.variant.dataset.name)
            for c in self.cells[study.name]
        ]
        code = code_digest("aleator.study.jobs.scoring", skip=_NOT_IN_SCORES)
        tag = digest(sorted(cells), code, self._metrics_code[study.name])
        return self.results / "scores" / study.name / f"{tag}.csv"

    def notebook_path(self, study: Study) -> Path:
        inputs = [(self.scores_path(s).stem, self.noise_path(s).stem) for s in self.shown_in(study)]
        notebook = notebook_file(study.notebook)
        text = [sha256(path) for path in (notebook, study.published) if path]
        if not notebook.absolute().is_relative_to(ROOT / "reports"):
            text.append(external_digest(notebook.stem, notebook.absolute().parent, lambda _: None))
        tag = digest(inputs, study.model_dump(mode="json"), text, self._report_code)
        return self.results / "notebooks" / study.name / f"{tag}.ipynb"

    @cached_property
    def stamp_path(self) -> Path:
        """Says which plan the report, whose path is fixed, was made from."""
        notebooks = [self.notebook_path(study).stem for study in self.reported]
        pages = files_digest(ROOT / "reports")
        return self.results / "stamps" / digest(notebooks, pages, self._content)

    @cached_property
    def _variants_paths(self) -> dict[str, Path]:
        return {
            variants[0].dataset.address: self.results / "variants" / f"{group}.npz"
            for group, variants in self.variants.items()
        }

    @cached_property
    def _report_code(self) -> str:
        files = (path.relative_to(PACKAGE) for path in (PACKAGE / "report").rglob("*.py"))
        modules = [
            ".".join(["aleator", *file.with_suffix("").parts]).removesuffix(".__init__")
            for file in files
        ]
        published = sorted((ROOT / "resources/published").rglob("*.csv"))
        return digest(code_digest(*modules, skip=_NOT_IN_SCORES), [sha256(p) for p in published])


# What these change reaches scores and notebooks through the cells' addresses.
_NOT_IN_SCORES = frozenset(
    {"aleator.study.planning.plan", "aleator.study.planning.cells", "aleator.models.registry"}
)


def notebook_file(name: str) -> Path:
    path = find(name if name.endswith(".py") else f"reports/{name}.py")
    if not path.is_file():
        known = [file.stem for file in (ROOT / "reports").glob("*.py")]
        raise InputError(f'There is no notebook "{name}". {suggestion(name, known)}')
    return path

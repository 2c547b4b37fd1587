"""The schema of the config and of study files."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from aleator.core.errors import suggestion
from aleator.core.schema import Listed, Record
from aleator.data.recipe import MIN_SAMPLES, Split

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Axis = Literal["dataset", "omitted", "n_samples", "noise_site", "limit", "model", "label", "seed"]
Site = Literal["none", "target", "features", "both"]
Share = Annotated[float, Field(gt=0, le=1)]
Limit = Annotated[float, Field(ge=0, lt=0.5)]
Overrides = dict[str, Any]
Grid = dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]]
Device = Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
MAX_SEEDS, MAX_CELLS, MAX_TRIALS = 10_000, 1_000_000, 1000
# The scores that a claim may be about. The first have the target's units.
RATIO_SCORES = ("crps", "mae", "mse", "median_ae", "width_90")
_CLAIM_SCORES = (*RATIO_SCORES, "nll", "nll_no_copies", "r2", "calibration_error")


def _function(path: str) -> str:
    if not re.fullmatch(r".+:[^\W\d]\w*", path):
        raise ValueError(f'give a function as "file.py:name", and not "{path}".')
    return path


Function = Annotated[str, AfterValidator(_function)]


def _seeds(value: Any) -> Any:
    if isinstance(value, int) and value > MAX_SEEDS:
        raise ValueError(f"a study may have {MAX_SEEDS:,} seeds. For one seed, write [{value}].")
    return list(range(value)) if isinstance(value, int) else value


def _split(value: Any) -> str:
    """As text, in which {range: COLUMN} is "range:COLUMN"."""
    if isinstance(value, Mapping) and len(value) == 1:
        ((kind, column),) = value.items()
        value = f"{kind}:{'' if column is None else column}"
    if not re.fullmatch("random|cluster|range|(range|group|time):.+", str(value), re.S):
        raise ValueError(
            f'there is no split "{value}". Give random, cluster, range, {{range: COLUMN}}, '
            "{group: COLUMN} or {time: COLUMN}."
        )
    return str(value)


SplitText = Annotated[str, BeforeValidator(_split)]
Size = Annotated[
    Annotated[int, Field(ge=MIN_SAMPLES)] | None,
    BeforeValidator(lambda value: None if value == "all" else value),
]
Seeds = Annotated[tuple[NonNegativeInt, ...], BeforeValidator(_seeds), Field(min_length=1)]


class Case(Record):
    """A data set or a function that makes one, the inputs to hide, and the sample sizes."""

    dataset: Annotated[str, Field(pattern=r"^([A-Za-z0-9][A-Za-z0-9_.-]*|.+:[^\W\d]\w*)$")]
    corruption: Function | None = None
    name: Name | None = None
    settings: Overrides = Field(default_factory=dict)
    omitted: Annotated[tuple[tuple[int, ...], ...], Field(min_length=1)] = ((),)
    sizes: Annotated[Listed[Size], Field(min_length=1)] = (None,)


class ModelChoice(Record):
    """A model in a study. The label tells apart several settings of one model.

    With `seeds`, it runs on only those of the study's seeds. `minutes` and `megabytes` are what
    each of its jobs asks a cluster for.
    """

    model: str
    label: str | None = None
    settings: Overrides = Field(default_factory=dict)
    vary: Grid = Field(default_factory=dict)
    tune: Grid = Field(default_factory=dict)
    seeds: Seeds | None = None
    device: Device | None = None
    minutes: PositiveInt | None = None
    megabytes: PositiveInt | None = None
    depends_on: Listed[str] = ()

    @property
    def family(self) -> str:
        """The name that the labels from `vary` start with."""
        return (self.label or self.model.rpartition(":")[2]) if self.vary else ""

    @model_validator(mode="after")
    def _can_be_tuned(self) -> Self:
        if (trials := prod(map(len, self.tune.values()))) > MAX_TRIALS:
            raise ValueError(f"tune has {trials:,} combinations, and may have {MAX_TRIALS:,}.")
        for name in set(self.tune) & set(self.vary):
            raise ValueError(f'"{name}" is in both tune and vary. Keep one.')
        return self

    def varied(self) -> Iterator["ModelChoice"]:
        """One choice for each combination of the values in `vary`."""
        for values in product(*self.vary.values()):
            chosen = dict(zip(self.vary, values, strict=True))
            name = self.label or self.model.rpartition(":")[2]
            words = [name, *(f"{key}={value}" for key, value in chosen.items())]
            changes = {"label": " ".join(words), "settings": self.settings | chosen, "vary": {}}
            yield self.model_copy(update=changes)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"model": data} if isinstance(data, str) else data


class OwnClaim(Record):
    """That the model with the label `better` beats each of those in `than`."""

    text: str
    better: str
    than: Annotated[Listed[str], Field(min_length=1)]
    score: str = "nll"
    margin: NonNegativeFloat = 0.0


class Study(Record):
    """One section of the report: cases and models, or other studies that it `summarises`."""

    name: Name
    title: str
    notebook: str = "benchmark"
    summarises: tuple[Name, ...] = ()
    cases: tuple[Case, ...] = ()
    published: FilePath | None = None
    smallest_size_only: bool = False
    middle_sizes: bool = True
    models: Listed[ModelChoice] = ()
    networks: Overrides = Field(default_factory=dict)
    seeds: Seeds = tuple(range(10))
    seeds_at_larger_sizes: Seeds | None = None
    labels_at_smaller_sizes: tuple[str, ...] | None = None
    validation_fraction: Annotated[float, Field(ge=0, le=0.3)] = 0.0
    test_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    folds: Annotated[int, Field(ge=2)] | None = None
    test_rows: PositiveInt | None = None
    split: Annotated[Listed[SplitText], Field(min_length=1)] = ("random",)
    max_split_rows: Annotated[int, Field(ge=MIN_SAMPLES)] | None = None
    skip_unsplittable: bool = False
    noise_sites: Annotated[Listed[Site], Field(min_length=1)] = ("none",)
    noise_fractions: Annotated[Listed[Share], Field(min_length=1)] = (1.0,)
    noise_scale: PositiveFloat = 1.0
    limits: Annotated[Listed[Limit], Field(min_length=1)] = (0.0,)
    clip: Literal["noise_site", "inputs", "target", "both"] = "both"
    noise_methods: tuple[Literal["neighbours", "kmeans", "gp"], ...] = ("neighbours",)
    noise_group_size: Annotated[int, Field(ge=2)] | None = None
    corruption: Function | None = None
    metrics: Listed[Function] = ()
    claims: Listed[OwnClaim] = ()

    @property
    def metric_names(self) -> list[str]:
        return [path.rpartition(":")[2] for path in self.metrics]

    @model_validator(mode="after")
    def _has_what_it_names(self) -> Self:
        scores = [*_CLAIM_SCORES, *self.metric_names]
        for name in self.metric_names:
            if scores.count(name) > 1:
                raise ValueError(f'two scores are called "{name}". Rename the function.')
        for claim in self.claims:
            if claim.score not in scores:
                raise ValueError(
                    f'a claim cannot be about "{claim.score}". {suggestion(claim.score, scores)}'
                )
            if claim.better in claim.than:
                raise ValueError(
                    f'a claim sets "{claim.better}" against itself. Name a rival in than.'
                )
        is_corrupted = self.corruption or any(case.corruption for case in self.cases)
        if is_corrupted and self.noise_sites != ("none",):
            raise ValueError("a study takes a corruption or noise_sites, and not both.")
        return self

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not bool(self.cases) == bool(self.models) != bool(self.summarises):
            raise ValueError("a study needs either cases and models, or summarises.")
        for choice in self.models:
            if not set(choice.seeds or ()) <= set(self.seeds):
                raise ValueError(
                    f"the seeds of {choice.label or choice.model} must be among the study's own."
                )
        return self

    @model_validator(mode="after")
    def _suits_its_splits(self) -> Self:
        for split in map(Split.from_text, self.split):
            if split.shifts and self.test_rows:
                raise ValueError(f"a {split.kind} split takes max_split_rows, and no test_rows.")
        return self

    @property
    def splitting(self) -> Split:
        """The one split of a study that `parse_config` has returned."""
        (split,) = map(Split.from_text, self.split)
        most = self.max_split_rows if split.shifts else None
        return split._replace(max_rows=most, optional=self.skip_unsplittable)

    def one_split_each(self) -> list[Self]:
        """A study for each split, since scores on different splits answer different questions."""
        if len(self.split) == 1:
            return [self]
        kinds, studies = [Split.from_text(text).kind for text in self.split], []
        for number, (text, kind) in enumerate(zip(self.split, kinds, strict=True), 1):
            name = f"{self.name}_{kind if kinds.count(kind) == 1 else number}"
            changes = {"name": name, "title": f"{self.title}: split by {text}", "split": (text,)}
            studies.append(self.model_copy(update=changes))
        return studies

    def cell_count(self) -> int:
        """The number of cells, without making them. Cells that coincide count more than once."""
        larger = 0 if self.smallest_size_only else len(self.seeds_at_larger_sizes or self.seeds)
        variants = sum(
            len(case.omitted) * (len(self.seeds) + (len(case.sizes) - 1) * larger)
            for case in self.cases
        )
        methods = sum(prod(map(len, choice.vary.values())) for choice in self.models)
        noises = len(self.noise_sites) * len(self.noise_fractions)
        return variants * methods * noises * len(self.limits) * len(self.split)


class Jobs(Record):
    """The grouping into jobs: up to `max_cells` cells that agree on every axis in `group_by`."""

    group_by: Listed[Axis] = ("model",)
    max_cells: PositiveInt = 200
    stack_cells: PositiveInt = 20
    threads: PositiveInt = 1


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


Options = Annotated[tuple[str, ...], BeforeValidator(_words)]


class Cluster(Record):
    """A site's Slurm settings. For GPU jobs `gpu_` keys replace the plain ones; options add up."""

    account: str | int | None = None
    partition: str | None = None
    gpu_partition: str | None = None
    gpu_model: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.+-]+$")] | None = None
    gpu_flag: Literal["gpus", "gres"] = "gpus"
    max_minutes: PositiveInt = 1440
    qos: str | None = None
    gpu_qos: str | None = None
    constraint: str | None = None
    gpu_constraint: str | None = None
    options: Options = ()
    gpu_options: Options = ()

    def resources(self, gpu: bool) -> dict[str, str | int | None]:
        """As Snakemake's Slurm plugin names them."""
        options = self.options + self.gpu_options if gpu else self.options
        return {
            "slurm_account": str(self.account) if self.account else None,
            "slurm_partition": (gpu and self.gpu_partition) or self.partition,
            "qos": (gpu and self.gpu_qos) or self.qos,
            "constraint": (gpu and self.gpu_constraint) or self.constraint,
            "slurm_extra": shlex.join(options) or None,
            "gpu": 1 if gpu else None,
        }

    def gpu_request(self) -> str:
        """The option by which sbatch is asked for one GPU."""
        one = f"{self.gpu_model}:1" if self.gpu_model else "1"
        return f"--gres=gpu:{one}" if self.gpu_flag == "gres" else f"--gpus={one}"


class Architecture(Record):
    """A search on the first variant of `study`. Ranges include both ends."""

    study: Name
    model: str = "network"
    settings: Overrides = Field(default_factory=dict)
    layers: tuple[PositiveInt, Annotated[int, Field(gt=0, le=200)]] = (2, 14)
    widths: tuple[PositiveInt, PositiveInt] = (32, 512)
    trials: Annotated[int, Field(gt=0, le=100_000)] = 40
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.layers[0] > self.layers[1] or self.widths[0] > self.widths[1]:
            raise ValueError("layers and widths are [least, most].")
        return self


class Config(Record):
    """A whole run's settings. docs/config.md explains each key."""

    name: Annotated[str, Field(coerce_numbers_to_str=True)] = ""
    studies: Annotated[tuple[Study, ...], Field(min_length=1)]
    only: Listed[Name] = ()
    models: dict[str, Overrides] = Field(default_factory=dict)
    datasets: dict[Name, Overrides] = Field(default_factory=dict)
    sources: dict[str, Overrides] = Field(default_factory=dict)
    mirrors: Listed[Path] = (Path("resources/mirror"),)
    results: Path = Path("results")
    offline: bool = False
    reuse_older_cells: bool = False
    device: Device = "auto"
    architecture: Architecture | None = None
    gpus: bool = True
    cluster: Cluster = Field(default_factory=Cluster)
    jobs: Jobs = Field(default_factory=Jobs)

    @property
    def chosen_device(self) -> str:
        return "cpu" if self.device == "auto" and not self.gpus else self.device

    @property
    def asks_for_gpus(self) -> bool:
        return self.gpus and self.device != "cpu"

    @model_validator(mode="after")
    def _can_be_planned(self) -> Self:
        names = [study.name for study in self.studies]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'two studies are named "{name}". Give one another name.')
        if (cells := sum(study.cell_count() for study in self.studies)) > MAX_CELLS:
            raise ValueError(
                f"the studies have {cells:,} cells, and a run may have {MAX_CELLS:,}. Use fewer "
                "seeds, cases or models."
            )
        return self

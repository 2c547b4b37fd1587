"""Cells: a study's axes multiplied out, each with its key."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import inf
from typing import Any

from aleator.core.errors import InputError, suggestion
from aleator.data.recipe import Noise, Recipe, Split
from aleator.models.external.paths import locate, short_name
from aleator.models.registry import MODELS, entry, is_own, resolve_settings
from aleator.study.config.schema import Case, Config, ModelChoice, Study
from aleator.study.planning.datasets import DataFile, Dataset, Datasets
from aleator.study.planning.keys import (
    code_digest,
    dependency_digest,
    digest,
    external_digest,
    function_digest,
)
from aleator.study.planning.weights import weights_file
from aleator.transforms.clipping import NO_CLIPPING, Clipping


def variant_code() -> str:
    return code_digest("aleator.data.variants")


def method_code(model: str, depends_on: Sequence[str] = (), is_tuned: bool = False) -> str:
    known = entry(model)
    defaults = [settings().model_dump(mode="json") for settings in known.inner]
    fitting = "aleator.study.store.tuning" if is_tuned else "aleator.study.store.predictions"
    ours = digest(code_digest(known.module, *known.scoring, fitting), defaults)
    theirs = [external_digest(*locate(model)[:2])] if is_own(model) else []
    return digest(ours, *theirs, *map(dependency_digest, depends_on))


@dataclass(frozen=True, eq=False)
class Variant:
    """A data set with one recipe for sampling, splitting and corrupting its rows.

    `corruption` is the import path of a user's function that does the last, and its hash.
    """

    dataset: Dataset
    recipe: Recipe
    code: str
    corruption: tuple[str, str] | None = None

    @cached_property
    def recipe_id(self) -> str:
        return digest(self.recipe.hashed(), self.code, self.corruption and self.corruption[1])

    @cached_property
    def address(self) -> str:
        return digest(self.recipe_id, self.dataset.address)

    def axes(self) -> dict[str, Any]:
        return {
            "dataset": self.dataset.name,
            "omitted": " ".join(map(str, self.recipe.omitted)),
            "n_samples": self.recipe.n_samples,
            "noise_site": self.recipe.noise.site,
            "noise_fraction": self.recipe.noise.fraction,
            "seed": self.recipe.seed,
        }


@dataclass(frozen=True, eq=False)
class Method:
    """A model with all of its settings.

    `weights` is the file that a pretrained model starts from. `choice` is its entry in the study,
    and `family` the name of the entry that `vary` made it from. `device` is no part of any key.
    """

    model: str
    label: str
    settings: Mapping[str, Any]
    code: str
    device: str
    takes_gpu: bool
    weights: DataFile | None
    choice: ModelChoice
    family: str

    @property
    def trials(self) -> list[dict[str, Any]]:
        """Each combination of the values to tune. Without any, there is one trial."""
        tune = dict(sorted(self.choice.tune.items()))
        return [dict(zip(tune, values, strict=True)) for values in product(*tune.values())]

    @property
    def described(self) -> dict[str, Any]:
        """All that decides it but Aleator's code, as JSON holds it."""
        described = {
            "name": short_name(self.model),
            "settings": self.settings,
            "code": self.user_code,
        }
        return described | ({"trials": self.trials} if self.choice.tune else {})

    @property
    def names(self) -> tuple[str, str, str]:
        """What the scores call it."""
        return self.label, self.model, self.family

    def current_code(self) -> str:
        return method_code(self.model, self.choice.depends_on, bool(self.choice.tune))

    @cached_property
    def id(self) -> str:
        weights = [self.weights.path.name] if self.weights else []
        return digest(short_name(self.model), self.settings, self.trials, self.code, *weights)

    @cached_property
    def user_code(self) -> str:
        """The hash of a user's model's code, without what it imports from Aleator."""
        own = (
            [external_digest(*locate(self.model)[:2], lambda name: None)]
            if is_own(self.model)
            else []
        )
        return "".join([*own, *map(dependency_digest, self.choice.depends_on)])


@dataclass(frozen=True, eq=False)
class Cell:
    """One fit: a variant, a method and a clipping limit.

    `older` is the key of a cell that older code stored, if that is reused for this one.
    """

    variant: Variant
    method: Method
    clipping: Clipping
    older: str | None = None

    @cached_property
    def address(self) -> str:
        """Names the cell in a plan. It equals the key unless the data has yet to be hashed."""
        return self._hash(self.variant.dataset.address)

    @cached_property
    def key(self) -> str | None:
        """Names the cell in the store; None while its data has not arrived."""
        dataset = self.variant.dataset
        if self.older:
            return self.older
        if dataset.pinned:
            return self.address
        return dataset.identity and self._hash(dataset.identity)

    @property
    def model_settings(self) -> Mapping[str, Any]:
        """The method's, with the table's bounds, which hold for every model."""
        bounds = getattr(self.variant.dataset.settings, "bounds", None)
        added: dict[str, Any] = {"target_bounds": bounds} if bounds else {}
        if self.method.weights:
            added["model_path"] = str(self.method.weights.path.absolute())
        return {**self.method.settings, **added}

    def axes(self) -> dict[str, Any]:
        method = {"model": self.method.model, "label": self.method.label}
        return self.variant.axes() | {"limit": self.clipping.limit} | method

    def settings(self, checksums: Sequence[str]) -> dict[str, Any]:
        """All that decides the cell but Aleator's code, as JSON holds it."""
        method, dataset, recipe = self.method, self.variant.dataset, self.variant.recipe
        corruption = self.variant.corruption
        return {
            "model": method.described,
            "clipping": self.clipping._asdict(),
            "split": recipe.essentials() | ({"corruption": corruption[1]} if corruption else {}),
            "data": {
                "kind": dataset.kind,
                "settings": dataset.settings.recipe(),
                "files": checksums,
            },
        }

    def ingredients(self) -> dict[str, str]:
        """The key's parts, by which a later run can tell why it differs."""
        return {
            "settings": digest(
                short_name(self.method.model),
                self.method.settings,
                self.clipping,
                *self.method.choice.tune.items(),
            ),
            "model code": self.method.code,
            "split": digest(self.variant.recipe.hashed()),
            "splitting code": self.variant.code,
            "data": self.variant.dataset.identity or "",
        }

    def __str__(self) -> str:
        axes = self.axes()
        omitted = f" without inputs {axes['omitted']}" if axes["omitted"] else ""
        size = axes["n_samples"] or "all"
        noise = self.variant.recipe.noise
        parts = [f"{axes['label']} on {axes['dataset']}{omitted}", f"{size} rows"]
        if (split := self.variant.recipe.split).kind != "random":
            parts.append(f"split by {split}")
        if self.variant.corruption:
            parts.append(f"corrupted by {noise.site}")
        elif noise.site != "none":
            parts.append(f"noise in {noise.site} ({noise.fraction:.0%} of rows)")
        if axes["limit"]:
            parts.append(f"limit {axes['limit']:g}")
        return ", ".join([*parts, f"seed {axes['seed']}"])

    def _hash(self, data: str) -> str:
        return digest(self.method.id, self.variant.recipe_id, self.clipping, data)


def expand(study: Study, config: Config, datasets: Datasets) -> list[Cell]:
    methods = {
        _method(each, choice.family, study, config): choice.seeds
        for choice in study.models
        for each in choice.varied()
    }
    labels = [method.label for method in methods]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f'Two models have the label "{label}". Give each its own label.')
    variants = {(v.dataset.name, v.address): v for v in _variants(study, datasets)}
    everywhere = labels if study.labels_at_smaller_sizes is None else study.labels_at_smaller_sizes
    for label in set(everywhere) - set(labels):
        raise InputError(f'labels_at_smaller_sizes has "{label}". {suggestion(label, labels)}')
    sizes = sorted((v.recipe.n_samples or inf, v.dataset.name) for v in variants.values())
    largest = {name: size for size, name in sizes}
    return [
        Cell(variant, method, _clipping(study, variant, limit))
        for variant, limit, method in product(variants.values(), sorted(set(study.limits)), methods)
        if method.label in everywhere
        or (variant.recipe.n_samples or inf) == largest[variant.dataset.name]
        if variant.recipe.seed in (methods[method] or [variant.recipe.seed])
    ]


def _clipping(study: Study, variant: Variant, limit: float) -> Clipping:
    at_site = {"features": "inputs", "target": "target"}.get(variant.recipe.noise.site, "both")
    columns = at_site if study.clip == "noise_site" else study.clip
    return Clipping(limit, columns) if limit else NO_CLIPPING


def _noises(study: Study, corruption: str | None) -> list[Noise]:
    if corruption:
        return [Noise(f"{corruption.rpartition(':')[2]}()", 1.0)]
    return [
        Noise() if site == "none" else Noise(site, fraction, study.noise_scale)
        for site, fraction in product(study.noise_sites, study.noise_fractions)
    ]


def _variants(study: Study, datasets: Datasets) -> Iterator[Variant]:
    code, fractions = variant_code(), (study.validation_fraction, study.test_fraction)
    named: dict[str, Dataset] = {}
    for case in study.cases:
        dataset, split = _dataset_and_split(case, study.splitting, datasets)
        if named.setdefault(dataset.name, dataset).address != dataset.address:
            raise InputError(f"Two cases of {dataset.name} differ in settings. Give each a name.")
        path = case.corruption or study.corruption
        corruption = (path, function_digest(path)) if path else None
        sizes = sorted(case.sizes, key=lambda size: size or inf)
        if not study.middle_sizes:
            del sizes[1:-1]
        if study.smallest_size_only:
            del sizes[1:]
        for omitted, size in product(case.omitted, sizes):
            hidden = tuple(sorted(set(omitted)))
            larger = study.seeds_at_larger_sizes if size != sizes[0] else None
            for noise, seed in product(_noises(study, path), larger or study.seeds):
                recipe = Recipe(
                    hidden, size, *fractions, seed, study.test_rows, noise, study.folds, split
                )
                if dataset.shape:
                    recipe.check(dataset.name, *dataset.shape)
                yield Variant(dataset, recipe, code, corruption)


def _dataset_and_split(case: Case, split: Split, datasets: Datasets) -> tuple[Dataset, Split]:
    """A user's table reads its groups or times itself, and then splits by them unasked."""
    dataset = datasets.of(case)
    if dataset.kind != "table" or split.kind not in ("group", "time"):
        return dataset, split
    if split.kind == "group" and getattr(dataset.settings, "time", None):
        raise InputError(
            f'{dataset.name} is split by time. Leave out its time, or the split "{split}".'
        )
    settings = case.settings | {split.kind: split.column}
    with_role = datasets.of(case.model_copy(update={"settings": settings}))
    return with_role, Split(optional=split.optional)


def _method(choice: ModelChoice, family: str, study: Study, config: Config) -> Method:
    """Later wins: the defaults, the study's `networks`, the config's `models`, the choice's own."""
    networks = [each.settings for each in MODELS.values() if each.is_network]
    valid = {name for settings in networks for name in settings.model_fields}
    for name in study.networks:
        if name not in valid:
            raise InputError(f'networks: unknown key "{name}". {suggestion(name, valid)}')
    model = entry(choice.model)
    fields = model.settings.model_fields if model.is_network else ()
    shared = {name: value for name, value in study.networks.items() if name in fields}
    spelt = {os.path.normpath(name): given for name, given in config.models.items()}
    given = shared | spelt.get(os.path.normpath(choice.model), {}) | choice.settings
    settings = resolve_settings(choice.model, given).model_dump(mode="json")
    for name, values in choice.tune.items():
        for value in values:
            resolve_settings(choice.model, given | {name: value})
    # A run that is kept off GPUs keeps every model off them.
    device = "cpu" if config.chosen_device == "cpu" else choice.device or config.chosen_device
    if not is_own(choice.model):
        device = model.device(device)
    return Method(
        choice.model,
        choice.label or choice.model,
        settings,
        method_code(choice.model, choice.depends_on, bool(choice.tune)),
        device,
        device != "cpu" and (bool(choice.device) or not is_own(choice.model)),
        weights_file(choice.model, settings, config),
        choice,
        family,
    )

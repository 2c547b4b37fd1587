"""Reading a config, and the study files that it names."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, YAMLError

from aleator.core.errors import InputError, suggestion
from aleator.core.locations import ROOT, find
from aleator.core.schema import listed
from aleator.study.config.schema import Config, Study
from aleator.study.config.several_targets import one_target_each
from aleator.study.config.suites import Suite

# The workflow reads these first, and merges each --configfile into them.
BASE_FILES = ("config/config.yaml", "config/cluster.yaml")
_MAX_VALUES = 200_000


def load_config(files: Sequence[Path], values: Sequence[str] = ()) -> Config:
    """The config that Snakemake would have, given these --configfile and --config arguments."""
    data: dict[str, Any] = {}
    for path in (*map(find, BASE_FILES), *files):
        data = _merged(data, read_yaml(path))
    for key, separator, text in (value.partition("=") for value in values):
        try:
            value = _load(text, "--config")
        except YAMLError:
            separator = ""
        if not separator:
            raise InputError(f'--config takes KEY=VALUE, such as offline=true, not "{key}={text}".')
        data = _merged(data, {key: value})
    return parse_config(named(data, files))


def named(data: Mapping[str, Any], files: Sequence[str | Path]) -> dict[str, Any]:
    """A run that gives itself no name is called after its config files."""
    base = [Path(name).name for name in BASE_FILES]
    given = [name for name in dict.fromkeys(Path(file).name for file in files) if name not in base]
    return {"name": " + ".join(given) or base[0], **data}


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def parse_config(data: Mapping[str, Any]) -> Config:
    """Validate a config, with the studies that it names read from their files."""
    # A key whose entries are all commented out reads as None.
    given = {key: value for key, value in data.items() if value is not None}
    if "studies" in given:
        given["studies"] = [_study(entry) for entry in listed(given["studies"])]
    config = Config.parse(given, "Config")
    planned = {study.name for study in config.studies}
    for name in {name for study in config.studies for name in study.summarises} - planned:
        _study_file(name)  # a study may be left out of a run, but its name must be right
    mirrors = tuple(find(mirror) for mirror in config.mirrors)
    for mirror in mirrors:
        if not mirror.is_dir():
            raise InputError(f"Config: mirrors: {mirror} is not a folder. Correct or remove it.")
    studies = tuple(each for study in _chosen(config) for each in study.one_split_each())
    return one_target_each(config.model_copy(update={"mirrors": mirrors, "studies": studies}))


def _chosen(config: Config) -> tuple[Study, ...]:
    """The studies that `only` names, and those that they summarise."""
    studies = {study.name: study for study in config.studies}
    for name in config.only:
        if name not in studies:
            hint = suggestion(name, studies)
            raise InputError(f'Config: only: "{name}" is not among the studies. {hint}')
    names = {each for name in config.only for each in (name, *studies[name].summarises)}
    return tuple(study for study in config.studies if study.name in names or not names)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        data = _load(path.read_bytes(), str(path))
    except YAMLError as error:
        reason = " ".join(str(error).partition("To suppress")[0].split())
        raise InputError(f"{path} is not valid YAML. Correct it here: {reason}") from None
    if not isinstance(data, dict):
        raise InputError(f'{path} must hold lines of the form "key: value".')
    return data


def _load(text: str | bytes, place: str) -> Any:
    """Unlike PyYAML this refuses a repeated key. Given bytes, it honours a byte order mark."""

    @cache
    def size(node: Any) -> int:
        if node is None or isinstance(node, ScalarNode):
            return 1
        parts = chain(*node.value) if isinstance(node, MappingNode) else node.value
        return 1 + sum(map(size, parts))

    with suppress(RecursionError):
        if size(YAML(typ="safe", pure=True).compose(text)) <= _MAX_VALUES:
            return YAML(typ="safe", pure=True).load(text)
    raise InputError(
        f"With its aliases expanded, {place} has more than {_MAX_VALUES:,} values, or is nested "
        "without end. Remove the aliases that repeat each other."
    )


def shipped_study(name: str) -> Study:
    return _study(str(ROOT / f"config/studies/{name}.yaml"))


def _study(entry: Any) -> Study:
    """A study from its name or path, or from a mapping that may extend one."""
    fields = {"extends": entry} if isinstance(entry, str) else entry
    if not isinstance(fields, Mapping):
        raise InputError(f"Config: studies: {entry!r} is neither a study's name nor a study.")
    layers = _layers(fields, "Config: studies", ())
    resolved = {key: value for _, layer in layers for key, value in layer.items()}
    places = {key: place for place, layer in layers for key in layer}
    valid = [*Study.model_fields, *Suite.model_fields]
    for key in (key for key in resolved if key not in valid):
        raise InputError(f'{places[key]}: unknown key "{key}". {suggestion(str(key), valid)}')
    # A fault between several keys is laid at the last place that gave any.
    place = next((place for place, layer in reversed(layers) if layer), "Config: studies")
    if resolved.get("published"):
        resolved["published"] = find(str(resolved["published"]))
    if suite := {key: resolved.pop(key) for key in Suite.model_fields if key in resolved}:
        resolved["cases"] = Suite.parse(suite, place, places).cases(resolved.get("published"))
    return Study.parse({"title": resolved.get("name")} | resolved, place, places)


def _layers(
    fields: Mapping[str, Any], place: str, seen: tuple[Path, ...]
) -> list[tuple[str, dict[str, Any]]]:
    """The keys of each study that this one extends, and last its own, each with their place."""
    own = place, {key: value for key, value in fields.items() if key != "extends"}
    if "extends" not in fields:
        return [own]
    path = _study_file(str(fields["extends"]))
    if path in seen:
        raise InputError(f"{path} extends itself. Remove its extends key.")
    return [*_layers({"name": path.stem} | read_yaml(path), str(path), (*seen, path)), own]


def _study_file(name: str) -> Path:
    path = find(name if name.endswith((".yaml", ".yml")) else f"config/studies/{name}.yaml")
    if not path.is_file():
        folders = (Path("config/studies"), ROOT / "config/studies")
        known = {file.stem for folder in folders for file in folder.glob("*.yaml")}
        raise InputError(f'Config: there is no study "{name}". {suggestion(name, known)}')
    return path

"""The file of weights that a pretrained model starts from. It is downloaded like a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aleator.core.errors import InputError
from aleator.data.sources import manifest
from aleator.study.config.schema import Config
from aleator.study.planning.datasets import DataFile

# Each is also the name of its source in the manifest.
PRETRAINED = ("tabpfn", "tabicl")


def weights_file(model: str, settings: Mapping[str, Any], config: Config) -> DataFile | None:
    """A setting may name another of the publisher's files, or a file of the user's."""
    if model not in PRETRAINED:
        return None
    source, given = manifest(config.sources)[model], str(settings.get("model_path") or "auto")
    if Path(given).is_file():
        return DataFile(model, Path(given), None)
    if Path(given).name != given:
        raise InputError(f"Settings of {model}: model_path: there is no file {given}.")
    name = settings.get("checkpoint_version", source.file) if given == "auto" else given
    source = source.model_copy(update={"file": name, "url": source.url.replace(source.file, name)})
    at_hand = source.in_mirror(config.mirrors) is not None
    # TabPFN tells its version from the file's name, and checks that its licence was accepted.
    request = {"source": "tabpfn"} if model == "tabpfn" and not at_hand else None
    return DataFile(model, config.results / "downloads" / name, None, source, at_hand, request)

"""Finding a user's model from its import path, without importing it."""

from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from aleator.core.errors import InputError


class Location(NamedTuple):
    """Where a user's model is found.

    `folder` is the entry of Python's path under which the module lies.
    """

    module: str
    folder: Path
    attribute: str


def locate(path: str) -> Location:
    """From "package.module:Name", in the working folder or installed, or from "file.py:Name"."""
    where, _, attribute = path.rpartition(":")
    if where.endswith(".py"):
        file = Path(where).expanduser().absolute()
        if not file.is_file():
            raise InputError(f"{path}: there is no file {file}. Check the path.")
        return Location(file.stem, file.parent, attribute)
    top = where.partition(".")[0]
    spec = top.isidentifier() and (find_spec(top) or PathFinder.find_spec(top, [str(Path.cwd())]))
    if not spec:
        raise InputError(
            f'{path}: there is no module "{top}". Install it, or put it in this folder.'
        )
    places = list(spec.submodule_search_locations or [spec.origin or ""])
    return Location(where, Path(places[0]).absolute().parent, attribute)


def is_installed(folder: Path) -> bool:
    """Whether it lies among installed packages, whose files nobody edits."""
    return bool({"site-packages", "dist-packages"} & set(folder.parts))


def short_name(path: str) -> str:
    """Without the folder of a file, which may be spelt in many ways. Its code tells files apart."""
    where, colon, attribute = path.rpartition(":")
    return f"{Path(where).name}{colon}{attribute}" if where.endswith(".py") else path

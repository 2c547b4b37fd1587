"""Importing a user's model with the helpers that lie beside it, and no others of those names."""

import ast
import sys
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from aleator.core.errors import InputError
from aleator.models.external.paths import is_installed, locate

# The folders that were put on Python's path here, with the modules that had to make way.
_SET_ASIDE: dict[Path, dict[str, ModuleType]] = {}


def load_own(path: str) -> Any:
    """A user's class or function, from its import path."""
    module, folder, attribute = locate(path)
    imported = import_own(module, folder)
    if not hasattr(imported, attribute):
        raise InputError(f'{path}: {module} has no "{attribute}". Check the name after the colon.')
    return getattr(imported, attribute)


def import_own(module: str, folder: Path) -> ModuleType:
    if not is_installed(folder):
        _enter(folder)
        invalidate_caches()
        _refuse_shadowed(module, folder, set())
    return import_module(module)


def _enter(folder: Path) -> None:
    """From now on, a name that several models' folders have means the module in this one."""
    if str(folder) not in sys.path:
        _SET_ASIDE.setdefault(folder, {})
    for other in set(_SET_ASIDE) - {folder}:
        tops = {name for name in list(sys.modules) if "." not in name and _is_from(name, other)}
        shared = {name for name in tops if PathFinder.find_spec(name, [str(folder)])}
        for name in [name for name in sys.modules if name.partition(".")[0] in shared]:
            _SET_ASIDE[other][name] = sys.modules.pop(name)
        if str(other) in sys.path:
            sys.path.remove(str(other))
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    waiting = _SET_ASIDE.get(folder, {})
    for name in [name for name in waiting if name not in sys.modules]:
        sys.modules[name] = waiting.pop(name)


def _is_from(top: str, folder: Path) -> bool:
    module = sys.modules.get(top)
    spec = find_spec(top) if module is None else getattr(module, "__spec__", None)
    places = spec and (spec.submodule_search_locations or [spec.origin or ""])
    return any(Path(place).absolute().parent == folder for place in places or ())


def _refuse_shadowed(module: str, folder: Path, seen: set[str]) -> None:
    """Its key would follow the user's file, while Python ran another."""
    base, top = folder.joinpath(*module.split(".")), module.partition(".")[0]
    files = [f for f in (base / "__init__.py", base.with_name(f"{base.name}.py")) if f.is_file()]
    if module in seen or not files or top == "aleator":
        return
    seen.add(module)
    if not _is_from(top, folder):
        raise InputError(f"{files[0]}: another module is also called {top}. Rename your file.")
    for node in ast.walk(ast.parse(files[0].read_bytes())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        for name in names:
            _refuse_shadowed(name, folder, seen)

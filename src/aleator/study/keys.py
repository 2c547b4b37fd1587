"""Hashes of settings and of code, the same on every machine and Python version."""

import ast
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from aleator.errors import InputError
from aleator.locations import PACKAGE

# Modules that cannot change a stored prediction. Settings count by their values instead.
NOT_IN_KEYS = frozenset(
    {
        "aleator.data.catalogue",
        "aleator.data.settings",
        "aleator.distributions.crps",
        "aleator.distributions.quantiles",
        "aleator.errors",
        "aleator.files",
        "aleator.models.registry",
        "aleator.models.settings",
        "aleator.schema",
        "aleator.tables.options",
        "aleator.training.devices",
    }
)


def digest(*parts: Any) -> str:
    """A hash of values that JSON can hold. The order of a mapping's keys does not count."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def code_digest(*modules: str, skip: frozenset[str] = NOT_IN_KEYS) -> str:
    """A hash of these modules and of all of Aleator that they import, as it is on disk now."""
    return _closure(modules, lambda name: None if name in skip else _path(name))


def external_digest(module: str, folder: Path) -> str:
    """Of a user's module and what it imports from its own folder, or of an installed version."""
    if {"site-packages", "dist-packages"} & set(folder.parts):
        owners = packages_distributions().get(module.partition(".")[0], [])
        return digest(sorted({(owner, version(owner)) for owner in owners}))

    def find(name: str) -> Path | None:
        base = folder.joinpath(*name.split("."))
        files = (base.with_name(f"{base.name}.py"), base / "__init__.py")
        # A model that builds on one of ours takes its defaults too, so nothing is skipped.
        return next((file for file in files if file.is_file()), None) or _path(name)

    try:
        return _closure([module], find)
    except SyntaxError as error:
        raise InputError(
            f"{module}, or a file that it imports, is not valid Python: {error}"
        ) from None


def _closure(modules: Iterable[str], find: Callable[[str], Path | None]) -> str:
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name and name not in found and (path := find(name)):
            found[name], imports = analyse(path.read_bytes())
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            waiting.append(name.rpartition(".")[0])  # importing a module runs its package
            for each in imports:
                with suppress(ImportError):  # a relative import that has no package
                    waiting.append(resolve_name(each, package))
    return digest(found)


@cache
def analyse(source: bytes) -> tuple[str, tuple[str, ...]]:
    """The hash of source code less its comments, docstrings and layout, and what it imports."""
    imports: list[str] = []
    return digest(_canonical(ast.parse(source), imports)), tuple(imports)


def _path(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package != "aleator" or not parts:
        return None
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    return path if path.is_file() else None


def _canonical(node: Any, imports: list[str]) -> Any:
    """The tree as nested lists. `ast.dump` would do, if it did not differ between versions."""
    if isinstance(node, list):
        return [_canonical(item, imports) for item in node if not _is_inert(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    imports.extend(_imported(node))
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.JoinedStr):
        # Some versions put empty strings between an f-string's parts.
        fields["values"] = [v for v in node.values if getattr(v, "value", None) != ""]
    # Newer versions add fields, which are empty for code that older ones can read.
    children = {name: _canonical(value, imports) for name, value in fields.items()}
    return [type(node).__name__, {n: c for n, c in children.items() if c not in (None, [])}]


def _is_inert(node: Any) -> bool:
    """A docstring, or imports that only a type checker follows."""
    if isinstance(node, ast.If):
        return getattr(node.test, "id", None) == "TYPE_CHECKING"
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imported(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = "." * node.level + (node.module or "")
        yield base
        yield from (f"{base}{'.' * bool(node.module)}{alias.name}" for alias in node.names)

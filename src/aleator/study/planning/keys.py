"""Hashes of settings and of code, the same on every machine and Python version."""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import cache_from_source, find_spec, resolve_name
from pathlib import Path
from typing import Any

from aleator import _HOMES
from aleator.core.errors import InputError
from aleator.core.files import sha256, write_text
from aleator.core.locations import PACKAGE
from aleator.models.external.paths import is_installed, locate

# Modules that cannot change a stored prediction. Settings count by their values instead, and a
# model whose fit needs one of these names it in its `Entry`.
NOT_IN_KEYS = frozenset(
    {
        "aleator.data.catalogue",
        "aleator.data.settings",
        "aleator.distributions.crps",
        "aleator.core.errors",
        "aleator.core.files",
        "aleator.models.external.importing",
        "aleator.models.registry",
        "aleator.models.settings",
        "aleator.core.schema",
        "aleator.tables.options",
        "aleator.training.devices",
    }
)
_IMPORT_STRING = re.compile(rb'"(aleator(?:\.\w+)+)(?::\w+)?"')
_ANALYSER = sha256(Path(__file__))


def digest(*parts: Any) -> str:
    """A hash of values that JSON can hold. The order of a mapping's keys does not count."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:24]


# A module's hash and the modules that it imports; None for a name that is no module of interest.
Node = tuple[str, Iterable[str]] | None


def code_digest(*modules: str, skip: frozenset[str] = NOT_IN_KEYS) -> str:
    """A hash of these modules and of all of Aleator that they import, as it is on disk now."""
    return closure(modules, lambda name: None if name in skip - {*modules} else our_module(name))


def our_module(name: str) -> Node:
    """A module's hash and imports, which include the modules that it names in strings."""
    current = _HOMES.get(name.removeprefix("aleator."), name)
    package, *parts = current.split(".")
    # The root holds the version, which changes no result.
    if package != "aleator" or not parts or not (path := _file(PACKAGE, parts)):
        return None
    code, imports = _node(current, path)
    named = [each.decode() for each in _IMPORT_STRING.findall(path.read_bytes())]
    return code, [*imports, *named]


def external_digest(module: str, folder: Path, ours: Callable[[str], Node] | None = None) -> str:
    """A hash of a user's module and of all that it imports and that can be edited.

    That is what lies beside it, in the working folder or on PYTHONPATH, or is installed as
    editable. A module of an ordinary installed package counts by that package's version.
    `ours` stands in for the modules of Aleator that it imports. None of those is skipped: a
    model that builds on one of ours takes its defaults too.
    """
    if is_installed(folder):
        return _version_digest(module)

    @cache
    def editable(top: str) -> list[Path]:
        return [] if top == "aleator" else [folder / top, Path.cwd() / top, *_editable_places(top)]

    def find(name: str) -> Node:
        top, *rest = name.split(".")
        files = (_file(place.parent, [place.name, *rest]) for place in editable(top) if top)
        if (path := next(filter(None, files), None)) is None:
            return (ours or our_module)(name)
        code, imports = _node(name, path)
        return code, [*imports, *(_attributes(path.read_bytes()) if "aleator" in imports else ())]

    try:
        return closure([module], find)
    except SyntaxError as error:
        raise InputError(
            f"{module}, or a file that it imports, is not valid Python: {error}"
        ) from None


def function_digest(path: str) -> str:
    """Of a user's function or class, from its import path."""
    return digest(external_digest(*locate(path)[:2]), path.rpartition(":")[2])


def dependency_digest(name: str) -> str:
    """Of a file, of every file in a folder, or of a package."""
    path = Path(name).expanduser()
    places = [path] if path.exists() else _editable_places(name)
    places = [p if p.exists() else p.with_name(f"{p.name}.py") for p in places]
    if not places:
        with suppress(PackageNotFoundError):
            return digest(version(name))
        if name in packages_distributions():
            return _version_digest(name)
        raise InputError(
            f'depends_on: "{name}" is no file, folder or installed package. Correct it.'
        )
    return files_digest(*places)


def files_digest(*places: Path) -> str:
    """Of files and folders, without hidden files and tools' caches, which come and go."""
    files = {
        file.relative_to(place).as_posix(): file
        for place in places
        for file in (place.rglob("*") if place.is_dir() else [place])
        if file.is_file()
    }
    return digest(
        {n: sha256(f) for n, f in files.items() if not re.search(r"(^|/)(\.\w|__pycache__)", n)}
    )


def _version_digest(module: str) -> str:
    owners = packages_distributions().get(module.partition(".")[0], [])
    return digest(sorted({(owner, version(owner)) for owner in owners}))


def _editable_places(top: str) -> list[Path]:
    """Where Python finds this top-level name, less ".py", unless that is an installed copy."""
    if top in sys.stdlib_module_names or not top.isidentifier():
        return []
    with suppress(ValueError):  # it was imported, and has no spec
        if spec := find_spec(top):
            places = spec.submodule_search_locations or [(spec.origin or "").removesuffix(".py")]
            return [Path(place) for place in places if place and not is_installed(Path(place))]
    return []


def _attributes(source: bytes) -> list[str]:
    """After `import aleator`, under any alias, a public name imports its module on first use."""
    names = {node.attr for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)}
    return [f"aleator.{name}" for name in names & set(_HOMES)]


def closure(modules: Iterable[str], find: Callable[[str], Node]) -> str:
    found: dict[str, str] = {}
    waiting, seen = list(modules), {""}
    while waiting:
        name = waiting.pop()
        if name not in seen and (node := find(name)):
            found[name], imports = node
            waiting += [*imports, name.rpartition(".")[0]]  # importing a module runs its package
        seen.add(name)
    return digest(found)


def _file(folder: Path, parts: Sequence[str]) -> Path | None:
    base = folder.joinpath(*parts)
    files = (base / "__init__.py", base.with_name(f"{base.name}.py"))
    return next((file for file in files if file.is_file()), None)


def _node(name: str, path: Path) -> tuple[str, list[str]]:
    code, imports = _remembered(path, path.read_bytes())
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    absolute = []
    for each in imports:
        with suppress(ImportError):  # a relative import that has no package
            absolute.append(resolve_name(each, package))
    return code, absolute


@cache
def _remembered(path: Path, source: bytes) -> tuple[str, Sequence[str]]:
    """`analyse`, kept beside the module's bytecode: it takes seconds, and every job plans again."""
    if not path.is_relative_to(PACKAGE):
        return analyse(source)
    stamp = hashlib.sha256(_ANALYSER.encode() + source).hexdigest()
    file = Path(cache_from_source(str(path))).with_suffix(".json")
    with suppress(OSError, ValueError, KeyError):
        code, imports = json.loads(file.read_bytes())[stamp]
        return code, imports
    found = analyse(source)
    if not sys.dont_write_bytecode:
        with suppress(OSError):
            write_text(file, json.dumps({stamp: found}))
    return found


@cache
def analyse(source: bytes) -> tuple[str, tuple[str, ...]]:
    """The hash of source code less its comments, docstrings and layout, and what it imports."""
    imports: list[str] = []
    return digest(_canonical(ast.parse(source), imports)), tuple(imports)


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
        prefix = f"{base}." if node.module else base
        for alias in node.names:
            names = _HOMES if (base, alias.name) == ("aleator", "*") else [alias.name]
            yield from (f"{prefix}{name}" for name in names)

"""The paths at which modules were released, which users' notebooks and models still import."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# Each folder, with the modules that lay beside it.
_FOLDERS = {
    "models.networks": "concrete_dropout deep_ensemble dvi flipout gaussian_head mc_dropout mdn "
    "mdn_losses mean_only network plain_network pnn swag",
    "models.last_layer": "hvbll ldbll vbll",
    "models.gp": "exact_gp gaussian_process gp_matern noise_term vgp",
    "models.classical": "bayesian_ridge constant extra_trees forest lasso random_forest svr",
    "models.ensembles": "auto fold_ensemble hvbll_ensemble pooling robust",
    "data.sets": "crop_yield laminate toys uci user_table weather winsorization_tables",
    "report.page": "blocks lines notebooks partial progress provenance tables theme",
    "report.sections": "answer cases diagnostics noise noise_pattern own_table",
    "report.papers": "advantage claims crop_yield default joint laminate limits noise_estimates "
    "noise_prior parts probabilistic toys weather",
}
_MOVED = {
    f"aleator.{folder.partition('.')[0]}.{name}": f"aleator.{folder}.{name}"
    for folder, names in _FOLDERS.items()
    for name in names.split()
}
# Modules that became packages, and where their content went.
CONTENTS = {
    "aleator.models.last_layer": "aleator.models.last_layer.variational",
    "aleator.report.page": "aleator.report.page.assembly",
}


def current_name(module: str) -> str:
    parts = module.split(".")
    start = ".".join(parts[:3])
    return ".".join([_MOVED.get(start, start), *parts[3:]])


def forwarded(package: str) -> Callable[[str], Any]:
    """The `__getattr__` of a package in CONTENTS."""

    def attribute(name: str) -> Any:
        if name.startswith("__") or find_spec(f"{package}.{name}"):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(CONTENTS[package]), name)

    return attribute


class ModuleAliases(MetaPathFinder, Loader):
    """Importing an old path gives the very module that is at the new one."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return None if current_name(name) == name else ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(current_name(module.__name__))

"""Which edits reach a key."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

from aleator.core.locations import PACKAGE
from aleator.core.observations import Observations
from aleator.fitting.path import fit_models
from aleator.fitting.standardising import TrainingSet
from aleator.models.auto.parts import CHOICES
from aleator.models.registry import MODELS, build
from aleator.models.settings import GaussianProcessSettings
from aleator.study.config.files import parse_config
from aleator.study.planning import keys, plan
from aleator.study.planning.cells import method_code
from project import small_study


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Keys are read from a copy of the package, to whose files this appends."""
    copy = shutil.copytree(PACKAGE, tmp_path / "aleator")
    for module in (keys, plan):
        monkeypatch.setattr(module, "PACKAGE", copy)

    def append(path, text="EDITED = 1"):
        with (copy / path).open("a") as file:
            file.write(f"\n{text}\n")

    return append


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("from aleator import Predictive", "distributions/predictive.py"),
        ("from aleator import *", "head.py"),
        ("import aleator as al; al.HVBLLHead", "head.py"),
        ("from aleator import Regressor", "models/networks/swag.py"),
        ("from aleator.models.last_layer.hvbll import Hvbll", "models/last_layer/hvbll.py"),
        ("from . import A", "../pk/__init__.py"),
    ],
)
def test_the_key_of_an_own_model_follows_what_it_imports(edit, tmp_path, line, file):
    (tmp_path / "pk").mkdir()
    (tmp_path / "pk/m.py").write_text(line)
    before = keys.external_digest("pk.m", tmp_path)
    edit("cli/main.py")
    edit("__init__.py", "__version__ = '9'")
    assert keys.external_digest("pk.m", tmp_path) == before
    edit(file)
    assert keys.external_digest("pk.m", tmp_path) != before


def test_a_key_follows_imports_through_a_packages_init_file(edit):
    edit("models/auto/__init__.py", "from . import added")
    edit("models/auto/added.py")
    before = {name: method_code(name) for name in ("auto", "vbll")}
    edit("models/auto/added.py")
    assert method_code("auto") != before["auto"]
    assert method_code("vbll") == before["vbll"]


@pytest.mark.parametrize("file", ["page/theme.py", "papers/toys.py", "sections/__init__.py"])
def test_an_edit_in_a_folder_of_the_report_runs_the_notebooks_again(edit, file):
    def notebook():
        planned = plan.Plan(parse_config({"studies": [small_study()]}))
        return planned.notebook_path(planned.studies["small"])

    before = notebook()
    edit(f"report/{file}")
    assert notebook() != before


# Errors, the table of names and the choice of a device change no number. Settings count by value.
HARMLESS = keys.NOT_IN_KEYS - {"aleator.distributions.crps"}
TINY = {"epochs": 2, "iterations": 2, "trees": 3, "iterates": 2, "effort": "quick", "folds": 2}
TINY |= {"parts": CHOICES, "skip_parts": False, "target_link": "log"}


@pytest.mark.parametrize("name", MODELS)
def test_a_key_covers_the_code_and_the_defaults_that_a_fit_really_uses(name, monkeypatch):
    entry, ran, built, hashed = MODELS[name], set(), set(), set()
    model = build(name, {k: v for k, v in TINY.items() if k in entry.settings.model_fields})
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 2))
    x[:12, 0] = np.nan

    def watch(frame, event, _):
        ran.add(frame.f_globals.get("__name__", ""))
        if frame.f_code.co_name == "_refuse_unknown_keys":
            built.add(frame.f_locals["cls"])

    sys.settrace(watch)
    try:
        (fitted,) = fit_models(model, [TrainingSet(Observations(x, rng.lognormal(size=40)), 0)])
        fitted.predict(x)
    finally:
        sys.settrace(None)
    read = keys.our_module
    monkeypatch.setattr(keys, "our_module", lambda module: hashed.add(module) or read(module))
    method_code(name)
    assert entry.module in ran
    assert {module for module in ran if module.startswith("aleator.")} <= hashed | HARMLESS
    assert built <= set(entry.inner)


def test_the_default_of_a_model_inside_another_is_in_its_key(monkeypatch):
    class Other(GaussianProcessSettings):
        iterations: int = 7

    before = method_code("auto")
    inner = (Other, *MODELS["auto"].inner[1:])
    monkeypatch.setitem(MODELS, "auto", replace(MODELS["auto"], inner=inner))
    assert method_code("auto") != before

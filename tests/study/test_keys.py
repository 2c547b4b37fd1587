"""Which edits reach a key."""

import shutil

import pytest

from aleator.locations import PACKAGE
from aleator.study import keys, plan
from aleator.study.cells import method_code
from aleator.study.config_files import parse_config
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
        ("from aleator.models.hvbll import Hvbll", "models/last_layer/hvbll.py"),
        ("from aleator.models.last_layer import weight_kl", "models/last_layer/variational.py"),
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
    edit("models/gp/__init__.py", "from . import added")
    edit("models/gp/added.py")
    before = {name: method_code(name) for name in ("gp_matern", "vbll")}
    edit("models/gp/added.py")
    assert method_code("gp_matern") != before["gp_matern"]
    assert method_code("vbll") == before["vbll"]


@pytest.mark.parametrize("file", ["page/theme.py", "papers/toys.py", "sections/__init__.py"])
def test_an_edit_in_a_folder_of_the_report_runs_the_notebooks_again(edit, file):
    def notebook():
        planned = plan.Plan(parse_config({"studies": [small_study()]}))
        return planned.notebook_path(planned.studies["small"])

    before = notebook()
    edit(f"report/{file}")
    assert notebook() != before

import compileall
import os
import shutil
import sys
from functools import cache

# Before NumPy and torch load: tests run side by side, one core each.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from project import MIRROR, NO_MIRROR, ROOT, Project, small_study  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compile and hash the library once, and not again in every copy of the project."""
    if not hasattr(config, "workerinput") and not sys.dont_write_bytecode:
        from aleator.study.planning.keys import our_module

        compileall.compile_dir(ROOT / "src", quiet=1)
        for path in (ROOT / "src").glob("aleator/**/*.py"):
            parts = path.relative_to(ROOT / "src").with_suffix("").parts
            our_module(".".join(parts).removesuffix(".__init__"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA GPU")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that run the workflow go first, one by one. The others follow a file at a time."""

    def is_quick(item):
        return {"project", "trained"}.isdisjoint(item.fixturenames)

    items.sort(key=lambda item: ("slurm" not in item.nodeid, is_quick(item)))
    for item in filter(is_quick, items):
        item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "a project")


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("trained") / "project")
    project.configure(small_study())
    assert project.train() == [
        f"{model} on concrete_rounded, 50 rows, seed {seed}"
        for model in ("bayesian_ridge", "constant")
        for seed in (0, 1)
    ]
    return project


@pytest.fixture
def trained(_trained_once, tmp_path):
    """A project that has trained the small study, and was then moved."""
    return Project(shutil.copytree(_trained_once.folder, tmp_path / "a project", symlinks=True))


def _table_reader(results, mirrors):
    """A function that prepares a data set by name, as the workflow would."""
    from aleator.data.table import Table
    from aleator.study.config.files import parse_config
    from aleator.study.config.schema import Case
    from aleator.study.jobs.preparing import download, make_piece, prepare
    from aleator.study.planning.datasets import Datasets

    config = parse_config({"studies": [small_study()], "results": results, "mirrors": mirrors})

    @cache
    def load(name, **settings):
        dataset = Datasets(config).of(Case(dataset=name, settings=settings))
        for file in dataset.files:
            assert file.at_hand
            download(file, config.mirrors)
        for piece in dataset.pieces:
            make_piece(piece)
        prepare(dataset)
        return Table.load(dataset.path)

    return load


@pytest.fixture(scope="session")
def bundled_table(tmp_path_factory):
    return _table_reader(tmp_path_factory.mktemp("bundled"), [])


@pytest.fixture(scope="session")
def publishers_table(tmp_path_factory):
    if not MIRROR.is_dir():
        pytest.skip(NO_MIRROR)
    return _table_reader(tmp_path_factory.mktemp("published"), [MIRROR])


@pytest.fixture(autouse=True)
def _hasty_saving(monkeypatch):
    """Next to no training of the compact model. A test that needs a good one undoes this."""
    monkeypatch.setattr("aleator.saving.imitation._PROBES", 600)
    monkeypatch.setattr("aleator.saving.imitation._STEPS", 10)
    monkeypatch.setattr("aleator.saving.table._LARGEST_ERROR", float("inf"))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    from aleator.cli.main import main
    from samples import specimens

    monkeypatch.chdir(tmp_path)
    specimens().to_csv("t.csv", index=False)

    def command(*arguments):
        """The exit code or message, and the standard output."""
        monkeypatch.setattr(sys, "argv", ["aleator", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return command

"""A user's own table or model in the workflow, and the package installed away from the checkout."""

import html
import re
import shlex
import site
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

from aleator import Regressor, load
from aleator.core.errors import InputError
from aleator.data.recipe import Recipe
from aleator.data.splits import split
from aleator.data.table import Table
from project import ROOT, small_study
from samples import specimens

MINE = """
import numpy as np
from aleator import Predictive
from aleator.models.interface import Fit, SequentialModel
from beside import WIDER

class Plain:
    def fit(self, X, y):
        self.mean_, self.std_ = y.mean(), y.std()

    def predict(self, X, return_std=False):
        return np.full(len(X), self.mean_), np.full(len(X), WIDER * self.std_)

class Ours(SequentialModel):
    def fit_one(self, task):
        return Fit({"variance": np.array(self.settings["factor"] * task.y.var())})

    def predictor(self, state):
        return lambda x: Predictive.gaussian(np.zeros(len(x)), state["variance"])
"""


def table(**extras):
    return Table(np.zeros((100, 1)), np.arange(100.0), ("x",), "y", extras)


@pytest.mark.parametrize("extras", [{}, {"group": np.arange(100) // 4}], ids=["rows", "groups"])
def test_five_folds_test_every_row_once_at_every_size(extras):
    folds = [
        [split("t", table(**extras), Recipe((), n, 0.1, 0.2, seed, folds=5)) for seed in range(5)]
        for n in (40, 100)
    ]
    for small, whole in zip(*folds, strict=True):
        np.testing.assert_array_equal(small["untouched"], whole["untouched"])
        assert len(small["training"]) < len(whole["training"]) / 2
        units = [set(extras.get("group", np.arange(100))[rows]) for rows in whole.values()]
        assert sum(map(len, units)) == len(set.union(*units))
    assert sorted(np.concatenate([fold["untouched"] for fold in folds[1]])) == list(range(100))


@pytest.mark.parametrize("seed", range(5))
def test_a_split_by_time_tests_only_on_the_future(seed):
    time = np.random.default_rng(0).integers(30, size=100)
    training, validation, test = split(
        "t", table(time=time), Recipe((), 50, 0.1, 0.2, seed)
    ).values()
    assert (
        time[training].max() < time[validation].min() <= time[validation].max() < time[test].min()
    )


def test_own_models_join_a_study_and_editing_their_files_trains_only_them(project):
    (project.folder / "mine.py").write_text(MINE)
    (project.folder / "beside.py").write_text("WIDER = 1\n")
    ours = {"model": "mine:Ours", "settings": {"factor": 1}}
    boosted = {"model": "ngboost:NGBRegressor", "settings": {"n_estimators": 20, "verbose": False}}
    project.configure(small_study(models=["mine.py:Plain", ours, boosted, "constant"], seeds=1))
    nll = project.score().set_index("label")["nll"]
    assert nll["Plain"] == pytest.approx(nll["Ours"]) == nll["constant"] != nll["NGBRegressor"]
    (project.folder / "beside.py").write_text("WIDER = 2.0\n")
    assert [cell.split()[0] for cell in project.train()] == ["Ours", "Plain"]


@pytest.mark.slow
def test_a_table_in_the_config_is_keyed_by_its_content(project):
    datasets = {"tests": {"path": "my {tests}.csv", "target": "strength", "time": "tested"}}
    cases = [{"dataset": "tests"}, {"dataset": "concrete_rounded", "sizes": 50}]
    project.configure(small_study(cases=cases, models="constant", seeds=1), datasets=datasets)
    specimens().to_csv(project.folder / "my {tests}.csv")
    assert len(project.train()) == 2
    specimens().to_csv(project.folder / "my {tests}.csv")
    assert project.train() == []
    specimens(seed=1).to_csv(project.folder / "my {tests}.csv")
    assert project.train() == ["constant on tests, all rows, seed 0"]


@pytest.mark.slow
def test_the_wheel_runs_and_compares_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def call(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("dist/*.whl"),
    )
    # The dependencies are borrowed. Their folder's link to the checkout is not followed from here.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    (tmp_path / "env/share").symlink_to(Path(sys.prefix, "share"))  # nbconvert's templates
    assert str(packages) in call(python, "-c", "import aleator.core.locations as l; print(l.ROOT)")
    assert (packages / "aleator/_bundle/workflow/profiles/slurm/config.yaml").exists()

    aleator = tmp_path / "env/bin/aleator"
    call(aleator, "run", "--configfile", "config/test.yaml", "--until", "make_variant")
    assert list(tmp_path.glob("results/variants/*"))

    hostile = "<script>$\\x$</script>"
    frame = specimens(200).rename(columns={"thickness": hostile, "strength": "=<b>{y}"})
    frame.iloc[17, -1] += 150
    frame.to_csv(tmp_path / "my tests.csv", index=False)
    call(
        aleator,
        "compare",
        "my tests.csv",
        "--target",
        "=<b>{y}",
        "--out",
        "the report",
        "--model",
        "bayesian_ridge",
    )
    report = (tmp_path / "the report/report.html").read_text()
    for words in (
        "Use bayesian_ridge.",
        "intervals of bayesian_ridge",
        "more data would",
        "row 19",
        "Check the outliers below",
        "200 rows used",
    ):
        assert words.lower() in report.lower()
    assert "The noise is largest where" in report
    assert "&lt;script&gt;" in report
    assert hostile not in report
    assert "<b>{y}" not in report
    assert (tmp_path / "the report/scores.csv").exists()
    assert list(tmp_path.glob("the report/exports/*.svg"))

    command = html.unescape(re.search("<code>aleator (fit .*?)</code>", report)[1])
    call(aleator, *shlex.split(command))
    assert load(tmp_path / "my tests.aleator").model == "bayesian_ridge"


FLAT = """
import numpy as np
import {helper}

class Flat:
    def fit(self, X, y):
        import {helper} as late
        self.spread = ({helper}.SPREAD + late.SPREAD) / 2

    def predict(self, X, return_std=False):
        return np.zeros(len(X)), np.full(len(X), self.spread)
"""


def flat_model(folder, helper, spread):
    file = folder / f"{helper.replace('.', '/')}.py"
    file.parent.mkdir(parents=True)
    file.write_text(f"SPREAD = {spread}")
    (folder / "flat.py").write_text(FLAT.format(helper=helper))
    return f"{folder}/flat.py:Flat"


@pytest.mark.slow
def test_models_in_one_job_each_get_their_own_helper_even_if_a_script_has_its_name(project):
    models = [
        {"model": flat_model(project.folder / f"m{n}", "prepare", n), "label": f"m{n}"}
        for n in (1, 5)
    ]
    project.configure(small_study(models=models, seeds=1), jobs={"group_by": []})
    narrow, wide = project.score()["mean_std"]
    assert wide / narrow == pytest.approx(5)


@pytest.mark.parametrize("helper", ["tuning", "parts_of_mine.tuning"])
def test_models_that_take_turns_keep_their_helpers(tmp_path, helper):
    paths = {n: flat_model(tmp_path / str(n), helper, n) for n in (1, 5)}
    for n in (1, 5, 1):
        model = Regressor(paths[n]).fit([[0], [1]], [-1, 1])
        assert model.predict_distribution([[0]]).std == pytest.approx(n)


def test_a_helper_that_an_installed_module_would_hide_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"statistics.py: another module .* Rename"):
        Regressor(flat_model(tmp_path / "m", "statistics", 1)).fit([[0], [1]], [-1, 1])

"""Small inputs that ask for too much are refused at once, with the limit."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aleator
from aleator.core.errors import InputError
from aleator.saving.file import read_model, write_model
from aleator.study.config.files import load_config, parse_config
from aleator.study.planning.plan import Plan
from project import small_study

X = np.linspace(0, 1, 30)[:, None]
LEVELS = ["&a0 [1, 1]", *(f"&a{i} [{f'*a{i - 1}, ' * 10}]" for i in range(1, 10))]
BOMB = f"[{', '.join(LEVELS)}]"


@pytest.mark.parametrize("command", ["status", "run"])
@pytest.mark.parametrize("value", [BOMB, "&a [*a]", "[" * 2000], ids=["wide", "circle", "deep"])
def test_yaml_that_expands_without_end(run, monkeypatch, command, value):
    monkeypatch.setattr("os.execv", lambda *_: pytest.fail("Snakemake got the file."))
    Path("run.yaml").write_text(f"models: {{hvbll: {{hidden: {value}}}}}")
    assert "200,000 values" in run(command, "--configfile", "run.yaml")[0]


def test_such_yaml_in_a_flag():
    with pytest.raises(InputError, match="aliases"):
        load_config([], [f"only={BOMB}"])


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"seeds": 10**10}, "10,000 seeds"),
        ({"seeds": 10_000, "limits": list(np.linspace(0, 0.4, 99))}, "may have 1,000,000"),
        ({"models": [{"model": "hvbll", "vary": dict.fromkeys("abcdefghi", range(9))}]}, "cells"),
        ({"cases": [{"dataset": "toy", "settings": {"equation": 13, "rows": 10**10}}]}, "10000000"),
    ],
    ids=["seeds", "cells", "settings", "rows"],
)
def test_a_study_too_large_to_plan(study, message):
    with pytest.raises(InputError, match=message):
        Plan(parse_config({"studies": [small_study() | study]}))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("mc_dropout", {"draws": 10**9}),
        ("deep_ensemble", {"members": 10**9}),
        ("extra_trees", {"trees": 10**9}),
        ("hvbll", {"hidden": [10**9]}),
    ],
)
def test_a_setting_that_no_memory_holds(model, settings):
    with pytest.raises(InputError, match=f"{next(iter(settings))}.*less than or equal to"):
        aleator.Regressor(model, settings=settings).fit(X, X[:, 0])


def test_a_billion_draws():
    with pytest.raises(InputError, match="50,000,000 draws"):
        aleator.Predictive.gaussian(np.zeros(1), np.ones(1)).sample(10**9)


@pytest.mark.parametrize("child", [0, 10**6], ids=["cycle", "no such node"])
def test_a_saved_tree_that_never_ends(tmp_path, child):
    path = tmp_path / "m.aleator"
    aleator.Regressor("extra_trees", settings={"trees": 3}).fit(X, X[:, 0]).save(
        path, keep_rows=True
    )
    description, arrays = read_model(path)
    children = arrays["targets/0/state/children"] = arrays["targets/0/state/children"].copy()
    children[0, 1] = child
    write_model(path, description, arrays)
    with pytest.raises(InputError, match="damaged"):
        aleator.load(path)


def test_labels_that_make_too_many_inputs():
    labels = pd.DataFrame(np.resize(np.arange(199), (400, 30))).astype("category")
    with pytest.raises(InputError, match=r"5,970 of these columns.*at most 4,000"):
        aleator.Regressor("constant").fit(labels, np.arange(400))


def test_too_many_cells_of_candidates(run):
    run("fit", "t.csv", "--target", "strength", "--model", "constant", "--out", "m")
    header = Path("t.csv").read_text().partition("\n")[0] + "".join(f",c{i}" for i in range(994))
    Path("new.csv").write_text(header + "\n" + ("1," * 999 + "1\n") * 10_200)
    assert "more than 10,000 candidates" in run("suggest", "m", "new.csv", "--out", "p.csv")[0]

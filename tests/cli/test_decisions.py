import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aleator
from aleator.cli.prediction import Question, write_predictions
from aleator.core.errors import InputError
from aleator.study.config.files import parse_config
from aleator.tables.options import ReadOptions, Roles
from aleator.tables.reading import read_training_table
from project import ROOT
from samples import specimens

TWO = ("fit", "two.csv", "--target", "strength", "--target", "strain", "--out", "m")


@pytest.fixture
def two_targets(run):
    frame = specimens()
    frame["strain"] = (3 - frame["strength"] / 100 + np.sin(np.arange(60)) / 50).where(
        frame.index > 4
    )
    frame.to_csv("two.csv", index=False)
    return frame


def test_the_manuals_fatigue_table_goes_from_the_file_through_every_question(run):
    page = (ROOT / "docs/decisions.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    for line in re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines():
        assert run(*shlex.split(line, comments=True)[1:])[0] == 0
    design = pd.read_csv("design.csv")
    median = 1e7 * (design["stress"] / 330) ** -9 * np.where(design["surface"] == "peened", 2, 1)
    tenth = median * np.exp(-1.2816 * np.hypot(0.35, 0.15))
    seen = ~design["beyond_measured"]
    assert 0 < seen.sum() < len(design)
    np.testing.assert_allclose(design["median"][seen], median[seen], rtol=0.4)
    assert (design["b_basis"] / tenth)[seen].between(0.3, 1.05).all()
    allowed = pd.read_csv("allowed.csv")
    bounds = aleator.load("fatigue.aleator").tolerance_bound(allowed[["stress", "surface"]])
    np.testing.assert_allclose(bounds, 1e6, rtol=0.005)
    assert sorted(pd.read_csv("allowables/basis.csv")["surface"]) == ["machined", "peened"]
    assert len(pd.read_csv("next.csv")[["stress", "surface"]].drop_duplicates()) == 5
    with open("explained/report.html") as page:  # noqa: PTH123
        assert "The mean follows &quot;stress&quot;" in page.read()


def test_marks_in_the_target_mean_what_a_column_of_censoring_does(tmp_path):
    frame = pd.DataFrame(
        {"x": range(12), "y": [1e7, 0.05, *range(1, 11)], "stop": [1, -1, *[0] * 10]}
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.drop(columns="stop").assign(y=["> 1e7", "<0,05", *range(1, 11)]).to_csv(
        tmp_path / "b.csv", index=False, sep=";"
    )
    column = read_training_table(
        tmp_path / "a.csv", Roles(target="y", censored="stop"), ReadOptions()
    )
    marks = read_training_table(tmp_path / "b.csv", Roles(target="y"), ReadOptions())
    for part in ("inputs", "targets", "sides"):
        pd.testing.assert_frame_equal(getattr(column, part), getattr(marks, part))
    below = read_training_table(
        tmp_path / "a.csv",
        Roles(target="y", censored="stop", censored_means="below"),
        ReadOptions(),
    )
    assert below.sides["y"].tolist()[:3] == [-1, -1, 0]
    with pytest.raises(InputError, match=r'row 4, column "x".*must be 0'):
        read_training_table(tmp_path / "a.csv", Roles(target="y", censored="x"), ReadOptions())


def test_two_targets_are_no_inputs_and_limits_hold_together(run, two_targets):
    assert run(*TWO, "--model", "bayesian_ridge")[0] == 0
    model = aleator.load("m")
    assert not {"strength", "strain"} & set(model.feature_names_in_)
    limits = ("--require", "Strength >= 150", "--require", "strain>1.4", "--require", "strain<9")
    assert run("predict", "m", "two.csv", *limits, "--basis", "b", "--out", "p.csv")[0] == 0
    out, new = pd.read_csv("p.csv"), two_targets[model.feature_names_in_]
    joint = model.predict_distribution(new)
    expected = joint.probability({"strength": (150, None), "strain": (1.4, 9)})
    np.testing.assert_allclose(out["probability_of_meeting"], expected, atol=1e-9)
    np.testing.assert_allclose(out[["strength_mean", "strain_mean"]], joint.mean)
    assert (out["strain_b_basis"] < out["strain_mean"]).all()
    assert run("suggest", "m", "two.csv", *limits[2:4], "--count", "3", "--out", "s.csv")[0] == 0
    picks = model.suggest(new, 3, require={"strain": (1.4, None)})
    assert pd.read_csv("s.csv")["row_in_file"].tolist() == list(picks + 2)
    assert run("explain", "m", "--out", "e")[0] == 0
    for wrong, message in (
        ("--above=1", "--require"),
        ("--require=strain=1", "such as"),
        ("--basis=C", "A or B"),
    ):
        assert message in run("predict", "m", "two.csv", wrong, "--out", "p.csv")[0]


def test_a_study_gets_a_case_for_each_target():
    study = {"name": "s", "cases": [{"dataset": "t"}], "models": ["constant"]}
    config = parse_config(
        {"studies": [study], "datasets": {"t": {"path": "t.csv", "target": ["a", "b c"]}}}
    )
    assert [(case.name, case.settings) for case in config.studies[0].cases] == [
        ("t_a", {"target": "a", "other_targets": ["b c"]}),
        ("t_b_c", {"target": "b c", "other_targets": ["a"]}),
    ]


@pytest.mark.slow
@pytest.mark.slow
def test_compare_scores_run_outs_and_each_of_two_targets(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    rng = np.random.default_rng(0)
    load = rng.uniform(1, 2, 36)
    life = 30 - 10 * load + 0.5 * rng.normal(size=36)
    cells = np.where(life > 16, ">16", life.round(2).astype(str))
    pd.DataFrame({"load": load, "life": cells, "heat": load + rng.normal(size=36) / 9}).to_csv(
        "t.csv", index=False
    )
    flags = ("compare", "t.csv", "--target", "life", "--target", "heat", "--out", "out")
    assert "takes no censored rows" in project.aleator(*flags, "--model", "lasso", succeeds=False)
    project.aleator(*flags, "--model", "gp_matern", "--cores", "1")
    scores = pd.read_csv("out/scores.csv").query("label == 'gp_matern'").groupby("dataset")
    assert scores["crps"].count().gt(0).to_dict() == {"t_heat": True, "t_life": False}
    assert (scores["nll"].median() < 1).all()
    page = (project.folder / "out/report.html").read_text()
    assert "the prediction lies above every measured value" in page
    assert page.count("The response to each input.") == 2


def test_each_target_is_marked_by_the_rows_that_it_was_measured_in(run, capsys):
    x = np.linspace(0, 1, 64)
    noise = np.random.default_rng(0).normal(size=(2, 64)) / 9
    table = pd.DataFrame({"x": x, "y": x + noise[0], "z": np.where(x < 0.3, x + noise[1], np.nan)})
    table.to_csv("gaps.csv", index=False)
    pd.DataFrame({"x": [0.15, 0.9]}).to_csv("new.csv", index=False)
    flags = ("--target", "y", "--target", "z", "--model", "bayesian_ridge", "--conformal")
    assert run("fit", "gaps.csv", *flags, "--out", "m")[0] == 0
    write_predictions(aleator.load("m"), Path("new.csv"), ReadOptions(), Question(), Path("p.csv"))
    out, said = pd.read_csv("p.csv"), capsys.readouterr().err
    assert out["outside_training_range"].tolist() == out["novelty"].tolist() == [False, True]
    assert 'infinite for "z"' in said
    assert 'infinite for "y"' not in said


def test_one_condition_takes_the_column_that_the_message_asks_for(run):
    table = pd.DataFrame(
        {"batch": np.arange(30) % 5, "y": np.random.default_rng(0).normal(size=30)}
    )
    flags = ("fit", "one.csv", "--target", "y", "--group", "batch", "--out", "m")
    table.to_csv("one.csv", index=False)
    assert "add a column with the same number" in run(*flags)[0]
    table.assign(condition=1).to_csv("one.csv", index=False)
    assert run(*flags, "--model", "bayesian_ridge")[0] == 0
    assert run("predict", "m", "one.csv", "--basis", "B", "--out", "p.csv")[0] == 0
    assert (pd.read_csv("p.csv")["b_basis"] < table["y"].quantile(0.1)).all()
    table.to_csv("one.csv", index=False)
    assert 'no column "condition". Add it.' in run("predict", "m", "one.csv", "--out", "p.csv")[0]


def test_groups_may_be_one_column_and_a_scorer_takes_one_target(two_targets):
    x, y = two_targets[["thickness"]], two_targets[["strength", "strain"]]
    model = aleator.Regressor("bayesian_ridge").fit(x, y, two_targets[["resin"]])
    assert len(set(model.fitted_.first.sample.rows.groups)) == 3
    with pytest.raises(InputError, match="one label for each row"):
        model.fit(x, y, two_targets[["resin", "specimen"]])
    with pytest.raises(InputError, match="takes one target"):
        aleator.scorer("crps")(model, x, y)

"""What earlier releases wrote, which never changes, and a program that follows their manual."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from freeze import (
    PROGRAM,
    answers,
    decisions,
    further_answers,
    new_specimens,
    specimens,
    without_companion,
)
from sklearn.base import clone

import aleator
from aleator.core.errors import InputError
from aleator.core.schema import Added
from aleator.models.registry import MODELS
from aleator.study.config.files import parse_config, read_yaml
from aleator.study.jobs.scoring import read_table
from aleator.study.planning import format1
from aleator.study.planning.plan import Plan
from aleator.study.planning.reuse import ONCE_BUNDLED, older_cells
from project import MIRROR, needs_mirror

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("format*/models/*.aleator"))


def label(path):
    return f"{path.parents[1].name}-{path.stem}"


def assert_as_frozen(model, path, rtol, rows=slice(None), **rtol_by_answer):
    found = answers(model)
    for name, values in json.loads(path.with_name("answers.json").read_text())[path.stem].items():
        now, then = np.array(found[name])[rows], np.array(values)[rows]
        tolerance = rtol_by_answer.get(name, rtol)
        np.testing.assert_allclose(now, then, rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("path", SAVED, ids=label)
def test_a_saved_model_answers_as_it_did_and_again_after_saving(path, tmp_path):
    assert_as_frozen(aleator.load(path), path, 1e-5)
    aleator.load(path).save(tmp_path / "again")
    assert_as_frozen(aleator.load(tmp_path / "again"), path, 1e-5)
    (tmp_path / "again.private").unlink()
    assert np.isfinite(aleator.load(tmp_path / "again").predict(new_specimens())).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", sorted(HERE.glob("format*/further/*.aleator")), ids=label)
def test_a_saved_model_decides_as_it_did_and_again_after_saving(path, tmp_path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    aleator.load(path).save(tmp_path / "again")
    for file in (path, tmp_path / "again"):
        found = further_answers(aleator.load(file))
        if path.parents[1].name == "format2":
            # Design values now come from the error model, and drivers must be borne out.
            assert (found.pop("b_basis") < np.array(found["mean"])).all()
            # The later picks included rows that were tested, which now come last.
            assert found.pop("picks")[0] == expected["picks"][0]
            if not any(found["importance"]):
                del found["importance"]
        for name, values in found.items():
            np.testing.assert_allclose(values, expected[name], rtol=1e-4, atol=1e-6, err_msg=name)


# Format 1 trained these with other random numbers.
REDRAWN = {f"format1-{name}" for name in ("mc_dropout", "concrete_dropout", "flipout", "ldbll")}
# And in these it did not fit the GP again for each fold.
REDRAWN |= {"format1-auto", "format1-auto_wild"}
# Format 2 grew other trees, and had other networks, in auto.
REDRAWN |= {"format2-auto", "format2-auto_log"}


@pytest.mark.parametrize("path", [p for p in SAVED if label(p) not in REDRAWN], ids=label)
def test_its_settings_and_seed_give_the_same_fit_again(path):
    model = clone(aleator.load(path)).fit(*specimens(wild=path.stem == "auto_wild"))
    # The last digit of a logarithm depends on the processor, and moves this fit's variances.
    looser = {"epistemic": 0.05, "cdf": 0.05} if path.stem == "auto_log" else {}
    # A new fit widens its error bars for a gap, which the first release did not.
    assert_as_frozen(model, path, 0.01, new_specimens().notna().all(axis=1), **looser)


@pytest.mark.parametrize("path", sorted(HERE.glob("format1/*.aleator")), ids=lambda p: p.stem)
def test_a_model_of_full_size_predicts_as_it_did(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model, new = aleator.load(path), pd.DataFrame(expected["inputs"])
    found = [*model.predict(new, return_std=True), *model.predict_interval(new, 0.8)]
    np.testing.assert_allclose(found, expected["mean, std, lower, upper"], rtol=1e-4)


@pytest.mark.parametrize(
    "folder", sorted(HERE.glob("format*/decisions")), ids=lambda p: p.parts[-2]
)
def test_a_model_of_several_targets_reads_and_decides_as_it_did(folder, tmp_path):
    expected = pd.read_csv(folder / "predictions.csv")
    found = decisions(folder, tmp_path / "out.csv")[expected.columns]
    if folder.parent.name == "format2":  # whose design values were made by another method
        bases = ["strength_b_basis", "life_b_basis"]
        assert (found[bases] / expected[bases]).median().between(0.6, 1.05).all()
        found, expected = found.drop(columns=bases), expected.drop(columns=bases)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("path", sorted(HERE.glob("format*/decisions/compact.csv")), ids=label)
def test_a_shared_file_alone_decides_as_it_did(path, tmp_path):
    found = decisions(without_companion(path.parent, tmp_path / "shared"), tmp_path / "out.csv")
    expected = pd.read_csv(path)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-4, atol=1e-5)


def test_a_program_that_follows_the_manual_runs(project):
    shutil.copytree(PROGRAM, project.folder, dirs_exist_ok=True)
    project.call([sys.executable, "program.py"])


def test_no_default_reaches_an_old_file(monkeypatch):
    """Nor does that of a setting which came later, and which the file therefore lacks."""

    class Later(MODELS["mc_dropout"].settings):
        activation: str = "tanh"
        draws: int = 9
        smoothing: Annotated[float, Added(before=0.0)] = 0.5

    class Unmarked(Later):
        margin: float = 1.0

    path = HERE / "format1/models/mc_dropout.aleator"
    monkeypatch.setitem(MODELS, "mc_dropout", replace(MODELS["mc_dropout"], settings=Later))
    assert_as_frozen(aleator.load(path), path, 1e-5)
    assert aleator.load(path).fitted_.first.model.settings.smoothing == 0
    monkeypatch.setitem(MODELS, "mc_dropout", replace(MODELS["mc_dropout"], settings=Unmarked))
    with pytest.raises(InputError, match='lacks the setting "margin"'):
        aleator.load(path)


def stored_by_older_code(project, results):
    shutil.copytree(PROGRAM, project.folder, dirs_exist_ok=True)
    # Their keys cover the code of this model, which is not run again.
    shutil.copy(HERE / "model_of_the_cells.py", project.folder / "my_model.py")
    shutil.copytree(results / "store", project.results / "store")
    project.edit("src/aleator/core/arrays.py", "CHUNK_ROWS = 2", "CHUNK_ROWS = 1 + 2")
    # The changelog's upgrade step.
    project.edit("study.yaml", "noise_hidden: [3]", "noise_hidden: [3], noise_prior_rows: 160")


# The study is offline, so without a mirror it leaves out the six cells on airfoil.
with_and_without_airfoil = pytest.mark.parametrize(
    ("mirror", "cells"),
    [
        pytest.param("resources/mirror", 8, id="without airfoil"),
        pytest.param(MIRROR, 14, id="with airfoil", marks=[needs_mirror, pytest.mark.slow]),
    ],
)


@with_and_without_airfoil
@pytest.mark.slow
def test_older_cells_are_offered_and_spared(project, mirror, cells):
    stored_by_older_code(project, HERE / "format1/results")
    config = ["--configfile", "study.yaml", "--config", f"mirrors={mirror}"]
    offer = project.aleator("status", *config)
    assert f"would train {cells} cells" in offer
    assert f"stored {cells} of them" in offer
    assert f"Kept {cells} cells" in project.aleator("clean", *config, "--remove")
    assert f"{cells} unused cells" in project.aleator("clean", *config, "--older")


@with_and_without_airfoil
@pytest.mark.parametrize(
    "results", sorted(HERE.glob("format*/results")), ids=lambda p: p.parent.name
)
def test_stored_cells_give_their_scores_in_a_copied_notebook_and_train_nothing(
    project, results, mirror, cells
):
    stored_by_older_code(project, results)
    settings = ["reuse_older_cells=true", f"mirrors={mirror}"]
    assert not project.run("--config", *settings, config="study.yaml").trained
    then, now = read_table(results / "scores.csv"), read_table(project.results / "scores.csv")
    if mirror != MIRROR:
        then = then[then["dataset"] != "airfoil"].reset_index(drop=True)
    assert now["older_code"].all()
    same = then.columns.drop("older_code", errors="ignore")
    pd.testing.assert_frame_equal(now[same], then[same], rtol=1e-6)
    assert f"{cells} of them came from older code" in project.report()
    assert "Case by case" in project.report()


@pytest.mark.parametrize(
    "results", sorted(HERE.glob("format*/results")), ids=lambda p: p.parent.name
)
@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"networks": {"hidden": [6], "noise_prior_rows": 160}}, {"constant", "hvbll"}),
        ({}, {"constant"}),
        ({"split": "range"}, set()),
    ],
    ids=["as they were", "a new default", "another split"],
)
def test_stored_cells_stand_only_for_what_they_were(results, change, reused, tmp_path, monkeypatch):
    shutil.copytree(results / "store", tmp_path / "store")
    monkeypatch.chdir(PROGRAM)
    config = read_yaml(PROGRAM / "study.yaml") | {"only": "mine", "architecture": None}
    study = config["studies"][0]
    study |= {"cases": study["cases"][:1], "models": study["models"][:2]} | change
    plan = Plan(parse_config(config | {"results": tmp_path, "reuse_older_cells": True}))
    assert {cell.method.model for cell in plan.all_cells() if cell.older} == reused


def test_every_model_and_data_set_is_known_by_its_key_in_format_1():
    frozen = json.loads((HERE / "format1/keys.json").read_text())

    def checksums(dataset):
        return [file.checksum or ONCE_BUNDLED[file.name] for file in dataset.files]

    def keys(models, datasets):
        toy = {"toy": {"equation": 13}}
        cases = [{"dataset": name, "settings": toy.get(name, {})} for name in datasets]
        study = {"name": "all", "seeds": 1, "models": models, "cases": cases}
        return [
            format1.key(c, checksums(c.variant.dataset), format1.method_code(c.method.model))
            for c in Plan(parse_config({"studies": [study]})).all_cells()
        ]

    assert keys(["constant"], frozen["datasets"]) == list(frozen["datasets"].values())
    models = [
        {"model": name, "settings": MODELS[name].settings.added() | each["settings"]}
        for name, each in frozen["models"].items()
    ]
    assert keys(models, ["wine"]) == [each["key"] for each in frozen["models"].values()]


@needs_mirror
def test_cells_of_the_once_bundled_cuts_are_found_from_the_uncut_files(tmp_path):
    frozen = json.loads((HERE / "format1/keys.json").read_text())["datasets"]
    keys = {name: frozen[name] for name in ("ncep", "mauna_loa", "crop_yield_ncep")}
    study = {"name": "all", "seeds": 1, "models": "constant"}
    study["cases"] = [{"dataset": name} for name in keys]
    config = {"studies": [study], "mirrors": MIRROR, "results": tmp_path}
    plan = Plan(parse_config(config))
    # A cell of format 1 is known by its file's name alone, so any such cell can stand for these.
    cell = min(HERE.glob("format1/results/store/*/*.npz"))
    for key in keys.values():
        plan.store.path(key).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(cell, plan.store.path(key))
    assert list(older_cells(plan.all_cells(), plan.store).values()) == list(keys.values())

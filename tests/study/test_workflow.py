"""Through the real `snakemake` command: what is trained again, and what happens on a fault."""

import re
import shutil

import pytest

from project import ROOT, small_study
from servers import closed_url, replying, serve

CONCRETE = (ROOT / "resources/mirror/concrete_rounded.csv").read_bytes()


def served(url, **fields):
    """The config's `sources` that make the bundled concrete table a download."""
    return {"concrete_rounded": {"url": url, "file": "not_bundled.csv"} | fields}


def cells(models=("bayesian_ridge", "constant"), seeds=(0, 1)):
    return [
        f"{model} on concrete_rounded, 50 rows, seed {seed}" for model in models for seed in seeds
    ]


def test_the_test_config_ends_in_an_offline_report_and_a_second_run_does_nothing(project):
    project.run(config="config/test.yaml")
    scores, report = project.scores(), project.report()
    assert list(scores)[:20] == [
        *("study", "dataset", "omitted", "n_samples", "noise_site", "noise_fraction", "limit"),
        *("test_set", "model", "label", "seed", "key", "status"),
        *("nll", "crps", "mae", "mse", "r2", "median_ae", "coverage_90"),
    ]
    assert (scores["status"] == "done").all()
    means = scores[scores["study"] == "uci"].groupby("model")["nll"].mean()
    assert means["hvbll"] < means["constant"]
    answer = report[report.index('id="answer"') : report.index("</section>")]
    assert f"mean test NLL of {means['hvbll']:.3f}" in answer
    assert "90 % intervals of hvbll" in answer
    assert "data:image/svg+xml" in report
    assert not re.findall(r'(?:src|href)="(?!data:|#)|url\(', report)
    assert "Nothing to be done" in project.run(config="config/test.yaml").output


def test_a_new_seed_trains_only_the_new_cells(trained):
    trained.configure(small_study(seeds=3))
    assert trained.train() == cells(seeds=[2])


def test_editing_a_models_settings_trains_only_that_model(project):
    study = small_study(models=["constant", "extra_trees"], seeds=1)
    project.configure(study)
    project.train()
    project.configure(study, models={"extra_trees": {"trees": 7}})
    assert project.train() == cells(["extra_trees"], [0])
    project.configure(study)
    assert project.train() == []
    project.edit(
        "src/aleator/models/settings.py",
        "min_leaf_rows: PositiveInt = 1",
        "min_leaf_rows: PositiveInt = 2",
    )
    assert project.train() == cells(["extra_trees"], [0])


def test_editing_a_models_code_trains_only_that_model_and_undoing_it_nothing(trained):
    trained.edit("src/aleator/models/classical/constant.py", "1e-12", "1e-11")
    assert trained.train() == cells(["constant"])
    trained.edit("src/aleator/models/classical/constant.py", "1e-11", "1e-12")
    assert "Nothing to be done" in trained.run("cells").output


def test_editing_the_splitting_code_trains_everything(trained):
    trained.edit("src/aleator/data/splits.py", "rng(recipe.seed)", "rng(recipe.seed + 1)")
    assert trained.train() == cells()


def test_changes_that_cannot_change_a_prediction_start_no_job(trained):
    trained.configure(small_study(models=["bayesian_ridge", "constant"], seeds=[1, 0]))
    trained.edit(
        "src/aleator/models/classical/constant.py", "import numpy", "# A comment.\nimport numpy"
    )
    trained.edit("src/aleator/data/variants.py", '"""Cutting', '"""Slicing')
    trained.edit("src/aleator/models/last_layer/hvbll.py", "_SHARPNESS = ", "_SHARPNESS = 1 + ")
    shutil.rmtree(trained.folder / ".snakemake")
    for file in sorted(trained.folder.rglob("*.*"), key=lambda path: "receipts" not in path.parts):
        if "resources" not in file.parts:
            file.touch()
    assert "Nothing to be done" in trained.run("cells").output


def test_changing_a_score_scores_again_and_trains_nothing(trained):
    before, stored = trained.score(), trained.stored()
    trained.edit("src/aleator/distributions/crps.py", "return error - ", "return 1 + error - ")
    trained.edit("src/aleator/evaluation/scores.py", '"mae": mean(', '"mae": 2 * mean(')
    after = trained.score()
    assert trained.stored() == stored
    assert list(after["mae"]) == pytest.approx(list(2 * before["mae"]))
    assert list(after["crps"]) == pytest.approx(list(1 + before["crps"]))


def test_a_crash_is_named_in_the_report_stops_no_other_cell_and_is_tried_again(project):
    crashing = "faulty_models.py:Crashing"
    project.configure(small_study(models=[crashing, "bayesian_ridge"], seeds=3))
    (project.folder / "broken").touch()

    run = project.run(succeeds=False)
    assert len(run.trained) == 5
    assert "Crashing on concrete_rounded, 50 rows, seed 1: RuntimeError" in run.output
    failed = project.scores().query("status != 'done'")
    assert failed[["model", "seed", "status"]].to_numpy().tolist() == [[crashing, 1, "failed"]]
    assert "&lt;out of luck&gt;" in project.report()
    assert "mean test NLL" in project.report()

    (project.folder / "broken").unlink()
    assert project.run().trained == set(failed["key"])
    assert "out of luck" not in project.report()


def test_a_mistake_in_the_config_stops_the_run_before_any_job(project):
    project.configure(small_study(models=["hvbl"]))
    output = project.run(succeeds=False).output
    assert 'Did you mean "hvbll"?' in output
    assert "Traceback" not in output
    assert len(output.splitlines()) < 6
    assert not project.results.exists()


@pytest.mark.parametrize("fault", ["unreachable", "checksum"])
@pytest.mark.slow
def test_a_bad_source_is_explained_and_the_other_data_sets_still_run(project, fault):
    study = small_study(
        models="constant",
        cases=[{"dataset": d, "sizes": 50} for d in ("concrete_rounded", "diabetes")],
    )
    with serve(replying((200, CONCRETE))) as url:
        bad = served(closed_url()) if fault == "unreachable" else served(url, sha256="0" * 64)
        project.configure(study, sources=bad)
        with_report = fault == "unreachable"
        run = project.run("all" if with_report else "cells", succeeds=False)
        remedy = (
            "under mirrors" if fault == "unreachable" else "set sources.concrete_rounded.sha256"
        )
        assert remedy in run.output
        assert (project.results / "report.html").exists() == with_report
        assert not with_report or remedy in project.report()
        assert "Traceback" not in run.output
        assert [file.name[:8] for file in project.results.glob("downloads/*")] == ["diabetes"]
        assert len(run.trained) == 2

        project.configure(study, sources=served(url))
        assert project.train() == cells(["constant"])


@pytest.mark.slow
def test_a_source_without_a_checksum_is_keyed_by_the_bytes_that_arrived(project):
    with serve(replying((200, CONCRETE))) as url:
        project.configure(small_study(models="constant"), sources=served(url, sha256=None))
        assert project.train() == cells(["constant"])
        assert "Nothing to be done" in project.run("cells").output
    project.configure(small_study(models="constant"))
    assert project.train() == []


@pytest.mark.parametrize("config", ["full", "paper"])
@pytest.mark.slow
def test_the_large_configs_plan_every_job_without_writing_anything(project, config):
    output = project.run("--dry-run", "--quiet", "rules", config=f"config/{config}.yaml").output
    assert 100 < int(re.search(r"^total +(\d+)", output, re.M)[1]) < 1500
    assert not project.results.exists()


def test_a_key_that_is_given_twice_is_refused(project):
    (project.folder / "run.yaml").write_text("studies: [toys]\noffline: true\nstudies: [uci]\n")
    assert 'duplicate key "studies"' in project.run("--dry-run", succeeds=False).output


def test_the_linter_asks_only_for_what_the_snakefile_explains(project):
    output = project.call(["snakemake", "--lint"], succeeds=False).output
    assert set(re.findall(r"\* (.*)", output)) == {
        "Specify a conda environment or container for each rule.:"
    }

"""Killed processes, damaged files and a full disk; and the commands that report on them."""

import os
import re
import resource
import signal
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from aleator.data.sources import manifest
from aleator.study.config.files import parse_config
from aleator.study.planning.cleaning import unused_cells
from aleator.study.planning.plan import Plan
from aleator.study.store.cells import Store
from interruptions import held_at_seed_2, wait_for
from project import small_study


def status(project):
    return project.aleator("status", "--configfile", "run.yaml")


def test_a_job_that_is_killed_loses_only_the_cell_that_it_was_training(project):
    with held_at_seed_2(project, project.command()) as (snakemake, job):
        os.kill(job, signal.SIGKILL)
        assert snakemake.wait(120) != 0
    kept = project.stored()
    assert len(kept) == 2
    assert "4 cells did not run" in project.report()
    assert re.search(r"small +2 +0 +0 +4\n.*logs/train/\w+\.log", status(project), re.S)
    assert len(project.train()) == 4
    assert kept.items() <= project.stored().items()


@pytest.mark.slow
def test_after_snakemake_is_killed_its_job_finishes_and_nothing_is_retrained(project):
    with held_at_seed_2(project, project.command()) as (snakemake, _):
        snakemake.kill()
    wait_for(lambda: list(project.results.glob("receipts/[!.]*.json")))
    assert "--unlock" in project.run(succeeds=False).output
    project.run("--unlock")
    assert project.train() == []
    assert len(project.stored()) == 6


def test_a_truncated_or_deleted_cell_is_named_and_retrained(trained):
    cut, deleted, *_ = sorted(trained.results.glob("store/*/*.npz"))
    cut.write_bytes(cut.read_bytes()[:2000])
    deleted.unlink()
    assert f"{cut.name} is damaged" in status(trained)
    run = trained.run("cells")
    assert f"{cut.name} is damaged" in run.output
    assert run.trained == {cut.stem, deleted.stem}


def test_a_cell_with_a_flipped_byte_is_named_by_scoring_and_retrained(trained):
    file = min(trained.results.glob("store/*/*.npz"))
    content = bytearray(file.read_bytes())
    content[content.index(b"untouched/y.npy") + 200] ^= 1
    file.write_bytes(content)
    assert f"{file.name} was damaged" in trained.run("--until", "score", succeeds=False).output
    assert [each.read_bytes() for each in trained.results.glob("damaged/*")] == [content]
    assert trained.train() != []
    assert len(trained.stored()) == 4


@pytest.mark.slow
def test_a_full_disk_leaves_no_result_that_counts_as_done(project):
    study = small_study(models="constant", cases=[{"dataset": "concrete_rounded"}])
    project.configure(study)
    project.run("cells", "--until", "make_variant")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, 15_000))

    assert (
        "File too large" in project.call(project.command("cells"), False, preexec_fn=no_room).output
    )
    assert not list(project.results.glob("store/*/*")) + list(project.results.glob("receipts/*"))
    assert len(project.train()) == 2


@pytest.mark.slow
def test_two_jobs_that_write_the_same_cells_do_no_harm(project):
    project.configure(small_study(models="constant", seeds=50))
    project.run("cells")
    (receipt,), (plan,) = project.results.glob("receipts/*"), project.results.glob("plans/*")
    for file in project.results.glob("store/*/*"):
        file.unlink()
    job = [sys.executable, "scripts/train.py", plan, receipt]
    with project.start(job) as first, project.start(job) as second:
        assert (first.wait(120), second.wait(120)) == (0, 0)
    assert len(project.described()) == len(list(project.results.glob("store/*/*"))) == 50
    assert project.train() == []


def test_code_that_is_edited_after_planning_stores_nothing(trained):
    (plan,), before = trained.results.glob("plans/*"), trained.stored()
    for file in trained.results.glob("store/*/*"):
        file.unlink()
    trained.edit("src/aleator/fitting/standardising.py", "_MAX_INPUT = 1e6", "_MAX_INPUT = 1")
    job = [sys.executable, "scripts/train.py", plan, min(trained.results.glob("receipts/*"))]
    assert "changed after this job was planned" in trained.call(job, succeeds=False).output
    assert before
    assert not trained.stored()


def test_status_says_what_the_next_run_would_train_and_why(trained):
    assert "would train 0 cells" in status(trained)
    trained.configure(small_study(seeds=3))
    trained.edit("src/aleator/models/classical/constant.py", "= 1e-12", "= 1e-11")
    output = status(trained)
    assert re.search(r"small +2 +0 +0 +4\n", output)
    assert "1 bayesian_ridge: it has not been trained yet" in output
    assert "2 constant: its model code changed" in output
    elsewhere = ["--configfile", "run.yaml", "--config", "offline=true", "results=elsewhere"]
    assert "would train 6 cells" in trained.aleator("status", *elsewhere)


def test_status_gives_the_log_of_each_failure(project):
    project.configure(small_study(models={"model": "svr", "settings": {"max_rows": 5}}, seeds=1))
    project.run("cells", succeeds=False)
    output = status(project)
    assert "svr takes at most 5 training rows" in output
    assert "Traceback" in (project.folder / re.search(r"log: (.*)", output)[1]).read_text()


def test_a_report_can_be_built_from_what_has_finished_whatever_kernels_there_are(
    trained, tmp_path, monkeypatch
):
    kernel = tmp_path / "kernels/python3/kernel.json"
    kernel.parent.mkdir(parents=True)
    kernel.write_text('{"argv": ["false"], "display_name": "Another", "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    trained.configure(small_study(seeds=3))
    before = trained.stored()
    output = trained.aleator("report", "--configfile", "run.yaml")
    assert output.splitlines() == ["Wrote results/report.html"]
    assert "2 cells did not run" in trained.report()
    assert "mean test NLL" in trained.report()
    assert manifest({})["concrete_rounded"].sha256 in trained.report()
    assert trained.stored() == before


@pytest.mark.slow
def test_clean_lists_unused_cells_and_removes_them_only_on_request(trained):
    trained.configure(small_study(models="constant", seeds=3))
    clean = ["clean", "--configfile", "run.yaml"]
    assert "0 unused cells" in trained.aleator(*clean)  # the last run still uses them
    trained.train()
    assert trained.aleator(*clean).count("bayesian_ridge on concrete_rounded") == 2
    assert len(trained.stored()) == 5
    trained.aleator(*clean, "--remove")
    assert trained.described() == [
        f"constant on concrete_rounded, 50 rows, seed {s}" for s in range(3)
    ]


def test_clean_keeps_a_cell_whose_data_has_yet_to_be_downloaded(trained):
    config = parse_config({"studies": [small_study()], "results": trained.results})
    plan, store = Plan(config), Store(trained.results)
    assert len(unused_cells(store, [])) == 4
    waiting = [MagicMock(key=None, __str__=lambda _, c=cell: str(c)) for cell in plan.all_cells()]
    assert unused_cells(store, [SimpleNamespace(all_cells=lambda: waiting)]) == {}


def test_a_command_explains_a_missing_config_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "aleator", "status", "--configfile", "nope.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "nope.yaml" in done.stderr
    assert "Traceback" not in done.stderr

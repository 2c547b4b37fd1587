"""After a signal no worker lives on, no partial file stays, and the same command runs again."""

import os
import signal
import sys

import pandas as pd
import psutil
import pytest

from interruptions import before_storing_a_cell, held_at_seed_2, wait_for
from samples import specimens

ALEATOR = [sys.executable, "-m", "aleator"]
WRITING = "faulty_models.py:HeldWhileWriting"


def stop(process, number, folder):
    wait_for(lambda: list(folder.rglob(".partial-*")))
    workers = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, number)
    assert process.wait(60) != 0

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, workers)), seconds=5)
    assert list(folder.rglob(".partial-*")) == []


@pytest.mark.parametrize(
    "number",
    [
        signal.SIGHUP,
        *(pytest.param(n, marks=pytest.mark.slow) for n in (signal.SIGTERM, signal.SIGINT)),
    ],
)
def test_a_run(project, number):
    with held_at_seed_2(project, project.command(), WRITING) as (snakemake, _):
        stop(snakemake, number, project.folder)
    assert not (project.results / "report.html").exists()
    assert len(project.train()) == 4


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_compare(project, number):
    specimens().to_csv(project.folder / "t.csv", index=False)
    # With a user's model, compare would not start the workers that this test is about.
    before_storing_a_cell(project, "pathlib.Path('held').touch(); time.sleep(120)")
    flags = ["--target", "strength", "--model", "constant", "--out", "out"]
    with project.start([*ALEATOR, "compare", "t.csv", *flags]) as process:
        wait_for((project.folder / "held").exists)
        stop(process, number, project.folder)
    assert "Traceback" not in (project.folder / "background.log").read_text()


def test_predict(project, run):
    run("fit", "t.csv", "--target", "strength", "--model", "gp_matern", "--out", "a project/m")
    pd.concat([specimens()] * 5000).to_csv(project.folder / "new.csv", index=False)
    with project.start([*ALEATOR, "predict", "m", "new.csv", "--out", "p.csv"]) as process:
        stop(process, signal.SIGTERM, project.folder)
    assert not (project.folder / "p.csv").exists()

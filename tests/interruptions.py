"""Holding a run in the middle of a job, so that a test can break it there."""

import time
from contextlib import contextmanager
from textwrap import indent

from project import small_study

_HOOK = """
import os, pathlib, sys, time

def hook(event, arguments):
    if event == "os.rename" and "/store/" in str(arguments[1]):
{code}

sys.addaudithook(hook)
"""


def before_storing_a_cell(project, code):
    """Make every process of the project run `code` between writing a cell and giving it its name.

    For paths that only Aleator's own models take. Python imports `sitecustomize` as it starts.
    """
    hook = _HOOK.format(code=indent(code, " " * 8))
    (project.folder / "src/sitecustomize.py").write_text(hook)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)


@contextmanager
def held_at_seed_2(project, command, model="faulty_models.py:Held"):
    """Yields Snakemake's process and the job's process id, with two of six cells stored."""
    project.configure(small_study(models=model, seeds=6))
    hold, pid = project.folder / "hold", project.folder / "pid"
    hold.touch()
    with project.start(command) as snakemake:
        try:
            wait_for(pid.exists)
            yield snakemake, int(pid.read_text())
        finally:
            hold.unlink(missing_ok=True)

"""Holding a run in the middle of a job, so that a test can break it there."""

import time
from contextlib import contextmanager

from project import small_study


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

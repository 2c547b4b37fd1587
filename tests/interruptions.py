"""Holding a run in the middle of a job, so that a test can break it there."""

import time
from contextlib import contextmanager

from project import small_study

HOLD = """        import os, pathlib, time
        while task.seed == 2 and os.path.exists("hold"):
            pathlib.Path("pid.new").write_text(str(os.getpid()))
            os.replace("pid.new", "pid")
            time.sleep(0.1)
        variance = max"""


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)


@contextmanager
def held_at_seed_2(project, command):
    """Yields Snakemake's process and the job's process id, with two of six cells stored."""
    project.configure(small_study(models="constant", seeds=6))
    project.edit("src/aleator/models/classical/constant.py", "        variance = max", HOLD)
    hold, pid = project.folder / "hold", project.folder / "pid"
    hold.touch()
    with project.start(command) as snakemake:
        try:
            wait_for(pid.exists)
            yield snakemake, int(pid.read_text())
        finally:
            hold.unlink(missing_ok=True)

"""Asking Slurm, and letting its commands find their configuration."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

from aleator.core.files import atomic
from aleator.study.planning.keys import digest

# Set for the jobs that Snakemake submits, which may stop early and be continued.
SUPERVISED = "ALEATOR_SUPERVISED"


def ask(*command: str) -> list[list[str]] | None:
    """The fields of each line that a command prints, or None if Slurm did not answer."""
    done = _run(command)
    if done is None or done.returncode:
        return None
    return [line.strip().split("|") for line in done.stdout.splitlines()]


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str] | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None


def drop_filters() -> None:
    """Undo the variables by which a user narrows what Slurm's commands show or cancel.

    Snakemake's plugin polls without `--all` and `--me`, so variables stand in for those.
    """
    for name in [n for n in os.environ if n.startswith(("SQUEUE_", "SCANCEL_", "SINFO_"))]:
        del os.environ[name]
    os.environ |= {"SQUEUE_ALL": "1", "SINFO_ALL": "1", "SQUEUE_USERS": str(os.getuid())}


class JobState(NamedTuple):
    """What squeue says of a job. `partitions` has several while it waits in a list of them."""

    state: str
    partitions: str = ""
    reason: str = ""


FORGOTTEN = JobState("UNKNOWN")
_SQUEUE = ("squeue", "--noheader", "--all", "--states=all", "--format", "%i|%T|%P|%r")


def states_of_run(name: str) -> dict[str, JobState] | None:
    """By id, those of this user's jobs with this name. None if Slurm did not answer."""
    lines = ask(*_SQUEUE, "--me", "--name", name)
    return None if lines is None else _by_id(lines)


def state_of_job(job: str) -> JobState | None:
    """None unless Slurm describes this very job, or says that it has no such id."""
    done = _run([*_SQUEUE, "--jobs", job])
    if done is None or done.returncode:
        return FORGOTTEN if done and "Invalid job id specified" in done.stderr else None
    return _by_id([line.strip().split("|") for line in done.stdout.splitlines()]).get(job)


def _by_id(lines: list[list[str]]) -> dict[str, JobState]:
    return {line[0]: JobState(*line[1:4]) for line in lines if len(line) >= 4}


def longest_minutes(partitions: str) -> float:
    """The highest time limit among them; infinite if Slurm does not say."""
    lines = ask("sinfo", "--noheader", "--all", "--format", "%l", "--partition", partitions)
    return max((seconds_in(line[0]) for line in lines or ()), default=inf) / 60


def seconds_in(text: str) -> float:
    """Parse [[days-]hours:]minutes:seconds. Slurm's words, such as UNLIMITED, mean no limit."""
    parts = text.replace("-", ":").split(":")[::-1]
    if not all(part.isdigit() for part in parts):
        return inf
    return sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))


def seconds_left() -> float:
    """The time to this job's limit; infinite unless the job would be resubmitted."""
    if SUPERVISED not in os.environ or "SLURM_JOB_ID" not in os.environ:
        return inf
    lines = ask(
        "squeue", "--noheader", "--all", "--format", "%L", "--jobs", os.environ["SLURM_JOB_ID"]
    )
    return seconds_in(lines[0][0]) if lines else inf


def configuration() -> dict[str, str]:
    """The variables that lead Slurm's commands to their site. Both of its plugins remove them."""
    return {n: os.environ[n] for n in ("SLURM_CONF", "SLURM_CONF_SERVER") if n in os.environ}


def configure_srun(variables: Mapping[str, str], results: Path) -> None:
    """Put an `srun` on the path that sets them again, as the job step plugin calls it without."""
    srun, folder = shutil.which("srun"), (results / ".srun").absolute()
    if not variables or srun is None or folder in Path(srun).parents:
        return
    command = shlex.join(["env", *(f"{name}={value}" for name, value in variables.items()), srun])
    shim = folder / digest(command) / "srun"
    if not shim.exists():
        with atomic(shim) as temporary:
            temporary.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
            temporary.chmod(0o755)
    os.environ["PATH"] = f"{shim.parent}{os.pathsep}{os.environ['PATH']}"

"""Asking Slurm, and letting its commands find their configuration."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from math import inf
from pathlib import Path

from aleator.core.files import atomic
from aleator.study.planning.keys import digest

# Set for the jobs that Snakemake submits, which may stop early and be continued.
SUPERVISED = "ALEATOR_SUPERVISED"


def ask(*command: str) -> list[list[str]] | None:
    """The fields of each line that a command prints, or None if Slurm did not answer."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return [line.strip().split("|") for line in done.stdout.splitlines()]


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
    lines = ask("squeue", "--noheader", "--format", "%L", "--jobs", os.environ["SLURM_JOB_ID"])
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

"""Running the shipped workflow from any folder."""

import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import typer

from aleator.core.files import write_bytes
from aleator.core.locations import ROOT, find

_PROFILE = ROOT / "workflow/profiles/slurm"


def snakemake_command(arguments: Sequence[str]) -> list[str]:
    snakefile = ROOT / "workflow/Snakefile"
    return [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *arguments]


def run(context: typer.Context) -> None:
    """Run the benchmark here. All arguments go to Snakemake.

    For example: aleator run --configfile config/full.yaml --profile slurm. A config or profile
    that is not in this folder is taken from those that ship with Aleator.
    """
    from aleator.study.config.files import read_yaml

    arguments = []
    for argument in context.args:
        is_joined = argument.startswith(("--configfile=", "--profile="))
        arguments += argument.split("=", 1) if is_joined else [argument]
    for index, argument in enumerate(arguments):
        if argument.startswith("config/"):
            arguments[index] = str(find(argument))
        elif (
            arguments[index - 1 : index + 1] == ["--profile", "slurm"]
            and not Path("slurm").exists()
        ):
            arguments[index] = str(_PROFILE)
    # Snakemake would expand a file's aliases before the workflow could look at it.
    for index, argument in enumerate(arguments):
        following = takewhile(lambda each: not each.startswith("-"), arguments[index + 1 :])
        for path in map(Path, following if argument.startswith("--configfile") else ()):
            if path.is_file():
                read_yaml(path)
    if not any(
        each.startswith(("-c", "-j", "--cores", "--jobs", "--profile")) for each in arguments
    ):
        arguments += ["--cores", "all"]
    if sys.platform == "win32":  # where execv would give the prompt back at once
        sys.exit(subprocess.call(snakemake_command(arguments)))
    os.execv(sys.executable, snakemake_command(arguments))


def init() -> None:
    """Copy the configs and the Slurm profile into this folder, to edit. Nothing is overwritten."""
    for source, target in ((ROOT / "config", Path("config")), (_PROFILE, Path("slurm"))):
        for file in sorted(source.rglob("*.yaml")):
            copy = target / file.relative_to(source)
            print(f"{'Kept' if os.path.lexists(copy) else 'Wrote'} {copy}")
            if not os.path.lexists(copy):
                write_bytes(copy, file.read_bytes())
    print("Edit config/config.yaml, then: aleator run")

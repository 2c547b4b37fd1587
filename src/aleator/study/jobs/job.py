"""The command line that every rule's script has."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aleator.core.errors import InputError, plain_errors
from aleator.core.stopping import stoppable
from aleator.study.planning.plan import STALE, Plan


@contextmanager
def job(description: str | None) -> Iterator[tuple[Plan, Path]]:
    """The plan, and the file that this job must make."""
    parser = ArgumentParser(description=description)
    parser.add_argument("plan", type=Path, help="a file in results/plans")
    parser.add_argument("target", type=Path, help="the file to make, as the plan names it")
    arguments = parser.parse_known_args()[0]
    # A library that asks a question then fails at once, and does not wait for an answer.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with stoppable(end_workers=True), plain_errors():
        yield Plan.load(arguments.plan), arguments.target


def as_planned(target: Path, planned: Path) -> Path:
    """Refuse to make a file whose name stands for other code than there is now."""
    if target.name != planned.name:
        raise InputError(STALE)
    return target

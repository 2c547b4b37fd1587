"""Where a report's figures came from."""

import shutil
import subprocess
from collections.abc import Iterator
from html import escape

import pandas as pd
import yaml

from aleator import __version__
from aleator.core.files import sha256
from aleator.core.locations import ROOT
from aleator.report.page.blocks import Block, note
from aleator.report.page.tables import table
from aleator.study.planning.plan import Plan


def provenance(plan: Plan, scores: pd.DataFrame) -> Iterator[Block]:
    yield note(f"Made by Aleator {__version__}, {_commit()}.")
    cells = scores[scores["status"].isin(["done", "diverged"])].drop_duplicates("key")
    if not cells.empty:
        used = cells.groupby(["device", "versions"])["seconds"].agg(["size", "sum"]).reset_index()
        used.columns = ["Device", "Versions", "Cells", "Minutes of training"]
        used["Minutes of training"] /= 60
        yield table(used, "Compute. A cell keeps the versions of the run that trained it.")
    files = {
        (dataset.name, file.name, file.checksum or sha256(file.path))
        for dataset in plan.datasets.values()
        for file in dataset.files
        if file.checksum or file.path.exists()
    }
    if files:
        frame = pd.DataFrame(sorted(files), columns=["Data set", "File", "SHA-256"])
        yield table(frame, "Checksums of the data.", folded=True)
    text = yaml.safe_dump(
        plan.config.model_dump(mode="json"), sort_keys=False, default_flow_style=None
    )
    yield Block(f"<details><summary>The config</summary><pre>{escape(text)}</pre></details>")


def _commit() -> str:
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        return "not from a git checkout"
    command = ["git", "-C", str(ROOT), "describe", "--always", "--abbrev=12", "--dirty= with edits"]
    described = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    return f"at commit {described}" if described else "at an unknown commit"

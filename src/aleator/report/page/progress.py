"""What a report lacks, and why."""

from collections.abc import Iterator

import pandas as pd

from aleator.report.page.blocks import Block, counted, finding, listing
from aleator.report.page.tables import HEADINGS, table
from aleator.study.planning.datasets import Dataset
from aleator.study.planning.plan import Plan

_MAX_LISTED = 200
_MEANING = {
    "failed": "crashed, and will be tried again by the next run",
    "missing": "did not run",
    "diverged": "diverged, which another try would repeat",
}


def problems(plan: Plan, scores: pd.DataFrame) -> Iterator[Block]:
    for name, url in plan.skipped.items():
        yield finding(
            f"{name} was not run, as it needs the network.",
            f"Run without offline to fetch it from {url}, or see docs/data.md.",
        )
    absent = [dataset for dataset in plan.datasets.values() if not dataset.path.exists()]
    for dataset in absent:
        yield finding(f"The data set {dataset.name} is missing.", _reason(plan, dataset))
    unfinished = scores[scores["status"] != "done"]
    if unfinished.empty:
        return
    counts = unfinished["status"].value_counts()
    parts = [f"{counted(count, 'cell')} {_MEANING[status]}" for status, count in counts.items()]
    yield finding(f"{listing(parts)}.", "Comparisons use the cells that all their models finished.")
    listed = unfinished[~unfinished["dataset"].isin([dataset.name for dataset in absent])]
    columns = {"study": "Study"} | HEADINGS | {"label": "Model", "seed": "Seed"}
    columns |= {"status": "Status", "message": "Message"}
    if not listed.empty:
        yield table(
            listed.sort_values("status", kind="stable")[list(columns)]
            .head(_MAX_LISTED)
            .rename(columns=columns),
            f"Cells without scores. At most {_MAX_LISTED} are listed; scores.csv has them all.",
            folded=len(listed) > 10,
        )


def _reason(plan: Plan, dataset: Dataset) -> str:
    """The message with which its download or preparation ended."""
    logs = [plan.results / "logs/download" / f"{file.path.name}.log" for file in dataset.files]
    logs += [plan.results / "logs" / p.part.rule / f"{p.path.stem}.log" for p in dataset.pieces]
    logs.append(plan.results / "logs/prepare" / f"{dataset.address}.log")
    for log in filter(lambda path: path.exists(), logs):
        _, found, message = log.read_text(encoding="utf-8", errors="replace").partition("Error: ")
        if found:
            return message.strip()
    return "It has not been prepared yet. Run the workflow to the end."

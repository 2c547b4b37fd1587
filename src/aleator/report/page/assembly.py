"""Joining the studies' notebooks into one page that opens offline."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2
import nbformat
import pandas as pd
from nbconvert import HTMLExporter

from aleator.files import write_text
from aleator.locations import ROOT
from aleator.report.page.blocks import FINDING_MIME, listing, note
from aleator.report.page.progress import problems
from aleator.report.page.provenance import provenance
from aleator.study.config import Study
from aleator.study.plan import Plan
from aleator.study.scoring import read_table, write_table
from aleator.tables.writing import as_text

# Papermill's tag on the notices that it adds to a notebook with an error.
_BANNER = "papermill-error-cell-tag"


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    caveats: list[str]
    findings: list[str]
    html: str


def write_complete_report(plan: Plan) -> None:
    scores = pd.concat(
        [read_table(plan.scores_path(study)) for study in plan.scored], ignore_index=True
    )
    write_report(plan, scores, {study.name: plan.notebook_path(study) for study in plan.reported})
    write_text(plan.stamp_path, "")


def write_report(plan: Plan, scores: pd.DataFrame, notebooks: Mapping[str, Path]) -> None:
    """Write `report.html` and `scores.csv`. A study without a notebook has no results yet."""
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    sections = [
        Section(
            study.name,
            study.title,
            [*_caveats(plan, study), *_scoring_notes(plan, study, scores)],
            *_content(exporter, notebooks.get(study.name)),
        )
        for study in plan.reported
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "reports"), autoescape=True
    )
    page = templates.get_template("page.html").render(
        sections=sections,
        problems=[block.html for block in problems(plan, scores)],
        provenance=[block.html for block in provenance(plan, scores)],
        sources={file.name.partition(".")[0]: file.source for file in plan.downloads.values()},
        cells=scores.loc[scores["status"] == "done", "key"].nunique(),
        older=scores.loc[scores["older_code"], "key"].nunique(),
    )
    # No earlier plan may take this report for its own.
    for stamp in plan.stamp_path.parent.glob("*"):
        stamp.unlink()
    text = {name: as_text(scores[name]) for name in ("label", "message")}
    write_table(scores.assign(**text), plan.results / "scores.csv")
    write_text(plan.results / "report.html", page)


def _caveats(plan: Plan, study: Study) -> list[str]:
    cells = (cell for each in plan.shown_in(study) for cell in plan.cells[each.name])
    datasets = {cell.variant.dataset for cell in cells}
    return sorted({f"{each.name} {each.entry.caveat}" for each in datasets if each.entry.caveat})


def _scoring_notes(plan: Plan, study: Study, scores: pd.DataFrame) -> Iterator[str]:
    own = scores[scores["study"].isin([each.name for each in plan.shown_in(study)])]
    for name, rows in own[own["status"] == "done"].groupby("dataset", sort=False):
        if piles := rows["nll_piles"].iloc[0]:
            yield (
                f"In {name}, values pile up at {listing(piles.split())}. There, the NLL of every "
                "model is that of the same interval around the value, and not of a density."
            )
        beyond = rows[rows["beyond_bounds"] > 0]["label"].unique()
        if len(beyond):
            yield (
                f"In {name}, some test values lie beyond the bounds of {listing(list(beyond))}. "
                "Each counts in the NLL as a surprise of one in 10,000."
            )


def _content(exporter: HTMLExporter, path: Path | None) -> tuple[list[str], str]:
    """A notebook's findings, and all of it as HTML."""
    if path is None:
        return [], note("No cell of this study has finished.").html
    notebook = nbformat.read(path, as_version=4)
    findings = []
    notebook.cells = [c for c in notebook.cells if _BANNER not in c.metadata.get("tags", ())]
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        shown = [output for output in cell.outputs if "data" in output]
        findings += [each.data[FINDING_MIME] for each in shown if FINDING_MIME in each.data]
        if any(output.output_type == "error" for output in cell.outputs):
            missing = note("This part could not be made from the cells that have finished.")
            shown.append(nbformat.v4.new_output("display_data", {"text/html": missing.html}))
        cell.outputs = shown
    return findings, exporter.from_notebook_node(notebook)[0]

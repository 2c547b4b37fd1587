"""Joining the studies' notebooks into one page that opens offline."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import nbformat
import pandas as pd
from nbconvert import HTMLExporter

from aleator.core.files import DIGEST_PATTERN, write_text
from aleator.core.locations import ROOT
from aleator.core.outputs import EXPORTS, REPORT, SCORES
from aleator.report.page.blocks import FINDING_MIME, ROLE_MIME, listing, note
from aleator.report.page.exports import downloads_with_caveat, embedded, with_caveat
from aleator.report.page.glossary import MODELS, PAPERS, terms_in
from aleator.report.page.progress import problems
from aleator.report.page.provenance import provenance
from aleator.report.page.scope import not_run, overlap, scope
from aleator.report.page.splits import split_notes
from aleator.report.page.tables import table_files
from aleator.report.sections import own_study
from aleator.study.config.schema import Study
from aleator.study.jobs.scoring import as_csv, read_table
from aleator.study.planning.plan import Plan
from aleator.tables.writing import as_text

# Papermill's tag on the notices that it adds to a notebook with an error.
_BANNER = "papermill-error-cell-tag"


@dataclass
class Section:
    """One study's part of the page.

    `of_data` has those `caveats` that say what the data is, which go into every exported file.
    `answer` has the blocks that it gives to the top of the page, by their role there. `models`
    explains the models that no earlier section has.
    """

    anchor: str
    title: str
    caveats: list[str]
    of_data: list[str]
    models: dict[str, str] = field(default_factory=dict)
    answer: dict[str, list[str]] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    claims: list[dict[str, str]] = field(default_factory=list)
    html: str = ""

    @property
    def shown(self) -> str:
        blocks = [block for role in self.answer.values() for block in role]
        return " ".join(["", self.title, *blocks, self.html])


def write_complete_report(plan: Plan) -> None:
    scores = pd.concat(
        [read_table(plan.scores_path(study)) for study in plan.scored], ignore_index=True
    )
    write_report(plan, scores, {study.name: plan.notebook_path(study) for study in plan.reported})
    write_text(plan.stamp_path, "")


def write_report(plan: Plan, scores: pd.DataFrame, notebooks: Mapping[str, Path]) -> None:
    """Write the page, its scores and its exports. A study without a notebook has no results yet."""
    sections = _sections(plan, scores, notebooks)
    # A table that was left out has its note in the section, and is not missing.
    wanted = scores[scores["status"] != "unsplit"]
    claims = [row | {"Study": each.anchor} for each in sections for row in each.claims]
    claims.sort(key=lambda row: (row["Paper"] in PAPERS, row["Paper"]))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "reports"), autoescape=True
    )
    page = templates.get_template("page.html").render(
        sections=sections,
        claims=claims,
        papers=PAPERS,
        terms=terms_in(" ".join(each.shown for each in sections)),
        scope=scope(plan, scores.loc[scores["status"] == "done", "key"].nunique()),
        not_run=not_run(plan),
        incomplete=(wanted["status"] != "done").any(),
        problems=[block.html for block in problems(plan, wanted)],
        provenance=[block.html for block in provenance(plan, scores)],
        sources=plan.credits,
        older=scores.loc[scores["older_code"], "key"].nunique(),
    )
    # An earlier plan's stamp would say that this report was made from that plan.
    for stamp in plan.stamp_path.parent.glob(DIGEST_PATTERN):
        stamp.unlink()
    text = {name: as_text(scores[name]) for name in ("label", "message", "family", "tuned")}
    files = {f"{EXPORTS}/{name}": content for name, content in _files(sections, claims)}
    files |= {SCORES: as_csv(scores.assign(**text)), REPORT: page.encode()}
    plan.output.write(files, clearing=EXPORTS)


def _sections(plan: Plan, scores: pd.DataFrame, notebooks: Mapping[str, Path]) -> list[Section]:
    """The first study with an answer opens the page, and so does each of compare and shift."""
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    sections: list[Section] = []
    for study in plan.reported:
        of_data = _caveats(plan, study)
        caveats = [*split_notes(plan, study, scores), *of_data]
        shown = scores[scores["study"].isin([each.name for each in plan.shown_in(study)])]
        caveats += [*_scoring_notes(shown), *own_study.untuned(shown)]
        section = Section(study.name, study.title, caveats, of_data)
        opens = study.notebook in ("compare", "shift") or not any(each.answer for each in sections)
        _fill(section, exporter, notebooks.get(study.name), opens)
        for block in own_study.blocks(study, shown):
            section.html += block.html
            section.claims += [dict(block.claim)] if block.claim else []
        section.html = downloads_with_caveat(section.html, " ".join(of_data))
        if section.answer and (shared := overlap(plan, study)):
            section.answer.setdefault("note", []).append(note(shared).html)
        sections.append(section)
    unexplained = dict(MODELS)
    for section in sorted(sections, key=lambda each: not each.answer):
        names = [cell.method.model for cell in plan.cells_shown_in(plan.studies[section.anchor])]
        section.models = {name: unexplained.pop(name) for name in names if name in unexplained}
    return sections


def _files(sections: list[Section], claims: list[dict[str, str]]) -> Iterator[tuple[str, bytes]]:
    for section in sections:
        html = "".join([*section.answer.get("picture", ()), section.html])
        yield from embedded(section.anchor, html, " ".join(section.of_data))
    if claims:
        columns = ["Paper", "Section", "Claim", "Verdict", "Evidence", "Study"]
        files = table_files(pd.DataFrame(claims)[columns], "The claims")
        caveat = " ".join(sorted({c for each in sections if each.claims for c in each.of_data}))
        for suffix, content in files.items():
            yield f"claims.{suffix}", with_caveat(suffix, content, caveat)


def _caveats(plan: Plan, study: Study) -> list[str]:
    datasets = {cell.variant.dataset for cell in plan.cells_shown_in(study)}
    caveats = {f"{each.name} {each.entry.caveat}" for each in datasets if each.entry.caveat}
    if any(each.kind == "era5" for each in datasets):
        caveats.add(f"ERA5: {plan.credits['era5'].credit}.")
    return sorted(caveats)


def _scoring_notes(shown: pd.DataFrame) -> Iterator[str]:
    """One note of each kind, however many tables it concerns."""
    piled, beyond = [], []
    for name, rows in shown[shown["status"] == "done"].groupby("dataset", sort=False):
        if piles := rows["nll_piles"].iloc[0].split():
            where = listing(piles) if len(piles) <= 4 else f"{piles[0]} to {piles[-1]}"
            piled.append(f"{where} in {name}")
        if labels := list(rows[rows["beyond_bounds"] > 0]["label"].unique()):
            beyond.append(f"{listing(labels)} in {name}")
    if piled:
        yield (
            f"Many rows have the very same value: {'; '.join(piled)}. At such a value, every "
            "model's NLL is that of the same small interval around it, and not of a density."
        )
    if beyond:
        yield (
            f"Some test values lie beyond a model's bounds: those of {'; '.join(beyond)}. "
            "Each counts in the NLL as a surprise of one in 10,000."
        )


def _fill(section: Section, exporter: HTMLExporter, path: Path | None, opens: bool) -> None:
    """If the section `opens` the page, its answer moves there."""
    if path is None:
        section.html = note("No cell of this study has finished.").html
        return
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [c for c in notebook.cells if _BANNER not in c.metadata.get("tags", ())]
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        shown = []
        for output in (each for each in cell.outputs if "data" in each):
            role = output.data.pop(ROLE_MIME, {})
            section.findings += [output.data[FINDING_MIME]] if FINDING_MIME in output.data else []
            section.claims += [dict(role["claim"])] if role.get("claim") else []
            if opens and role.get("answer"):
                section.answer.setdefault(role["answer"], []).append(output.data["text/html"])
            else:
                shown.append(output)
        if any(output.output_type == "error" for output in cell.outputs):
            missing = note("This part could not be made from the cells that have finished.")
            shown.append(nbformat.v4.new_output("display_data", {"text/html": missing.html}))
        cell.outputs = shown
    section.html = exporter.from_notebook_node(notebook)[0]

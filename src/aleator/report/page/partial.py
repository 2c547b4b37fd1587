"""Reports that are made outside the workflow: of whatever has finished, or of everything."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from aleator.core.outputs import REPORT, SCORES
from aleator.report.page.assembly import write_complete_report, write_report
from aleator.report.page.notebooks import run_notebook
from aleator.study.config.schema import Study
from aleator.study.jobs.noise_levels import noise_levels
from aleator.study.jobs.scoring import require_stored, score_study, write_table
from aleator.study.planning.plan import Plan


def write_partial_report(plan: Plan) -> None:
    """Its scores and notebooks are not kept, or the workflow could take them for complete ones."""
    plan.output.check([REPORT, SCORES])
    plan.save()
    with TemporaryDirectory() as scratch:
        _write(plan, Path(scratch))


def write_finished_report(plan: Plan) -> None:
    """The workflow's last steps in one process, for a plan whose cells are all stored."""
    plan.save()
    for study in plan.scored:
        write_table(require_stored(score_study(plan, study)), plan.scores_path(study))
        write_table(noise_levels(plan, study), plan.noise_path(study))
    for study in plan.reported:
        if not plan.notebook_path(study).exists():
            tables = [(plan.scores_path(s), plan.noise_path(s)) for s in plan.shown_in(study)]
            run_notebook(plan, study, tables, plan.notebook_path(study))
    write_complete_report(plan)


def _write(plan: Plan, folder: Path) -> None:
    scores = {study.name: score_study(plan, study) for study in plan.scored}
    tables = {study.name: _tables(plan, study, scores[study.name], folder) for study in plan.scored}
    notebooks = {}
    for study in plan.reported:
        shown = [each.name for each in plan.shown_in(study)]
        done = pd.concat([scores[name]["status"] for name in shown]) == "done"
        if done.all() and plan.notebook_path(study).exists():
            notebooks[study.name] = plan.notebook_path(study)
        elif done.any():
            path = notebooks[study.name] = folder / f"{study.name}.ipynb"
            run_notebook(plan, study, [tables[name] for name in shown], path, partial=True)
    write_report(plan, pd.concat(scores.values(), ignore_index=True), notebooks)


def _tables(plan: Plan, study: Study, scores: pd.DataFrame, folder: Path) -> tuple[Path, Path]:
    scores_path, noise_path = folder / f"{study.name}.csv", plan.noise_path(study)
    write_table(scores, scores_path)
    if not noise_path.exists():
        noise_path = folder / f"{study.name}.noise.csv"
        write_table(noise_levels(plan, study), noise_path)
    return scores_path, noise_path

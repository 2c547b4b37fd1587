"""A report from whatever has finished, made outside the workflow."""

import pandas as pd

from aleator.report.notebooks import run_notebook
from aleator.report.page import write_report
from aleator.study.noise_levels import noise_levels
from aleator.study.plan import Plan
from aleator.study.scoring import score_study, write_table


def write_partial_report(plan: Plan) -> None:
    """Its files go to their own folder, so that the workflow never takes them for complete ones."""
    plan.save()
    folder = plan.results / "partial"
    tables, notebooks = [], {}
    for study in plan.config.studies:
        scores = score_study(plan, study)
        tables.append(scores)
        if (scores["status"] == "done").all() and plan.notebook_path(study).exists():
            notebooks[study.name] = plan.notebook_path(study)
        elif (scores["status"] == "done").any():
            scores_path, noise_path = folder / f"{study.name}.csv", plan.noise_path(study)
            write_table(scores, scores_path)
            if not noise_path.exists():
                noise_path = folder / f"{study.name}.noise.csv"
                write_table(noise_levels(plan, study), noise_path)
            notebooks[study.name] = folder / f"{study.name}.ipynb"
            run_notebook(plan, study, scores_path, noise_path, notebooks[study.name], partial=True)
    write_report(plan, pd.concat(tables), notebooks)

"""Run a study's notebook."""

from aleator.report.page.notebooks import run_notebook
from aleator.study.jobs.job import as_planned, job

with job(__doc__) as (plan, target):
    study = plan.studies[target.parent.name]
    tables = [(plan.scores_path(each), plan.noise_path(each)) for each in plan.shown_in(study)]
    run_notebook(plan, study, tables, as_planned(target, plan.notebook_path(study)))

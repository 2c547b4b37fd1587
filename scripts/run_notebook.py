"""Run a study's notebook."""

from aleator.report.notebooks import run_notebook
from aleator.study.job import as_planned, job

with job(__doc__) as (plan, target):
    study = plan.studies[target.parent.name]
    inputs = plan.scores_path(study), plan.noise_path(study)
    run_notebook(plan, study, *inputs, as_planned(target, plan.notebook_path(study)))

"""Estimate the noise level of a study's variants."""

from aleator.study.jobs.job import as_planned, job
from aleator.study.jobs.noise_levels import noise_levels
from aleator.study.jobs.scoring import write_table

with job(__doc__) as (plan, target):
    study = plan.studies[target.parent.name]
    write_table(noise_levels(plan, study), as_planned(target, plan.noise_path(study)))

"""Search for a network's layers on validation rows."""

from aleator.study.jobs.architecture import write_search
from aleator.study.jobs.job import as_planned, job

with job(__doc__) as (plan, target):
    write_search(plan, as_planned(target, plan.architecture_path))

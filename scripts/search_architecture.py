"""Search for a network's layers on validation rows."""

from aleator.study.architecture import write_search
from aleator.study.job import as_planned, job

with job(__doc__) as (plan, target):
    write_search(plan, as_planned(target, plan.architecture_path))

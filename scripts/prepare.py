"""Read one data set's files into a table."""

from aleator.study.jobs.job import job
from aleator.study.jobs.preparing import prepare

with job(__doc__) as (plan, target):
    prepare(plan.datasets[target.stem])

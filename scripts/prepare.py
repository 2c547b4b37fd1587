"""Read one data set's files into a table."""

from aleator.study.job import job
from aleator.study.preparing import prepare

with job(__doc__) as (plan, target):
    prepare(plan.datasets[target.stem])

"""Train the cells of one batch that are not stored yet."""

from aleator.study.jobs.job import job
from aleator.study.jobs.running import run_batch

with job(__doc__) as (plan, target):
    run_batch(plan, plan.batches[target.stem])

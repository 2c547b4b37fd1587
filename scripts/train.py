"""Train the cells of one batch that are not stored yet. A third argument counts the tries."""

import sys

from aleator.study.jobs.job import job
from aleator.study.jobs.running import run_batch

with job(__doc__) as (plan, target):
    run_batch(plan, plan.batches[target.stem], *map(int, sys.argv[3:]))

"""Cut all planned variants of one data set."""

from aleator.study.jobs.job import job
from aleator.study.jobs.preparing import write_variants

with job(__doc__) as (plan, target):
    write_variants(plan.variants[target.stem], target)

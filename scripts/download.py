"""Fetch one source from a mirror or its publisher."""

from aleator.study.jobs.job import job
from aleator.study.jobs.preparing import download

with job(__doc__) as (plan, target):
    download(plan.downloads[target.name], plan.config.mirrors)

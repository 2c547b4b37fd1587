"""Fetch one source from a mirror or its publisher."""

from aleator.data.download import fetch
from aleator.study.job import job

with job(__doc__) as (plan, target):
    file = plan.downloads[target.name]
    fetch(file.name, file.source, plan.config.mirrors, target)

"""Make the report from the cells that have finished."""

from aleator.report.page.partial import write_partial_report
from aleator.study.jobs.job import job

with job(__doc__) as (plan, target):
    write_partial_report(plan)
    print(f"{target} shows what has finished, and names what has not.")

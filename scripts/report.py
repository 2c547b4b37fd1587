"""Join the studies' notebooks and scores into the report."""

from aleator.report.page.assembly import write_complete_report
from aleator.study.jobs.job import as_planned, job

with job(__doc__) as (plan, target):
    as_planned(target, plan.stamp_path)
    write_complete_report(plan)

"""Score a study's stored cells."""

from aleator.study.jobs.job import as_planned, job
from aleator.study.jobs.scoring import require_stored, score_study, write_table

with job(__doc__) as (plan, target):
    study = plan.studies[target.parent.name]
    write_table(
        require_stored(score_study(plan, study)), as_planned(target, plan.scores_path(study))
    )

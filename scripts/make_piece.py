"""Regrid one file of weather, or generate one lot of specimens."""

from aleator.study.jobs.job import job
from aleator.study.jobs.preparing import make_piece

with job(__doc__) as (plan, target):
    make_piece(plan.pieces[target.stem])

"""What a run sets up once Snakemake knows its executor, before the first job."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from aleator.core.outputs import REPORT, SCORES
from aleator.core.stopping import interrupt_on_signals
from aleator.study.cluster.gpus import local_gpus
from aleator.study.cluster.supervision import supervise
from aleator.study.planning.plan import Plan

# Beside a cluster, Snakemake runs local jobs on five threads whatever --local-cores says. These
# two limits share them out, so that requests which wait for hours starve nothing.
_ERA5_REQUESTS, _LOGIN_JOBS = 3, 2
_until_exit = ExitStack()


def start_run(workflow: Any, plan: Plan, slurm_variables: Mapping[str, str]) -> None:
    if any(job.name == "report" for job in workflow.dag.needrun_jobs()):
        plan.output.check([REPORT, SCORES])
    _until_exit.enter_context(plan.output.reserved())
    # Snakemake's own answer to a TERM is to wait for every running job.
    interrupt_on_signals(end_workers=True)
    limits = {"era5_requests": _ERA5_REQUESTS}
    if workflow.local_exec:
        if gpus := local_gpus(plan.config):
            limits["local_gpus"] = len(gpus)
    else:
        plan.sizing.refuse_too_long(plan.batches.values())
        limits["login_jobs"] = _LOGIN_JOBS
        if workflow.executor_plugin.name == "slurm":
            os.environ.update(slurm_variables)
            supervise(workflow.scheduler._executor, plan)
    for name, limit in limits.items():
        if name not in workflow.scheduler.resources:  # --resources wins
            workflow.register_resource(name, limit)
            workflow.scheduler.global_resources[name] = limit  # which it counts jobs against
    plan.save()

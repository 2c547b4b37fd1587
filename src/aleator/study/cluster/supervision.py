"""Detect Slurm jobs that were preempted, lost or can never start.

Snakemake's Slurm plugin would wait for them for ever. It has no hook for this, so its check of the
active jobs is wrapped. That uses its attributes as they are in version 2.8, which the tests on a
real Slurm cover.
"""

import os
import re
import shlex
import sys
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from aleator.study.cluster.slurm import (
    FORGOTTEN,
    SUPERVISED,
    JobState,
    ask,
    drop_filters,
    longest_minutes,
    state_of_job,
    states_of_run,
)
from aleator.study.planning.plan import Plan

# Reasons for pending that no other job's end will lift. The first lie in the job itself. The
# second are limits of one partition, so another partition in a list may yet take the job.
_NEVER_STARTS = re.compile(
    r"JobHoldMaxRequeue|Invalid(Account|QOS)|DependencyNeverSatisfied|ReservationDeleted"
    r"|.*requeued held"
)
_REFUSED_BY_PARTITION = re.compile(
    r"Partition(Config|TimeLimit|NodeLimit|M..Nodes)|BadConstraints|MaxMemPerLimit"
    r"|(Account|QOS)NotAllowed|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+"
    r"|Job's (QOS|account) not (permitted|known).*"
)
_NOT_ENDED = ("PENDING", "RUNNING", "COMPLETING", "CONFIGURING", "PREEMPTED", "UNKNOWN")
_ORDINARY = ("None", "Priority", "Resources")
# The plugin backs off to 180 s, which is most of the time for which Slurm remembers a job.
_SECONDS_BETWEEN_CHECKS = 40
_MAX_RESUBMISSIONS_WITHOUT_PROGRESS = 10
_PREEMPTED = "was preempted"


def supervise(executor: Any, plan: Plan) -> None:
    os.environ[SUPERVISED] = "1"
    drop_filters()
    executor.check_active_jobs = Supervisor(executor, plan).check
    # The plugin's own function refuses a hyphen in a GPU's type, and cannot give --gres for it.
    option = shlex.quote(plan.config.cluster.gpu_request())
    plugin = vars(sys.modules[type(executor).__module__])
    its_own = plugin["set_gres_string"]
    plugin["set_gres_string"] = lambda job: (
        f" {option}" if job.resources.get("gpu") else its_own(job)
    )


def _never_starts(found: JobState, job: Any) -> bool:
    if found.state != "PENDING":
        return False
    if "," not in found.partitions and _REFUSED_BY_PARTITION.fullmatch(found.reason):
        return True
    if found.reason == "PartitionTimeLimit":
        return bool(job.resources.get("runtime", 0) > longest_minutes(found.partitions))
    return bool(_NEVER_STARTS.fullmatch(found.reason))


class Supervisor:
    """A wrapper of the plugin's check of active jobs, which resubmits or cancels stuck ones."""

    def __init__(self, executor: Any, plan: Plan) -> None:
        self.executor, self.plan, self.plugins_check = executor, plan, executor.check_active_jobs
        self.seen: Counter[tuple[str, str, str]] = Counter()
        self.resubmitted: Counter[tuple[int, int]] = Counter()
        self.idle_checks = 0

    async def check(self, active: list[Any]) -> AsyncIterator[Any]:
        states = states_of_run(self.executor.run_uuid) if active else {}
        # Without an answer, or with jobs on other clusters, only the plugin checks.
        if states is None or self.executor._submitted_job_clusters:
            async for info in self.plugins_check(active):
                yield info
            return
        ordinary, resubmitted = [], self.resubmitted.total()
        for info in active:
            found = states.get(info.external_jobid)
            # Nothing is done to a job on the word of a listing alone.
            if found is None or found.state == "PREEMPTED" or _never_starts(found, info.job):
                found = state_of_job(info.external_jobid)
            if found and self._intervene(info, found):
                continue
            # The plugin asks again, and must not be the first to see a job end.
            if found is None or found.state in _NOT_ENDED:
                yield info
            else:
                ordinary.append(info)
        async for info in self.plugins_check(ordinary):
            yield info
        before = self.executor.workflow.executor_settings.init_seconds_before_status_checks
        self.idle_checks = (
            0 if ordinary or self.resubmitted.total() > resubmitted else self.idle_checks + 1
        )
        self.executor.next_seconds_between_status_checks = max(
            before, min(before + self.idle_checks, _SECONDS_BETWEEN_CHECKS)
        )

    def _intervene(self, info: Any, found: JobState) -> bool:
        """Resubmit, cancel or finish the job if the plugin would not. Returns whether it did."""
        job, name, (state, _, reason) = info.job, info.external_jobid, found
        self.seen[name, state, reason] += 1
        lasting = self.seen[name, state, reason] > 1
        if lasting and _never_starts(found, job):
            return self._give_up(
                info,
                f"can never start: {reason}. It asks for {job.resources.get('runtime')} minutes "
                f"and {job.resources.get('mem_mb')} MB. Run aleator doctor, and correct "
                "config/cluster.yaml.",
            )
        if state == "PENDING" and self.seen[name, state, reason] == 2 and reason not in _ORDINARY:
            self.executor.logger.info(f"Slurm job {name} is waiting: {reason}.")
        # A preempted job that Slurm requeues is pending by the next check.
        if state == "PREEMPTED" and lasting:
            return self._resubmit(info, _PREEMPTED)
        if found == FORGOTTEN and self.seen[name, state, reason] > 2:
            if all(os.path.exists(path) for path in job.output):  # noqa: PTH110
                self.executor.report_job_success(info)
                return True
            return self._resubmit(info, "is no longer known to Slurm")
        if job.name == "train" and state in ("FAILED", "TIMEOUT"):
            pause = self.plan.pause_path(self.plan.batches[job.wildcards.tag])
            # Listing the folder makes a network file system look again.
            if pause.parent.exists() and pause in pause.parent.iterdir():
                pause.unlink()
                return self._resubmit(info, "stopped before its time limit")
            if state == "TIMEOUT" and self._stored(job) > max(
                self._stored_at_resubmissions(job), default=0
            ):
                return self._resubmit(info, "ran out of time, with more cells stored")
        return False

    def _stored(self, job: Any) -> int:
        if job.name != "train":
            return 0
        cells = self.plan.sizing.waiting(self.plan.batches[job.wildcards.tag])
        return sum(self.plan.store.has(cell.key) for cell in cells if cell.key)

    def _stored_at_resubmissions(self, job: Any) -> list[int]:
        return [stored for number, stored in self.resubmitted if number == job.jobid]

    def _resubmit(self, info: Any, why: str) -> bool:
        """Submit the job again without telling Snakemake's scheduler, so that no retry is used."""
        stage = info.job.jobid, self._stored(info.job)
        self.resubmitted[stage] += 1
        if self.resubmitted[stage] > _MAX_RESUBMISSIONS_WITHOUT_PROGRESS and "stopped" not in why:
            return self._give_up(info, f"{why} again and again. Choose another partition or QoS.")
        if why == _PREEMPTED:  # which Slurm might yet requeue
            ask("scancel", info.external_jobid)
        self.executor.logger.info(f"Slurm job {info.external_jobid} {why}. It is submitted again.")
        self.executor.run_job(info.job)
        return True

    def _give_up(self, info: Any, why: str) -> bool:
        ask("scancel", info.external_jobid)
        info.job.attempt = info.job.restart_times + 1  # a retry would only ask for more
        self.executor.report_job_error(info, msg=f"Slurm job {info.external_jobid} {why}")
        return True

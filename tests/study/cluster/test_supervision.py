"""The supervisor on replies that one small Slurm cannot give. Their words are from its source."""

import asyncio
from subprocess import CompletedProcess
from unittest.mock import MagicMock

import pytest

from aleator.study.cluster import slurm
from aleator.study.cluster.supervision import Supervisor

QOS = "Job's QOS not permitted to use this partition (gpu allows long not normal)"
NO_SUCH_JOB = 1, "", "slurm_load_jobs error: Invalid job id specified"
NO_ANSWER = 1, "", "slurm_load_jobs error: Socket timed out on send/recv operation"


def line(state, partitions="gpu", reason="None"):
    return 0, f"7|{state}|{partitions}|{reason}\n", ""


def supervised(monkeypatch, listing, by_id):
    """What five checks do to job 7: whether it is cancelled or resubmitted, and its error."""
    executor, commands = MagicMock(_submitted_job_clusters=set()), []
    executor.workflow.executor_settings.init_seconds_before_status_checks = 1
    info = MagicMock(external_jobid="7")
    info.job.configure_mock(resources={"runtime": 90}, output=["absent"], restart_times=0)

    def run(command):
        commands.append(command[0])
        replies = {"squeue": by_id if "--jobs" in command else listing}
        return CompletedProcess(command, *replies.get(command[0], (0, "30:00\n1:00:00\n", "")))

    async def plugins_check(active):
        for each in active:
            yield each

    async def checks():
        active = [info]
        for _ in range(5):
            active = [each async for each in supervisor.check(active)]

    monkeypatch.setattr(slurm, "_run", run)
    executor.check_active_jobs = plugins_check
    supervisor = Supervisor(executor, MagicMock())
    asyncio.run(checks())
    error = executor.report_job_error.call_args
    return "scancel" in commands, executor.run_job.called, error and error.kwargs["msg"]


@pytest.mark.parametrize(
    ("listing", "by_id"),
    [
        ((0, "", ""), line("RUNNING")),
        ((0, "", ""), NO_ANSWER),
        ((0, "", ""), (0, "", "")),
        (NO_ANSWER, NO_SUCH_JOB),
        (line("PENDING", reason=QOS), line("RUNNING")),
        (line("PREEMPTED"), NO_ANSWER),
        (line("PENDING", "gpu,long", QOS),) * 2,
        (line("PENDING", reason="QOSMaxJobsPerUserLimit"),) * 2,
    ],
)
def test_a_job_that_may_be_healthy_is_left_alone(monkeypatch, listing, by_id):
    assert supervised(monkeypatch, listing, by_id) == (False, False, None)


@pytest.mark.parametrize(
    ("partitions", "reason"),
    [
        ("gpu", QOS),
        ("gpu", "Job's QOS not known, so it can't use this partition (gpu allows long)"),
        ("gpu", "Job's account not permitted to use this partition (gpu denies a including a)"),
        ("gpu", "QOSMaxWallDurationPerJobLimit"),
        ("a,b", "PartitionTimeLimit"),
        ("a,b", "InvalidQOS"),
    ],
)
def test_a_refused_job_ends_with_its_reason(monkeypatch, partitions, reason):
    reply = line("PENDING", partitions, reason)
    cancelled, resubmitted, error = supervised(monkeypatch, reply, reply)
    assert (cancelled, resubmitted, reason in error) == (True, False, True)


def test_a_job_whose_id_slurm_has_forgotten_is_submitted_again(monkeypatch):
    assert supervised(monkeypatch, (0, "", ""), NO_SUCH_JOB) == (False, True, None)

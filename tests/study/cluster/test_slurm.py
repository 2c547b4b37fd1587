"""The shipped profile on a private Slurm."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest

from interruptions import before_storing_a_cell, held_at_seed_2, wait_for
from project import ROOT, Project, small_study
from servers import serve
from weather import KEY, climate_data_store

pytestmark = pytest.mark.skipif(
    not all(
        shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
        for name in ("slurmd", "slurmctld", "munged", "sbatch")
    ),
    reason="needs Slurm: apt-get install slurmctld slurmd slurm-client munge",
)

PROFILE = [
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "1",
]


@pytest.fixture
def project(monkeypatch):
    script = ROOT / "tests/private_slurm.sh"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # for the test with an ordinary user
        subprocess.run([script, "start", folder], check=True)
        try:
            with monkeypatch.context() as patch:
                patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
                yield Project.create(Path(folder, "project"))
        finally:
            subprocess.run([script, "stop", folder], check=True)


def command(*arguments):
    return ["snakemake", *arguments, "--configfile", "run.yaml", *PROFILE]


def jobs():
    """What Slurm knows of every job so far, in order of submission."""
    text = subprocess.run(
        ["scontrol", "--all", "show", "job", "-o"], capture_output=True, text=True
    ).stdout
    found = [
        dict(re.findall(r"(\S+?)=(\S*)", line)) for line in text.splitlines() if "JobId" in line
    ]
    return sorted(found, key=lambda job: int(job["JobId"]))


def training_log(project, job):
    return (
        project.results / "logs/train" / f"{re.search('[0-9a-f]{24}', job['Comment'])[0]}.log"
    ).read_text()


@pytest.mark.slow
def test_a_study_that_needs_three_times_the_limit_ends_without_a_retry(project):
    cluster = {"partition": "short", "max_minutes": 1}
    project.configure(
        small_study(models="constant", seeds=18),
        cluster=cluster,
        jobs={"max_cells": 6},
    )
    # A user's model is assumed to be slow, and would be planned into jobs that fit the limit.
    before_storing_a_cell(project, "time.sleep(10)")
    run = project.call(command("cells", "--retries", "0"))
    assert len(run.trained) == 18
    assert "stopped before its time limit" in run.output
    assert {job["TimeLimit"] for job in jobs()} == {"00:01:00"}
    assert "Nothing to be done" in project.call(command("cells")).output


@pytest.mark.slow
def test_a_preempted_job_is_redone_without_a_retry(project):
    with held_at_seed_2(project, command("cells", "--retries", "0")) as (snakemake, _):
        urgent = ["sbatch", "-p", "urgent", "-c", "4", "-o", "/dev/null", "--wrap", "true"]
        subprocess.run(urgent, check=True)
        wait_for(lambda: jobs()[0]["JobState"] == "PREEMPTED")
        (project.folder / "hold").unlink()
        assert snakemake.wait(180) == 0
    assert len(project.stored()) == 6


@pytest.mark.slow
def test_a_request_that_can_never_be_met_ends_with_its_reason_and_doctor_foresees_it(project):
    project.configure(small_study(models="constant"), cluster={"partition": "short"}, gpus=False)
    assert "can never start: PartitionTimeLimit" in project.call(command("cells"), False).output
    assert [job["JobState"] for job in jobs()] == ["CANCELLED"]
    advice = project.aleator("doctor", "--configfile", "run.yaml", succeeds=False)
    assert "Set cluster.max_minutes to 1." in advice


def test_no_job_is_cancelled_in_a_hidden_partition_or_a_list_whatever_squeue_is_told(project):
    cluster = {"partition": "short,hidden", "gpu_flag": "gres", "gpu_model": "fake-80gb"}
    project.configure(small_study(models="vbll", networks={"epochs": 1}), cluster=cluster)
    project.edit("src/aleator/training/devices.py", "SLURM_GPUS_ON_NODE", "NO_SUCH_VARIABLE")
    update = ["scontrol", "update", "PartitionName=hidden"]
    subprocess.run([*update, "State=DOWN"], check=True)
    words = ["env", "SQUEUE_PARTITION=main", "SQUEUE_STATES=RUNNING", *command("cells")]
    with project.start([*as_ordinary_user(project), *words]) as snakemake:
        wait_for(lambda: jobs() or snakemake.poll() is not None)
        time.sleep(12)  # several checks
        subprocess.run([*update, "State=UP"], check=True)
        assert snakemake.wait(180) == 0, (project.folder / "background.log").read_text()
    (job,) = jobs()
    assert (job["JobState"], job["Partition"]) == ("COMPLETED", "hidden")
    assert job["TresPerNode"].replace("/", ":") == "gres:gpu:fake-80gb:1"
    assert job["UserId"].startswith(project.folder.owner())


def as_ordinary_user(project):
    """A prefix for a command. Root stays root if no other user may run this Python."""
    user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "env"]
    if os.getuid() or subprocess.run([*user, sys.executable, "-c", "import aleator"]).returncode:
        return []
    subprocess.run(["chown", "-R", "nobody", project.folder], check=True)
    return [*user, f"HOME={project.folder}"]


def test_an_own_models_job_asks_for_its_gpu_minutes_and_memory(project):
    asked = {"device": "cuda", "minutes": 7, "megabytes": 1234}
    project.configure(small_study(models=[{"model": "sklearn.linear_model:Ridge"} | asked]))
    subprocess.run(["scontrol", "update", "PartitionName=main", "State=DOWN"], check=True)
    with project.start(command("cells")):
        wait_for(jobs)
    (job,) = jobs()
    assert (job["TimeLimit"], job["MinMemoryNode"]) == ("00:07:00", "1234M")
    assert job["TresPerJob"].replace("/", ":") == "gres:gpu:1"


def test_a_cell_that_cannot_fit_is_named_before_any_job(project):
    long = {"model": "hvbll", "settings": {"epochs": 10**8, "max_steps": None}}
    project.configure(small_study(models=[long, "constant"], seeds=1))
    assert "hvbll on concrete_rounded, 50 rows, seed 0" in project.call(command(), False).output
    assert not jobs()


@pytest.mark.slow
def test_training_is_submitted_while_more_downloads_wait_than_there_are_threads(
    project, monkeypatch
):
    cases = [{"dataset": name, "sizes": 50} for name in ("era5", "concrete_rounded")]
    era5 = {"years": 2020, "months_per_request": 2}
    project.configure(small_study(cases=cases, models="constant"), datasets={"era5": era5})
    states = ["accepted"]
    store = climate_data_store(status=lambda job: states[-1])
    with serve(store) as url:
        monkeypatch.setenv("CDSAPI_URL", url)
        monkeypatch.setenv("CDSAPI_KEY", KEY)
        with project.start(command("cells", "--retries", "0")) as snakemake:
            wait_for(lambda: len(project.stored()) == 2 and len(store.requests) == 3)
            states.append("dismissed")
            assert snakemake.wait(180) != 0


def test_the_profile_asks_gpus_for_networks_only_and_gives_the_local_scores(project, tmp_path):
    study = small_study(models=["hvbll", "constant"], networks={"epochs": 20})
    project.configure(study, jobs={"threads": 2})
    # The GPUs are fake, so the networks ask for them and train on the CPU.
    project.edit("src/aleator/training/devices.py", "SLURM_GPUS_ON_NODE", "NO_SUCH_VARIABLE")
    project.edit("config/cluster.yaml", "gpu_partition: null", "gpu_partition: accelerated")
    project.edit("config/cluster.yaml", "gpu_model: null", "gpu_model: fake-80gb")
    project.edit("config/cluster.yaml", "gpu_constraint: null", "gpu_constraint: fast")
    project.edit("config/cluster.yaml", " options: []", " options: --nice=7")
    project.call(command())

    rules = [re.sub("^rule_|_wildcards.*", "", job["Comment"]) for job in jobs()]
    assert sorted(rules) == ["estimate_noise", "score", "train", "train"]
    for rule, job in zip(rules, jobs(), strict=True):
        log = training_log(project, job) if rule == "train" else ""
        request = (job["Partition"], job.get("TresPerJob", "").replace("/", ":"))
        assert request == (
            ("accelerated", "gres:gpu:fake-80gb:1") if "hvbll" in log else ("main", "")
        )
        assert (job["Features"] == "fast") == ("hvbll" in log)
        assert job["Nice"] == "7"
        assert (job["NumCPUs"] == "2") == ("threads: 2" in log) == (rule == "train")
    assert 'id="provenance"' in project.report()

    local = Project.create(tmp_path / "local")
    local.configure(study)
    columns = ["key", "nll", "crps", "coverage_90"]
    pd.testing.assert_frame_equal(project.scores()[columns], local.score()[columns], rtol=1e-4)


@pytest.mark.slow
def test_a_gpu_that_torch_cannot_use_fails_with_the_reason_and_one_switch_does_without(
    project, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    project.configure(small_study(models="vbll", networks={"epochs": 5}))
    failed = project.call(command("cells", "--retries", "1"), succeeds=False)
    assert not failed.trained
    first, retry = jobs()
    assert "Slurm gave this job a GPU, but torch" in training_log(project, first)
    assert int(retry["MinMemoryNode"][:-1]) == 2 * int(first["MinMemoryNode"][:-1])
    assert retry["TimeLimit"] > first["TimeLimit"]

    assert len(project.call(command("cells", "--config", "gpus=false")).trained) == 2
    assert "TresPerJob" not in jobs()[-1]


@pytest.mark.slow
def test_a_cancelled_job_keeps_its_finished_cells(project):
    with held_at_seed_2(project, command("cells", "--retries", "0")) as (snakemake, _):
        subprocess.run(["scancel", jobs()[-1]["JobId"]], check=True)
        assert snakemake.wait(120) != 0
    kept = project.stored()
    assert kept
    assert len(project.call(command("cells")).trained) == 6 - len(kept)
    assert kept.items() <= project.stored().items()


@pytest.mark.slow
def test_after_snakemake_is_killed_the_documented_commands_finish_the_run(project):
    with held_at_seed_2(project, command("cells")) as (snakemake, _):
        snakemake.kill()
        snakemake.wait()
        subprocess.run(["scancel", "--me"], check=True)
        wait_for(lambda: jobs()[-1]["JobState"] == "CANCELLED")
    kept = project.stored()
    project.call(command("--unlock"))
    assert len(project.call(command("cells")).trained) == 6 - len(kept)
    assert kept.items() <= project.stored().items()


@pytest.mark.slow
def test_edits_while_jobs_wait_never_store_a_result_under_the_wrong_key(project):
    project.configure(small_study())
    subprocess.run(["scontrol", "update", "PartitionName=main", "State=DOWN"], check=True)
    with project.start(command("cells", "--retries", "0")) as snakemake:
        wait_for(lambda: len(jobs()) == 2)
        project.edit("src/aleator/models/classical/constant.py", "np.array(mean)", "np.array(9.0)")
        project.configure(small_study(seeds=[7]))
        subprocess.run(["scontrol", "update", "PartitionName=main", "State=UP"], check=True)
        assert snakemake.wait(120) != 0
    assert project.described() == [
        f"bayesian_ridge on concrete_rounded, 50 rows, seed {s}" for s in (0, 1)
    ]
    logs = "".join(log.read_text() for log in project.folder.glob(".snakemake/slurm_logs/**/*.log"))
    assert "changed after this job was planned" in logs

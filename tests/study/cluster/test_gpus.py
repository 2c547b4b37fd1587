"""Sharing, choosing and checking GPUs, without one."""

import os
import re
import subprocess
import weakref
from itertools import pairwise

import pytest
import torch

from aleator import Regressor
from aleator.cli import doctor
from aleator.core.errors import InputError
from aleator.study.cluster import gpus
from aleator.study.cluster.slurm import seconds_in
from aleator.study.config.files import parse_config, read_yaml
from aleator.study.jobs import running
from aleator.study.planning.plan import Plan
from aleator.study.planning.status import cluster_jobs
from aleator.training.devices import resolve_device
from interruptions import before_storing_a_cell
from project import ROOT, small_study
from servers import Handler, serve

RECORD = """
started = time.time()
time.sleep(2)
with open("uses", "a") as file:
    print(os.environ["CUDA_VISIBLE_DEVICES"], started, time.time(), file=file)
"""


def config(folder, **keys):
    return parse_config({"studies": [small_study()], "results": folder} | keys)


def test_without_slurm_jobs_take_turns_on_the_gpus_that_exist(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    # First on the project's PYTHONPATH, so that the installed torch passes for a build with CUDA.
    metadata = project.folder / "src/torch-2.13.0.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: torch\nVersion: 2.13.0\n")
    before_storing_a_cell(project, RECORD)
    study = small_study(models="vbll", networks={"epochs": 1}, seeds=3)
    project.configure(study, jobs={"max_cells": 1})
    project.call(["snakemake", "cells", "--cores", "4", "--configfile", "run.yaml"])
    uses = sorted(line.split() for line in (project.folder / "uses").read_text().splitlines())
    assert {gpu for gpu, *_ in uses} == {"3", "5"}
    for (gpu, _, end), (same, start, _) in pairwise(uses):
        assert gpu != same or float(end) < float(start)


def test_a_numbered_device_is_the_only_one_to_share(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(gpus, "version", lambda name: "2.13.0")
    assert gpus.local_gpus(config(tmp_path, device="cuda:1")) == ["5"]
    assert gpus.local_gpus(config(tmp_path, device="cpu")) == []


def test_a_device_may_have_a_number_or_be_torchs_own(monkeypatch):
    Regressor("vbll", settings={"epochs": 1}, device=torch.device("cpu")).fit([[0], [1]], [0, 1])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr("aleator.training.devices._fault_of", lambda device: None)
    assert resolve_device("cuda:1") == resolve_device(torch.device("cuda", 1))
    assert resolve_device("cuda:1").index == 1
    with pytest.raises(InputError, match="from 0 to 1"):
        resolve_device("cuda:2")


def test_a_stack_that_failed_is_freed_before_its_cells_are_tried_alone(monkeypatch, tmp_path):
    held, alive = [], []

    def run_stack(plan, cells):
        alive.extend(each() is not None for each in held)
        memory = torch.zeros(1)
        if len(cells) > 1:
            held.append(weakref.ref(memory))
            raise torch.OutOfMemoryError

    monkeypatch.setattr(running, "_run_stack", run_stack)
    plan = Plan(config(tmp_path))
    assert running._run_guarded(plan, list(plan.all_cells())[:2]) == []
    assert alive == [False, False]


def test_doctor_passes_a_device_that_agrees_with_the_cpu_and_names_one_that_fails(monkeypatch):
    assert doctor.network("vbll", "cpu").verdict == "ok"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert doctor.network("vbll", "cuda").verdict == "CHANGE"


@pytest.mark.parametrize(("status", "verdict"), [(200, "ok"), (401, "CHANGE")])
def test_doctor_tries_the_era5_key(monkeypatch, tmp_path, status, verdict):
    class Store(Handler):
        def do_POST(self):
            self.reply(status if self.path.endswith("/pat") else 200, b"{}")

        do_GET = do_POST

    with serve(Store) as url:
        monkeypatch.setenv("CDSAPI_URL", url)
        monkeypatch.setenv("CDSAPI_KEY", "key")
        assert doctor.era5_key(Plan(config(tmp_path, studies=["era5"]))).verdict == verdict


def requests(folder, config, **keys):
    keys = read_yaml(ROOT / f"config/{config}.yaml") | {"results": folder} | keys
    return cluster_jobs(Plan(parse_config(keys)))


def test_only_a_job_that_gains_from_a_gpu_asks_for_one(tmp_path):
    study = small_study(models=["auto", "vbll", "constant"])
    for keys, wanted in [
        ({}, ["vbll"]),
        ({"device": "cuda"}, ["auto", "vbll"]),
        ({"device": "cpu"}, []),
    ]:
        jobs = cluster_jobs(Plan(config(tmp_path, studies=[study], **keys)))
        assert sorted(job["about"].split()[0] for job in jobs if job["gpu"]) == wanted


def test_the_papers_config_needs_no_gpu_on_cpus_and_ctr23_fits_a_usual_node(tmp_path):
    assert not any(job["gpu"] for job in requests(tmp_path, "paper", device="cpu"))
    jobs = requests(tmp_path, "config", studies=["ctr23"])
    assert max(job["minutes"] for job in jobs) <= 1440
    assert max(job["megabytes"] for job in jobs) <= 32_000


def test_no_command_imports_what_windows_lacks():
    posix = r"^(import|from) (fcntl|pwd|grp|resource|termios|pty|tty)\b"
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("scripts/*.py")]
    assert [file.name for file in files if re.search(posix, file.read_text(), re.M)] == []


def test_slurms_times_are_read():
    times = ["0:07", "1:00:00", "2-01:00:30", "infinite"]
    assert list(map(seconds_in, times)) == [7, 3600, 176430, float("inf")]


def test_make_changes_the_build_of_torch_and_remembers_it(tmp_path):
    def make(*arguments):
        command = ["make", "setup", f"VENV={tmp_path}", "PYTHON=true", "PIP=echo", *arguments]
        clean = {"PATH": os.environ["PATH"]}
        return subprocess.check_output([*command, "--silent"], cwd=ROOT, env=clean, text=True)

    assert "torch===" not in make("CUDA=0")
    assert "+cu126 --extra-index-url" in make("CUDA=12.6")
    assert make() == ""
    assert "torch===" in make("CUDA=1")

"""Checks of a site before a long run, each with what to change."""

import shutil
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from aleator.core.errors import InputError
from aleator.estimator import Regressor
from aleator.models.registry import MODELS, build
from aleator.study.cluster.slurm import ask, drop_filters, seconds_in
from aleator.study.planning.plan import Plan
from aleator.study.planning.status import cluster_jobs
from aleator.training.devices import device_name

_BRIEF = {"epochs": 150, "hidden": [32, 32], "learning_rate": 0.01}
# Masks and rounding differ between devices, so two fits agree only in quality: within this NLL.
_NATS = 0.25


class Finding(NamedTuple):
    """One line of the doctor's report."""

    verdict: Literal["ok", "note", "CHANGE"]
    text: str


def examine(plan: Plan) -> Iterator[Finding]:
    yield from partitions(plan)
    yield era5_key(plan)
    wanted = plan.config.asks_for_gpus
    device = plan.config.device if plan.config.device.startswith("cuda") else "cuda"
    try:
        yield Finding("ok", f"GPU: {device_name(device)}")
    except InputError as error:
        yield Finding("CHANGE" if wanted else "note", f"No GPU works here. {error}")
        return
    yield from (network(name, device) for name, each in MODELS.items() if "gpu" in each.takes)


def network(name: str, device: str) -> Finding:
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (700, 2))
    y = x[:, 0] + 0.5 * np.sin(2 * x[:, 1]) + 0.3 * rng.normal(size=700)
    nll, seconds = [], []
    try:
        for where in ("cpu", device):
            started = time.perf_counter()
            model = Regressor(name, settings=_BRIEF, device=where).fit(x[:200], y[:200])
            seconds.append(time.perf_counter() - started)
            (fitted,) = model.fitted_.whole("This check").values()
            p = fitted.predict(x[200:])
            nll.append(-p.log_prob(y[200:]).mean())
        moved = replace(fitted, model=build(name, _BRIEF, "cpu"))
        same = np.allclose(moved.predict(x[200:]).mean, p.mean, atol=1e-3)
    except Exception as error:  # whatever a driver raises is the finding
        return Finding("CHANGE", f"{name} fails on {device}: {error!r}. Try another CUDA build.")
    text = (
        f"{name}: NLL {nll[1]:.2f} in {seconds[1]:.1f} s on {device}, "
        f"{nll[0]:.2f} in {seconds[0]:.1f} s on the CPU."
    )
    if same and abs(nll[0] - nll[1]) < _NATS:
        return Finding("ok", text)
    return Finding("CHANGE", f"{text} The devices disagree: use device=cpu for this model.")


def partitions(plan: Plan) -> Iterator[Finding]:
    if not shutil.which("sinfo"):
        yield Finding("note", "There is no Slurm here, so no partition was checked.")
        return
    drop_filters()
    lines = ask("sinfo", "--noheader", "--exact", "--format", "%P|%l|%m|%G")
    if lines is None:
        yield Finding("CHANGE", "sinfo fails. Load your site's Slurm module, or set SLURM_CONF.")
        return
    site, jobs = plan.config.cluster, cluster_jobs(plan)
    for gpu in (False, True) if plan.config.asks_for_gpus else (False,):
        key = "cluster.gpu_partition" if gpu else "cluster.partition"
        given = str(site.resources(gpu)["slurm_partition"] or "").split(",")
        nodes = [n for n in lines if n[0].rstrip("*") in given or (given == [""] and "*" in n[0])]
        if not nodes:
            names = ", ".join(sorted({line[0].rstrip("*") for line in lines}))
            yield Finding("CHANGE", f"Set {key} to one of: {names}.")
            continue
        name, changes = nodes[0][0].rstrip("*"), []
        limit = max(seconds_in(node[1]) for node in nodes) / 60
        if limit < site.max_minutes:
            changes.append(f"allows {limit:.0f} minutes. Set cluster.max_minutes to {limit:.0f}")
        memory = max(int(node[2].rstrip("+")) for node in nodes)
        needed = max((job["megabytes"] for job in jobs if job["gpu"] == gpu), default=0)
        if needed > memory:
            changes.append(f"has {memory:,} MB, and a job needs {needed:,}. Choose another {key}")
        kind = f"gpu:{site.gpu_model}:" if site.gpu_model else "gpu"
        if gpu and not any(kind in node[3] for node in nodes):
            found = ", ".join(sorted({node[3] for node in nodes}))
            changes.append(f"has no such GPU, only {found}. Correct {key} or cluster.gpu_model")
        yield from (Finding("CHANGE", f"The partition {name} {each}.") for each in changes)
        if not changes:
            yield Finding(
                "ok", f"The partition {name} suits jobs {'with' if gpu else 'without'} a GPU."
            )


def era5_key(plan: Plan) -> Finding:
    files = (file for file in plan.downloads.values() if not file.path.exists())
    if not any(file.request and file.request["source"] == "cds" for file in files):
        return Finding("note", "This config needs no ERA5 key.")

    from aleator.data.sets.weather.era5 import UnreachableError, connected  # slow to import

    try:
        with warnings.catch_warnings(action="ignore"), connected() as client:
            client.check_authentication()
    except UnreachableError:
        return Finding("note", "The ERA5 key could not be tried. Run this on the login node too.")
    except InputError as error:
        return Finding("CHANGE", str(error))
    return Finding("ok", "The Climate Data Store takes your key.")

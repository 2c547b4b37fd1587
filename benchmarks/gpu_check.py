"""The GPU tests and timings in a few minutes, without a network or an installed Aleator.

It needs torch, NumPy, SciPy, pandas and scikit-learn. The rest may come as a folder of wheels.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
# The HVBLL paper's network and training, but for the number of epochs.
PAPER = {"hidden": [128] * 3, "features": 32, "noise_hidden": [32], "batch_size": None}
PAPER |= {"noise_link": "exp", "max_linear_inputs": 0, "learning_rate": 0.01, "max_steps": None}
SEEDS, EPOCHS, SECONDS_FOR_TESTS = 10, 100, 240


def seconds(work: Callable[[], object]) -> float:
    """Each piece of work ends by copying its result to the CPU, so nothing is left running."""
    started = time.perf_counter()
    work()
    return round(time.perf_counter() - started, 3)


def rows(count: int) -> tuple[Any, Any]:
    import numpy as np

    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 8))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * x[:, 3] * rng.normal(size=count)


def network_times(device: str, count: int) -> dict[str, float]:
    from aleator.core.observations import Observations
    from aleator.models.interface import Task
    from aleator.models.registry import build

    model = build("hvbll", PAPER | {"epochs": EPOCHS, "noise_prior_rows": 10**6}, device)
    tasks = [Task(Observations(*rows(count)), None, seed) for seed in range(SEEDS)]
    model.fit(tasks[:1])  # loads the kernels
    stacked = seconds(lambda: model.fit(tasks))
    return {"stacked": stacked, "plain_loop": seconds(lambda: [model.fit([t]) for t in tasks])}


def auto_seconds(device: str) -> float:
    from aleator import Regressor

    return seconds(partial(Regressor(device=device).fit, *rows(600)))


def tests(device: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider", "-q"]
    command += ["-m", "cuda", "tests/models/test_devices.py"]
    environment = os.environ | {
        "ALEATOR_TEST_DEVICE": device,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    try:
        done = subprocess.run(
            command,
            cwd=ROOT,
            env=environment,
            capture_output=True,
            text=True,
            timeout=SECONDS_FOR_TESTS,
        )
    except subprocess.TimeoutExpired:
        return {"ok": False, "output": f"They took more than {SECONDS_FOR_TESTS} s."}
    counts = {word: int(n) for n, word in re.findall(r"(\d+) (passed|failed|skipped)", done.stdout)}
    return {"ok": not done.returncode, **counts, "output": (done.stdout + done.stderr)[-3000:]}


def check(device: str) -> dict[str, Any]:
    import torch

    from aleator.core.errors import plain_errors
    from aleator.training.devices import device_name

    with plain_errors():
        found: dict[str, Any] = {"device": device_name(device), "torch": torch.__version__}
    found |= {"is_gpu": device != "cpu", "cpu_threads": torch.get_num_threads()}
    found["tests"] = tests(device)
    found["network"] = {"seeds": SEEDS, "epochs": EPOCHS}
    found["network"]["seconds_by_rows"] = {n: network_times(device, n) for n in (160, 800)}
    found["auto_seconds"] = {where: auto_seconds(where) for where in dict.fromkeys(["cpu", device])}
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("wheels", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as site:
        for wheel in arguments.wheels.glob("*.whl"):
            ZipFile(wheel).extractall(site)
        sys.path[:0] = paths = [str(ROOT / "src"), site]
        os.environ["PYTHONPATH"] = os.pathsep.join([*paths, os.environ.get("PYTHONPATH", "")])
        result = check(arguments.device)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(json.dumps(result, indent=1), encoding="utf-8")
    print(result["tests"]["output"], f"Wrote {arguments.out}", sep="\n")
    sys.exit(not result["tests"]["ok"])

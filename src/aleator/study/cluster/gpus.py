"""Sharing out one machine's GPUs among the jobs of a run without Slurm."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import count

from filelock import FileLock, Timeout

from aleator.study.cluster.slurm import SUPERVISED, ask
from aleator.study.config.schema import Config


def local_gpus(config: Config) -> list[str]:
    """The GPUs to train on, as CUDA_VISIBLE_DEVICES names them, found without torch."""
    if config.chosen_device == "cpu" or version("torch").endswith("+cpu"):
        return []
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        gpus = [name for name in visible.split(",") if name.strip() not in ("", "-1")]
    else:
        lines = ask("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader")
        gpus = [line[0] for line in lines or ()]
    _, _, index = config.device.partition(":")
    return gpus[int(index) :][:1] if index else gpus


@contextmanager
def least_used_gpu(config: Config) -> Iterator[None]:
    """Before torch starts CUDA: hide all GPUs but one that the fewest other jobs have."""
    gpus = [] if SUPERVISED in os.environ else local_gpus(config)
    if len(gpus) < 2:
        yield
        return
    folder = config.results / ".gpus"
    folder.mkdir(parents=True, exist_ok=True)
    for place in count():
        try:
            held = FileLock(folder / str(place)).acquire(timeout=0)
        except Timeout:
            continue
        with held:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[place % len(gpus)]
            yield
            return

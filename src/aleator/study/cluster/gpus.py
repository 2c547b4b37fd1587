"""Sharing out one machine's GPUs among the jobs of a run without Slurm."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import count

from aleator.study.cluster.slurm import SUPERVISED, ask
from aleator.study.config.schema import Config


def local_gpus(config: Config) -> list[str]:
    """The GPUs to train on, as CUDA_VISIBLE_DEVICES names them, found without torch."""
    if config.device == "cpu" or version("torch").endswith("+cpu"):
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
        with (folder / str(place)).open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[place % len(gpus)]
            yield
            return

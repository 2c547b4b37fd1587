"""Choosing the device that networks train on, and setting it up."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from aleator.errors import InputError, suggestion

_CHOICES = ("auto", "cpu", "cuda")
_FLOATS_PER_THREAD = 400_000


def resolve_device(choice: str) -> torch.device:
    """The device for "cpu", "cuda" or "auto". Auto takes a GPU if there is one.

    In a Slurm job that was given a GPU, auto insists on it: falling back would hold the GPU
    while crawling on the CPU.
    """
    if choice not in _CHOICES:
        raise InputError(f'There is no device "{choice}". {suggestion(choice, _CHOICES)}')
    if choice == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    allocated = os.environ.get("SLURM_GPUS_ON_NODE", "0") != "0"
    if choice == "auto" and not allocated:
        return torch.device("cpu")
    asked = "Slurm gave this job a GPU" if allocated else 'The device is "cuda"'
    if torch.version.cuda is None:
        reason = f"torch {torch.__version__} was built without CUDA. Install a CUDA build"
    else:
        reason = (
            f"torch (CUDA {torch.version.cuda}) finds no usable GPU. "
            "Check the driver with nvidia-smi, and CUDA_VISIBLE_DEVICES"
        )
    raise InputError(f"{asked}, but {reason}, or use CPUs: --config gpus=false device=cpu")


def device_name(choice: str) -> str:
    device = resolve_device(choice)
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


@contextmanager
def tuned_for(floats: float) -> Iterator[None]:
    """Set up the CPU for steps that each touch this many numbers."""
    threads = torch.get_num_threads()
    # Small steps lose more to waking threads than they gain, and crawl on a busy machine.
    torch.set_num_threads(max(1, min(threads, int(floats // _FLOATS_PER_THREAD))))
    # Unused weights decay into denormal numbers, which slow a CPU several times over.
    torch.set_flush_denormal(True)
    # Freeing one large block makes glibc keep smaller ones, which it would otherwise give back to
    # the system after every step and fault in again.
    torch.empty(30_000_000, dtype=torch.uint8, device="cpu")
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)

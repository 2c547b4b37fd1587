"""Choosing the device that networks train on, and setting it up."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from aleator.core.errors import InputError, suggestion
from aleator.training.backend import torch

_CHOICES = ("auto", "cpu", "cuda")
_FLOATS_PER_THREAD = 400_000


def resolve_device(choice: str | torch.device) -> torch.device:
    """The device for "cpu", "cuda", "cuda:1" or "auto". Auto takes a GPU if one works.

    In a Slurm job that was given a GPU, auto insists on it: falling back would hold the GPU
    while crawling on the CPU.
    """
    choice = str(choice)
    if choice not in _CHOICES and not re.fullmatch(r"cuda:\d+", choice):
        raise InputError(f'There is no device "{choice}". {suggestion(choice, _CHOICES)}')
    if choice == "cpu":
        return torch.device("cpu")
    fault = None
    if torch.cuda.is_available():
        count = torch.cuda.device_count()
        if int(choice.partition(":")[2] or 0) >= count:
            raise InputError(f'There is no GPU "{choice}". They count from 0 to {count - 1}.')
        device = torch.device("cuda" if choice == "auto" else choice)
        if not (fault := _fault_of(device)):
            return device
    allocated = os.environ.get("SLURM_GPUS_ON_NODE", "0") != "0"
    if choice == "auto" and not allocated:
        return torch.device("cpu")
    asked = "Slurm gave this job a GPU" if allocated else f'The device is "{choice}"'
    if fault:
        reason = f"torch cannot compute on it ({fault}). Run make setup with another CUDA version"
    elif torch.version.cuda is None:
        reason = f"torch {torch.__version__} was built without CUDA. Run make setup CUDA=12.6"
    else:
        reason = (
            f"torch (CUDA {torch.version.cuda}) finds no usable GPU. "
            "Check CUDA_VISIBLE_DEVICES. If nvidia-smi shows an older CUDA version, run make "
            "setup CUDA=12.6 or the like"
        )
    raise InputError(f"{asked}, but {reason}, or use CPUs: --config gpus=false device=cpu")


@cache
def _fault_of(device: torch.device) -> str | None:
    """A build of torch may see a card for which it has no kernels."""
    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return None


def device_name(choice: str) -> str:
    device = resolve_device(choice)
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """For torch on the CPU, also in threads that start within the block."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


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

"""Choosing the device that networks train on."""

import os

import torch

from aleator.errors import InputError, suggestion

_CHOICES = ("auto", "cpu", "cuda")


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

"""torch, imported on first use, and the few operations whose names differ in NumPy.

A forward pass that is written with these runs on tensors to train and on arrays to predict, so a
process that only predicts need not import torch. `Tensor` in a signature stands for either.
"""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np


class _OnFirstUse:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("torch"), name)


if TYPE_CHECKING:
    import torch
    from torch import Tensor
else:
    torch, Tensor = _OnFirstUse(), Any

__all__ = ["Tensor", "torch"]


def library(x: object) -> ModuleType:
    return np if isinstance(x, np.ndarray) else torch


def constant(x: Tensor) -> Tensor:
    """Without a gradient."""
    return x if library(x) is np else x.detach()


def relu(x: Any) -> Tensor:
    return np.maximum(x, 0) if library(x) is np else x.relu()


def tanh(x: Any) -> Tensor:
    return library(x).tanh(x)


def elu(x: Any) -> Tensor:
    if library(x) is np:
        return np.maximum(x, 0) + np.expm1(np.minimum(x, 0))
    return torch.nn.functional.elu(x)


def silu(x: Any) -> Any:
    if library(x) is not np:
        return torch.nn.functional.silu(x)
    below = np.negative(x)
    with np.errstate(over="ignore"):
        np.exp(below, out=below)
    below += 1
    return np.divide(x, below, out=below)


def softplus(x: Any, sharpness: float) -> Tensor:
    if library(x) is np:
        return np.logaddexp(0, sharpness * x) / sharpness
    return torch.nn.functional.softplus(x, beta=sharpness)


def log_softmax(x: Any) -> Tensor:
    if library(x) is not np:
        return x.log_softmax(dim=-1)
    x = x - x.max(axis=-1, keepdims=True)
    return x - np.log(np.exp(x).sum(axis=-1, keepdims=True))


def thirds(x: Tensor) -> Sequence[Tensor]:
    """Three equal parts of the last axis."""
    return library(x).split(x, 3, axis=-1) if library(x) is np else x.chunk(3, -1)


def add_product(offset: Any, a: Any, b: Any) -> Tensor:
    """offset + a × b, element by element."""
    return offset + a * b if library(a) is np else torch.addcmul(offset, a, b)

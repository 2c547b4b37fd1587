"""Layers whose parameters have a leading axis of members."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from aleator.core.arrays import Arrays
from aleator.training.backend import Tensor, elu, library, relu, silu, tanh, torch

Parameters = dict[str, Tensor]

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "elu": elu,
    "relu": relu,
    "silu": silu,
    "tanh": tanh,
}


def initial_layer(
    rng: np.random.Generator, name: str, inputs: int, outputs: int, gain: float = 1.0
) -> Arrays:
    """One member's weights, with variance gain² / inputs, and its biases."""
    return {
        f"{name}.weight": rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs)),
        f"{name}.bias": rng.uniform(-gain, gain, (1, outputs)) / np.sqrt(inputs),
    }


def initial_layers(
    rng: np.random.Generator, name: str, widths: Sequence[int], gain: float = 1.0
) -> Arrays:
    """Layers `name.0`, `name.1`, ... that lead from `widths[0]` inputs through the other widths."""
    arrays: Arrays = {}
    for index, (inputs, outputs) in enumerate(pairwise(widths)):
        arrays |= initial_layer(rng, f"{name}.{index}", inputs, outputs, gain)
    return arrays


def linear(parameters: Parameters, name: str, x: Tensor) -> Tensor:
    """Shapes: x (members, rows, inputs) to (members, rows, outputs)."""
    weight, bias = parameters[f"{name}.weight"], parameters[f"{name}.bias"]
    if library(x) is not np:
        return torch.baddbmm(bias, x, weight)
    result = x @ weight
    result += bias
    return result


def hidden_layers(
    parameters: Parameters, name: str, x: Tensor, depth: int, activation: str
) -> Tensor:
    for index in range(depth):
        x = ACTIVATIONS[activation](linear(parameters, f"{name}.{index}", x))
    return x

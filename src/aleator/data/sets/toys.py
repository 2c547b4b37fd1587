"""The toy functions of the HVBLL paper, y = f(x) + σ(x) ε, whose mean and noise are known."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from aleator.core.arrays import Array
from aleator.core.seeds import stream
from aleator.data.settings import ToySettings
from aleator.data.table import Table

_GRID_POINTS = 241


def domain(toy: ToySettings) -> tuple[float, float]:
    return (-0.5, 1.5) if toy.equation == 13 else (0.0, 1.0)


def true_mean(toy: ToySettings, x: Array) -> Array:
    if toy.equation == 13:
        return (x**2 * np.sin(4 * np.pi * x)).mean(axis=1)
    return x.mean(axis=1) if toy.equation in (28, 29) else 0.5 * _waves(x)


def true_noise(toy: ToySettings, x: Array) -> Array:
    """σ(x) = |g(x)|, as the paper's g changes sign in Eq. 29 and 31."""
    if toy.equation == 13:
        return toy.amplitude * np.maximum(1, 5 * x + 1).mean(axis=1)
    return toy.amplitude * np.abs(x.mean(axis=1) if toy.equation in (28, 30) else _waves(x))


def true_e_noise(toy: ToySettings) -> float:
    """The mean of σ²(x) over the domain, in closed form."""
    if toy.equation in (29, 31):
        return float(toy.amplitude**2 / 2**toy.inputs)
    # The first two moments of one input's term; σ is the mean of such terms.
    first, second = (61 / 16, 331 / 16) if toy.equation == 13 else (1 / 2, 1 / 3)
    return toy.amplitude**2 * (first**2 + (second - first**2) / toy.inputs)


def generate(files: Mapping[str, Path], toy: ToySettings) -> Table:
    """A pool of rows, large enough that the samples of different seeds barely overlap."""
    rng = stream(toy.equation, "toy")
    low, high = domain(toy)
    x = rng.uniform(low, high, (toy.rows, toy.inputs)).astype(np.float32)
    exact = x.astype(float)
    y = true_mean(toy, exact) + true_noise(toy, exact) * rng.normal(size=toy.rows)
    margin = (high - low) / 4
    line = np.linspace(low - margin, high + margin, _GRID_POINTS)[:, None]
    names = tuple(f"x{index}" for index in range(toy.inputs))
    return Table(x, y, names, "y", {"grid": line} if toy.inputs == 1 else {})


def _waves(x: Array) -> Array:
    return np.sin(2 * np.pi * x).prod(axis=1)

"""The standard Student-t distribution, which infinite degrees of freedom make Gaussian."""

from typing import NamedTuple

import numpy as np
from scipy import special

from aleator.core.arrays import Array
from aleator.core.errors import InputError

_MAX_DRAWS = 50_000_000


class Mixture(NamedTuple):
    """Components without the distinction of members. Every field is (rows, components)."""

    weight: Array
    loc: Array
    scale: Array
    df: Array


def log_pdf(z: Array, df: Array) -> Array:
    result = -0.5 * (z**2 + np.log(2 * np.pi))
    heavy = np.isfinite(df)
    nu = df[heavy]
    constant = -special.betaln(0.5, nu / 2) - 0.5 * np.log(nu)
    result[heavy] = constant - (nu + 1) / 2 * np.log1p(z[heavy] ** 2 / nu)
    return result


def cdf(z: Array, df: Array) -> Array:
    result = special.ndtr(z)
    df = np.broadcast_to(df, z.shape)
    heavy = np.isfinite(df)
    result[heavy] = special.stdtr(df[heavy], z[heavy])
    return result


def variance(df: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.where(df > 2, 1 + 2 / (df - 2), np.inf)


def check_draws(rows: int, count: int) -> None:
    if not 0 <= rows * count <= _MAX_DRAWS:
        raise InputError(
            f"One call gives 0 to {_MAX_DRAWS:,} draws over all its rows, and not "
            f"{rows * count:,}. Draw in parts, each with its own random_state."
        )


def choose(weight: Array, count: int, rng: np.random.Generator) -> Array:
    """Shape (rows, count): indexes of components, drawn by each row's weights."""
    borders = np.cumsum(weight, axis=1)
    draws = rng.random((len(weight), count)) * borders[:, -1:]
    chosen = np.zeros(draws.shape, dtype=int)
    for border in borders.T[:-1]:
        chosen += draws >= border[:, None]
    return chosen

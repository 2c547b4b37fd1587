"""Random streams that depend on a seed and a purpose, never on the order of work."""

import zlib

import numpy as np

from aleator.core.arrays import Array


def stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def derive_seed(seed: int, purpose: str) -> int:
    """An integer seed, for libraries that take no NumPy generator."""
    return int(stream(seed, purpose).integers(2**31))


def subsample(rows: int | Array, most: int | None, seed: int, purpose: str) -> Array:
    """At most so many positions, in random order: of `rows` rows, or among the given positions.

    Every k-th row would not do: two rigs that take turns would leave only one of them.
    """
    return stream(seed, purpose).permutation(rows)[:most]

"""Random streams that depend on a seed and a purpose, never on the order of work."""

import zlib

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def derive_seed(seed: int, purpose: str) -> int:
    """An integer seed, for libraries that take no NumPy generator."""
    return int(stream(seed, purpose).integers(2**31))

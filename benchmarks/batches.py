"""How often `check` rejects a good batch, and a weak one, after a fit to ten batches.

Targets: at most 7 % of good batches of ten, and at least 80 % of those that are lower by three
standard deviations of a new specimen.
Usage: python benchmarks/batches.py [FITS] [MODEL]
"""

import sys

import numpy as np
import pandas as pd

from aleator import Regressor
from aleator.core.arrays import Array

# The scatter between batches over that within them, and whether the noise has a long lower tail.
PROCESSES = {
    "no batch effect": (0.0, False),
    "equal scatters": (1.0, False),
    "batches dominate": (2.0, False),
    "skewed down": (0.7, True),
}
TRAINING_BATCHES = 10


def run(name: str, model: str, seed: int, new_batches: int = 40) -> dict[str, float]:
    """The shares of new batches that one fit rejects."""
    (between, is_skewed), rng = PROCESSES[name], np.random.default_rng([seed, *name.encode()])

    def draw(batches: int, size: int, shift: float = 0, spread: float = 1) -> tuple[Array, ...]:
        groups = np.repeat(np.arange(batches), size)
        x, count = rng.uniform(size=(len(groups), 2)), len(groups)
        noise = (0.45 - 0.78 * rng.gumbel(size=count)) if is_skewed else rng.normal(size=count)
        errors = spread * noise + between * rng.normal(size=batches)[groups]
        return x, 100 + 30 * x[:, 0] + 3 * (errors + shift * np.hypot(1, between)), groups

    fitted = Regressor(model).fit(*draw(TRAINING_BATCHES, 8))
    kinds = {"good": (0, 1), "weak": (-3, 1), "three times the scatter": (0, 3)}
    return {
        kind: np.mean([not fitted.check(*draw(1, 10, *how)).consistent for _ in range(new_batches)])
        for kind, how in kinds.items()
    }


if __name__ == "__main__":
    fits, chosen = int([*sys.argv, 25][1]), [*sys.argv[2:], "auto"][0]
    frame = pd.DataFrame(
        {"process": name} | run(name, chosen, seed) for name in PROCESSES for seed in range(fits)
    )
    print(frame.groupby("process", sort=False).mean().round(3).to_string())

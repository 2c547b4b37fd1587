"""Accelerated life tests whose truth is known: is the B-basis at the use temperature safe?

Units are tested at three or four temperatures and stopped at one time. Their lives are lognormal
or Weibull, by the Arrhenius law. The use temperature lies 30 to 60 degrees below the lowest test.
Target: the B-basis there is below the true tenth percentile in at least 90 % of 100 fits.
Usage: python benchmarks/laws.py [FITS]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats

from aleator import Regressor

KELVIN_PER_EV = 11604.5


def trial(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    noise = (stats.norm if seed % 2 else stats.gumbel_l)(scale=rng.uniform(0.3, 0.9))
    energy, lowest = rng.uniform(0.5, 1.1), rng.uniform(70, 150)
    tested = np.repeat(lowest + 22 * np.arange(rng.integers(3, 5)), rng.integers(8, 21))
    use = lowest - rng.uniform(30, 60)

    def log_life(celsius: np.ndarray | float) -> np.ndarray | float:
        return 9 + energy * KELVIN_PER_EV * (1 / (celsius + 273.15) - 1 / (lowest + 273.15))

    life = np.exp(log_life(tested) + noise.rvs(len(tested), random_state=rng))
    stop = np.exp(9 + noise.ppf(rng.uniform(0.2, 0.8)))
    model = Regressor(laws={0: "arrhenius_celsius"})
    model.fit(tested[:, None], np.minimum(life, stop), censored=life > stop)
    grid = np.linspace(use, tested[-1] + 20, 60)[:, None]
    bounds, truth = model.tolerance_bound(grid), np.exp(log_life(grid[:, 0]) + noise.ppf(0.1))
    ends = model.predict_distribution(grid[:1]).interval(0.9)
    return {
        "safe at the use temperature": bounds[0] <= truth[0],
        "safe on the whole curve, on average": np.mean(bounds <= truth),
        "falls everywhere": (np.diff(bounds) < 0).all(),
        "90 % interval covers": np.diff(noise.cdf(np.log(np.ravel(ends)) - log_life(use)))[0],
        "log of the truth over the B-basis": np.log(truth[0] / bounds[0]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fits = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print(pd.DataFrame([trial(seed) for seed in range(fits)]).mean().round(3).to_string())

"""Models on censored rows: simulated lives whose truth is known, and a folder of real tables.

Targets for `auto`: with 30 to 50 % of lives censored, the median life is within 15 % of the truth
on average and 90 % intervals cover at least 86 %. On the tables, its cross-validated log score is
on average no worse than that of the best of lifelines' accelerated failure time models.
Usage: python benchmarks/censoring.py [MODEL] [FOLDER]

A table in the folder has a column `censored` and its target last. The folder's `index.csv` says in
`censoring_meaning` whether 1 is right-censored or left-censored. The tables need lifelines.
"""

import sys
import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from aleator import Regressor
from aleator.core.arrays import Array
from aleator.distributions.censoring import log_likelihood

Process = Callable[[Array, np.random.Generator], Array]
SEEDS, ROWS, FOLDS = range(10), 120, 5
PEERS = list(product(("Weibull", "LogNormal", "LogLogistic"), (0.0, 0.03)))
# Log lives, from three inputs between 0 and 1.
PROCESSES: dict[str, Process] = {
    "lognormal": lambda x, r: 12 - 4 * x[:, 0] + x[:, 1] + 0.4 * r.normal(size=len(x)),
    "weibull": lambda x, r: 8 - 3 * x[:, 0] - x[:, 1] - 0.35 * r.gumbel(size=len(x)),
    "curved, with more scatter at low stress": lambda x, r: (
        10 - 2.5 * np.log(x[:, 0] + 0.4) + (0.5 - 0.35 * x[:, 0]) * r.normal(size=len(x))
    ),
    "an optimum": lambda x, r: (
        7 - 2 * x[:, 0] - 4 * (x[:, 1] - 0.5) ** 2 + 0.15 * r.logistic(size=len(x))
    ),
}


def simulate(process: Process, model: str, seed: int, rows: int = ROWS) -> dict[str, float]:
    """Even seeds stop all tests at one life, and odd seeds each at a life of its own."""
    rng = np.random.default_rng(seed)
    x, new = rng.uniform(size=(rows, 3)), rng.uniform(size=(200, 3))
    life = process(x, rng)
    stop = seed % 2 * 0.7 * rng.normal(size=rows)
    stop += np.quantile(life - stop, rng.uniform(0.5, 0.7))
    fitted = Regressor(model, settings={} if model == "auto" else {"target_link": "log"})
    fitted.fit(x, np.exp(np.minimum(life, stop)), censored=life > stop)
    p = fitted.predict_distribution(new)
    truth, (lower, upper) = np.exp([process(new, rng) for _ in range(1000)]), p.interval(0.9)
    return {
        "censored": np.mean(life > stop),
        "error of the median": np.mean(np.abs(p.median / np.median(truth, axis=0) - 1)),
        "coverage": np.mean((lower <= truth) & (truth <= upper)),
    }


def peer_nll(
    name: str, penalty: float, x: pd.DataFrame, y: Array, sides: Array, test: Array
) -> Array:
    import lifelines
    from lifelines.exceptions import ConvergenceError

    x = pd.get_dummies(x, drop_first=True, dtype=float)
    x = (x.fillna(x[~test].median()) - x[~test].mean()) / x[~test].std()
    x = x.loc[:, x.notna().all() & np.isfinite(x).all()].set_axis(x.index)
    x.columns, unit = [f"x{i}" for i in range(x.shape[1])], np.median(y)
    frame = x.assign(life=y / unit, measured=sides == 0)[~test]
    peer = getattr(lifelines, f"{name}AFTFitter")(penalizer=penalty)
    try:
        with warnings.catch_warnings(action="ignore"):
            (peer.fit_left_censoring if sides.min() < 0 else peer.fit)(frame, "life", "measured")
    except ConvergenceError:
        return np.full(test.sum(), np.inf)
    times, index = np.unique(y[test] / unit, return_inverse=True)
    before, after = (
        peer.predict_survival_function(x[test], times=at * times).to_numpy()[index].diagonal()
        for at in (1 - 1e-4, 1 + 1e-4)
    )
    cases = [sides[test] > 0, sides[test] < 0]
    chance = np.select(cases, [after, 1 - after], (before - after) / (2e-4 * y[test]))
    return -np.log(np.maximum(chance, 1e-300))


def cross_validate(path: Path, side: int, model: str) -> dict[str, float]:
    x = pd.read_csv(path)
    y, sides = x.pop(x.columns[-1]).to_numpy(float), side * x.pop("censored").to_numpy()
    fold = np.random.default_rng(0).permutation(len(y)) % FOLDS
    own, peers = np.empty(len(y)), np.empty((len(PEERS), len(y)))
    for test in (fold == each for each in range(FOLDS)):
        fitted = Regressor(model).fit(x[~test], y[~test], censored=sides[~test])
        p = fitted.predict_distribution(x[test])
        own[test] = -log_likelihood(p, y[test], sides[test])
        peers[:, test] = [peer_nll(*peer, x, y, sides, test) for peer in PEERS]
    return {model: own.mean(), "best of lifelines": np.nanmin(peers.mean(axis=1))}


def show(records: dict[str, dict[str, float]]) -> None:
    frame = pd.DataFrame(records).T
    frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())


if __name__ == "__main__":
    chosen = sys.argv[1] if len(sys.argv) > 1 else "auto"
    if len(sys.argv) > 2:
        folder = Path(sys.argv[2])
        meanings = pd.read_csv(folder / "index.csv", index_col="file")["censoring_meaning"].dropna()
        show(
            {
                name: cross_validate(folder / name, -1 if "left" in text else 1, chosen)
                for name, text in meanings.items()
            }
        )
    else:
        show(
            {
                name: dict(pd.DataFrame([simulate(each, chosen, seed) for seed in SEEDS]).mean())
                for name, each in PROCESSES.items()
            }
        )

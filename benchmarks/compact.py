"""The compact model beside the full `auto`, on a folder of CSV tables and on known processes.

Targets: on random splits its CRPS is at most 1.02 times the full model's in geometric mean, and
1.06 on the worst table. On those and on range splits its coverage is within 2 points. Its B-basis
is safe as often. Saving takes no longer than fitting.
Usage: python benchmarks/compact.py FOLDER [FITS_FOR_EACH_PROCESS]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import tolerance
from error_bars import scores, splits

from aleator import Regressor, load
from aleator.core.arrays import Array


def shared_alone(model: Regressor) -> Regressor:
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/m")
        Path(f"{folder}/m.private").unlink()
        return load(f"{folder}/m")


def both_splits(frame: pd.DataFrame, y: pd.Series) -> Iterator[tuple[str, Array, Array]]:
    """The first random split; and the upper quarter of the input that the target follows most."""
    yield "random", *next(splits(len(y)))
    numbers = frame.select_dtypes("number").loc[:, lambda each: each.nunique() >= 5]
    if numbers.shape[1]:
        values = numbers[numbers.corrwith(y, method="spearman").abs().idxmax()]
        order = np.random.default_rng(0).permutation(len(y))
        is_test = (values > values.quantile(0.75)).to_numpy()[order]
        if is_test.sum() >= 15:
            yield "range", order[~is_test][:600], order[is_test][:600]


def on_table(path: Path) -> Iterator[dict[str, object]]:
    frame = pd.read_csv(path)
    y = frame.pop(frame.columns[-1]).astype(float)
    for split, training, test in both_splits(frame, y):
        started = time.perf_counter()
        model = Regressor().fit(frame.iloc[training], y.iloc[training])
        fitted = time.perf_counter()
        alone = shared_alone(model)
        saving = (time.perf_counter() - fitted) / (fitted - started)
        full, compact = (
            pd.DataFrame(
                scores(m.predict_distribution(frame.iloc[test]), y.to_numpy()[test])
            ).mean()
            for m in (model, alone)
        )
        yield {"table": path.name, "split": split, "saving_over_fitting": saving} | {
            "crps_ratio": compact["crps"] / full["crps"],
            "more_coverage": compact["coverage"] - full["coverage"],
        }


def on_process(name: str, seed: int) -> Iterator[dict[str, object]]:
    trial = tolerance.draw(name, seed, tolerance.SIZES[seed % len(tolerance.SIZES)])
    model = Regressor().fit(**trial.arguments)
    for label, each in (("full", model), ("compact", shared_alone(model))):
        yield {"model": label, **tolerance.judge(name, each, trial)}


if __name__ == "__main__":
    paths, fits = sorted(Path(sys.argv[1]).glob("*.csv.gz")), int([*sys.argv, 6][2])
    tables = pd.DataFrame([record for path in paths for record in on_table(path)])
    print(tables.round(3).to_string(index=False))
    geometric = [lambda ratios: np.exp(np.log(ratios).mean()), "max"]
    print(tables.groupby("split").agg({"crps_ratio": geometric, "more_coverage": "mean"}))
    if runs := [r for n in tolerance.PROCESSES for s in range(fits) for r in on_process(n, s)]:
        print(pd.DataFrame(runs).groupby("model")[["b_safe", "a_safe", "coverage"]].mean())

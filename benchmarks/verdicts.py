"""How often a verdict is false, on simulated scores with a known truth.

Targets: a false "supported", "contradicted" or "no material difference" in at most 6 % of runs in
each setting. With ten seeds on fresh tables, an effect of four standard errors is found in 85 %.
Usage: python benchmarks/verdicts.py [RUNS]
"""

import json
import re
import sys
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from aleator.evaluation.verdicts import Verdict
from aleator.report.papers.claims import Claim, beats
from aleator.study.jobs.overlap import overlaps

ROWS, TESTED, SEEDS = 200, 40, 10
AXES = {"omitted": "", "n_samples": ROWS, "limit": 0.0, "test_set": "untouched"}


class Setting(NamedTuple):
    """Each model has its own loss on each row of a table, and its own luck in each fit.

    `noise` is the scale of a heavy-tailed term that added noise brings, anew for each seed.
    """

    table: str = "shared"  # or "fresh" for each seed, or "fixed" for one split
    copies: int = 1
    rivals: int = 1
    tail_df: float = 1e9
    failure_rate: float = 0.0
    noise: float = 0.0


SETTINGS = {
    "fresh tables": Setting("fresh"),
    "shared rows": Setting(),
    "a fixed split": Setting("fixed"),
    "copies of a table": Setting(copies=4),
    "heavy tails": Setting(tail_df=2.5),
    "Cauchy noise": Setting(noise=0.6),
    "failures": Setting(failure_rate=0.1),
    "six rivals": Setting(rivals=6),
}
# Of the difference between two models' scores on one seed, without added noise.
SPREAD = np.sqrt(2 / TESTED + 2 * 0.05**2)


def scores(setting: Setting, gain: float, rng: np.random.Generator) -> pd.DataFrame:
    """The model "ours" has a loss that is `gain` below every rival's, over all possible tables."""
    labels = ["ours", *(f"rival {i}" for i in range(setting.rivals))]
    losses, records = rng.standard_t(setting.tail_df, (len(labels), ROWS)), []
    for seed in range(SEEDS):
        if setting.table == "fresh":
            losses = rng.standard_t(setting.tail_df, losses.shape)
        tested = np.arange(TESTED) if setting.table == "fixed" else rng.permutation(ROWS)[:TESTED]
        for label, of_rows in zip(labels, losses, strict=True):
            rows = of_rows[tested] + 0.05 * rng.normal() - gain * (label == "ours")
            record = {"label": label, "seed": seed, "test_rows": tested, "noise_site": "none"}
            record["status"] = "diverged" if rng.random() < setting.failure_rate else "done"
            if setting.table == "fixed":
                record["row_parts"] = json.dumps({"nll": list(rows.reshape(10, -1).mean(axis=1))})
            records.append(record | {"nll": rows.mean()})
            if setting.noise:
                noisy = rows.mean() + setting.noise * np.log(abs(rng.standard_cauchy()))
                records.append(record | {"nll": noisy, "noise_site": "target"})
    frame = pd.DataFrame(records).assign(**AXES, noise_fraction=1.0, mse=np.nan, dataset="a")
    frame = frame.assign(table="a", test_share=0.0 if setting.table == "fresh" else TESTED / ROWS)
    frame["overlap"] = overlaps(frame)
    frame = frame[frame["noise_site"] == ("target" if setting.noise else "none")]
    return pd.concat(
        [frame.assign(dataset=f"name {i}") for i in range(setting.copies)], ignore_index=True
    )


def shares(setting: Setting, gain: float, margin: float, runs: int) -> dict[Verdict, float]:
    rng, rivals = np.random.default_rng(0), [f"rival {i}" for i in range(setting.rivals)]
    claim, counts = Claim("", "", within=(-margin, margin) if margin else None), Counter[Verdict]()
    for _ in range(runs):
        html = beats(claim, scores(setting, gain, rng), "nll", "ours", rivals).html
        counts[Verdict(re.findall(r"<strong>: (.*)\.</strong>", html)[0])] += 1
    return {verdict: counts[verdict] / runs for verdict in Verdict}


def false_verdicts(setting: Setting, runs: int) -> dict[str, float]:
    """Each where it is only just false: at no effect, and at a loss as large as the margin."""
    margin = 3 * np.hypot(SPREAD, 2.2 * setting.noise) / SEEDS**0.5 + 2 * (2 / ROWS) ** 0.5
    margin += (setting.table == "fixed") * 2 * (2 / TESTED) ** 0.5
    none, at_margin = shares(setting, 0, 0, runs), shares(setting, -margin, margin, runs)
    found = {verdict: none[verdict] for verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED)}
    return {
        v.value: share
        for v, share in (found | {Verdict.IMMATERIAL: at_margin[Verdict.IMMATERIAL]}).items()
    }


def power(runs: int) -> float:
    return shares(SETTINGS["fresh tables"], 4 * SPREAD / SEEDS**0.5, 0, runs)[Verdict.SUPPORTED]


if __name__ == "__main__":
    count = int([*sys.argv, 400][1])
    print(pd.DataFrame({name: false_verdicts(each, count) for name, each in SETTINGS.items()}).T)
    print(f"An effect of four standard errors is found in {power(count):.0%} of runs.")

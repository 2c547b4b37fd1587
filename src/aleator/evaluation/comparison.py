"""Comparing models on a table of scores.

Seeds and variants of one data set share rows, so neither counts as independent evidence.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

CASE = ["dataset", "omitted", "n_samples", "noise_site", "noise_fraction", "limit", "test_set"]
# Two seeds say next to nothing of the spread between seeds.
MIN_SEEDS = 3


class Estimate(NamedTuple):
    """A mean over cases with its 95 % interval, whose ends are NaN for too few seeds."""

    mean: float
    lower: float
    upper: float

    @property
    def excludes_zero(self) -> bool:
        return self.lower > 0 or self.upper < 0

    def exp(self) -> "Estimate":
        """From a mean of logarithms to the geometric mean."""
        return Estimate(*(float(np.exp(value)) for value in self))


def paired(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A column for each label, and a row for each case and seed that all of them finished."""
    done = scores[scores["status"] == "done"]
    shares = done.groupby(CASE)["test_share"].transform("mean")
    index = [*CASE, "test_share", "seed"]
    wide = done.assign(test_share=shares).pivot_table(metric, index, "label", sort=False)
    return wide.dropna()


def case_means(wide: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    """Each case's mean over seeds, so that cases with more seeds do not weigh more."""
    return wide.groupby(CASE, sort=False).mean()


def seed_spread(wide: pd.DataFrame) -> pd.Series:
    """Each column's standard deviation between the seeds of a case, averaged over cases."""
    return wide.groupby(CASE, sort=False).std().mean()


def estimate(values: pd.Series) -> Estimate:
    """The mean over cases of a column of `paired`, or of a difference between two.

    The interval is for these data sets, under new samples of their rows. Variants of one size
    are averaged seed by seed. Seeds overlap, so their variance is inflated as by Nadeau and
    Bengio (2003). Sizes of one data set count as fully correlated, and data sets as independent.
    Seeds that all test the same rows give no interval.
    """
    cases = case_means(values)
    variance = welch = 0.0
    for _, dataset in values.groupby("dataset"):
        error, freedom = 0.0, np.inf
        for _, size in dataset.groupby("n_samples"):
            by_seed = size.groupby("seed").mean()
            share = size.index.get_level_values("test_share").max()
            if len(by_seed) < MIN_SEEDS or share >= 1:
                return Estimate(float(cases.mean()), np.nan, np.nan)
            spread = by_seed.std() * np.sqrt(1 / len(by_seed) + share / (1 - share))
            error += spread * len(case_means(size)) / len(cases)
            freedom = min(freedom, len(by_seed) - 1)
        variance += error**2
        welch += error**4 / freedom
    half = special.stdtrit(variance**2 / welch, 0.975) * np.sqrt(variance) if welch else variance
    mean = float(cases.mean())
    return Estimate(mean, mean - half, mean + half)


def contrast(rows: pd.DataFrame, others: pd.DataFrame, metric: str, *axes: str) -> pd.DataFrame:
    """The rows, with the metric less its mean over the others that differ only in these axes."""
    keys = [key for key in [*CASE, "label", "seed"] if key not in axes]
    theirs = rows[keys].join(others.groupby(keys)[metric].mean(), on=keys)[metric]
    return rows.assign(**{metric: rows[metric] - theirs}).dropna(subset=metric)


def effect(rows: pd.DataFrame, metric: str) -> Estimate | None:
    """The `estimate` of a column, if there are rows. Those of one case and seed are averaged."""
    if rows.empty:
        return None
    fits = rows.groupby([*CASE, "seed"], sort=False)[["test_share", metric]].mean()
    found = estimate(fits.set_index("test_share", append=True)[metric])
    # One model's seeds do not stand in for another's.
    seeds = rows.groupby(["dataset", "n_samples", "label"])["seed"].nunique().min()
    return found if seeds >= MIN_SEEDS else Estimate(found.mean, np.nan, np.nan)


def ranking(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Labels from the lowest mean up, each with its paired difference to the first."""
    wide = paired(scores, metric)
    means = case_means(wide).mean().sort_values()
    gaps = [estimate(wide[label] - wide[means.index[0]]) for label in means.index]
    frame = pd.DataFrame(gaps, index=means.index).rename(columns={"mean": "gap"})
    return frame.assign(mean=means, tied=[not gap.excludes_zero for gap in gaps])


class Advantage(NamedTuple):
    """One model's mean gain over another, and the share of the cases in which it wins."""

    improvement: float
    win_rate: float
    cases: int


def advantage(scores: pd.DataFrame, metric: str, ours: str, theirs: str) -> Advantage:
    """As in Tables 1 and 2 of the HVBLL paper: a difference for NLL, a ratio for other scores."""
    means = case_means(paired(scores[scores["label"].isin([ours, theirs])], metric))
    gain = means[theirs] - means[ours]
    if not metric.startswith("nll"):
        gain /= means[theirs]
    return Advantage(float(gain.mean()), float((gain > 0).mean()), len(gain))


def difference(scores: pd.DataFrame, metric: str, first: str, second: str) -> Estimate:
    """The first label's score less the second's, on the cells that both finished."""
    wide = paired(scores[scores["label"].isin([first, second])], metric)
    return estimate(wide[first] - wide[second])


def smallest_size(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["n_samples"] == scores.groupby("dataset")["n_samples"].transform("min")]

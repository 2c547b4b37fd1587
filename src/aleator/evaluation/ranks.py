"""Mean ranks, with the tests of Friedman and Nemenyi (Demšar 2006)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from aleator.evaluation.comparison import paired
from aleator.evaluation.intervals import CASE


class Ranks(NamedTuple):
    """Models' mean ranks. Two that are `critical_difference` apart differ at the 5 % level."""

    mean: pd.Series
    datasets: int
    p_value: float
    critical_difference: float

    def cliques(self) -> list[tuple[float, float]]:
        """The longest ranges of mean ranks within which no two models are shown to differ."""
        ranks = self.mean.to_numpy()
        reach = self.critical_difference if self.p_value < 0.05 else np.inf
        last = np.searchsorted(ranks, ranks + reach) - 1
        starts = np.unique(last, return_index=True)[1]
        return [(ranks[first], ranks[last[first]]) for first in starts if last[first] > first]


def mean_ranks(scores: pd.DataFrame, metric: str) -> Ranks | None:
    """Each table ranks the models once, as its cases share rows. None if too few to test."""
    by_dataset = paired(scores, metric).groupby([*CASE, "table"]).mean().groupby("table").mean()
    datasets, models = by_dataset.shape
    if datasets < 2 or models < 3:
        return None
    p_value = stats.friedmanchisquare(*by_dataset.to_numpy().T).pvalue
    quantile = stats.studentized_range.ppf(0.95, models, np.inf) / np.sqrt(2)
    critical = quantile * np.sqrt(models * (models + 1) / (6 * datasets))
    return Ranks(by_dataset.rank(axis=1).mean().sort_values(), datasets, p_value, critical)

"""How the size of errors follows one input: toward one end, toward both, or toward the middle."""

from typing import NamedTuple

import pandas as pd
from scipy import stats

TESTS_PER_INPUT = 2


class Pattern(NamedTuple):
    """A trend of noise: `where` errors are largest, and their median size there and elsewhere."""

    pvalue: float
    where: str
    noisy: float
    quiet: float
    elsewhere: str = "at the other end"


def strongest(values: pd.Series, size: pd.Series) -> Pattern:
    """The pattern with the lowest p-value, which is not corrected for the choice."""
    size, values = size[values.notna()], values.dropna()
    position = (values.rank() - 0.5) / len(values)
    low, high = position < 1 / 3, position > 2 / 3
    thirds = size[low], size[~low & ~high], size[high]
    patterns = [_trend(values, size)]
    if all(len(third) for third in thirds):
        patterns.append(_bend(*thirds))
    return min(patterns, key=lambda pattern: pattern.pvalue)


def _trend(values: pd.Series, size: pd.Series) -> Pattern:
    test = stats.spearmanr(values, size)
    rising = test.statistic > 0
    ends = [values <= values.quantile(1 / 3), values >= values.quantile(2 / 3)]
    if values.nunique() == 2:
        ends = [values == values.min(), values == values.max()]
    quiet, noisy = (size[end].median() for end in (ends if rising else ends[::-1]))
    if " = " in str(values.name):
        return Pattern(test.pvalue, "holds" if rising else "does not hold", noisy, quiet)
    return Pattern(test.pvalue, "is high" if rising else "is low", noisy, quiet)


def _bend(low: pd.Series, middle: pd.Series, high: pd.Series) -> Pattern:
    """Each end must differ from the middle, and the same way: one noisy end is a trend."""
    above, below = (
        2 * max(stats.mannwhitneyu(end, middle, alternative=side).pvalue for end in (low, high))
        for side in ("greater", "less")
    )
    outer, inner = pd.concat([low, high]).median(), middle.median()
    if above < below:
        return Pattern(above, "is either low or high", outer, inner, "in between")
    return Pattern(below, "is in the middle of its range", inner, outer, "at the two ends")

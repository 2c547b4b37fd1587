"""The interval of a mean over cases, for the tables in a run under new samples of their rows.

Seeds and variants of one table share rows, so neither counts as independent evidence.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

CASE = ["dataset", "omitted", "n_samples", "noise_site", "noise_fraction", "limit", "test_set"]
# Two seeds say next to nothing of the spread between seeds.
MIN_SEEDS = 3


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95 % interval, whose ends are NaN for too few seeds. It unpacks into those.

    `with_more_seeds` says what that many more would give, if the mean and the spread stayed.
    `by_table` has each table's own mean, if there are several.
    """

    mean: float
    lower: float
    upper: float
    with_more_seeds: Callable[[int], "Estimate"] | None = field(default=None, compare=False)
    by_table: Mapping[str, float] = field(default_factory=dict, compare=False)

    def __iter__(self) -> Iterator[float]:
        return iter((self.mean, self.lower, self.upper))

    @property
    def excludes_zero(self) -> bool:
        return self.lower > 0 or self.upper < 0

    def through(self, rising: Callable[[float], float]) -> "Estimate":
        """On another scale, such as from a mean of logarithms to the geometric mean."""
        more = self.with_more_seeds
        mean, lower, upper = (float(rising(value)) for value in self)
        tables = {name: float(rising(value)) for name, value in self.by_table.items()}
        return Estimate(mean, lower, upper, more and (lambda n: more(n).through(rising)), tables)


class _Size(NamedTuple):
    """The cases of one table at one size.

    `weight` is their share of all cases, and `variance` that between seeds. `lasting` is the
    variance of their mean that no number of seeds removes, and `parts` the number of parts of the
    test rows from which that is known, if it is.
    """

    weight: float
    seeds: int
    variance: float
    lasting: float
    parts: float = np.inf


def case_means(wide: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    """Each case's mean over seeds, so that cases with more seeds do not weigh more."""
    return wide.groupby(CASE, sort=False).mean()


def estimate(values: pd.Series, parts: pd.DataFrame | None = None, rivals: int = 1) -> Estimate:
    """The mean over cases of a column of `paired`, or of a difference between two.

    Variants of one size are averaged seed by seed. Seeds overlap, so their variance is inflated as
    by Nadeau and Bengio (2003). Sizes of one table count as fully correlated, and tables as
    independent. Where all seeds test the same rows, `parts` has the values on each part of those
    rows, and the variance between parts takes the overlap's place. The intervals of so many
    `rivals` hold together (Bonferroni).
    """
    cases = case_means(values)
    mean, tables, by_table = float(cases.mean()), [], {}
    for _, table in values.groupby("table", sort=False):
        name = " and ".join(table.index.unique("dataset"))
        by_table[name] = float(case_means(table).mean())
        tables.append([_size(rows, parts, len(cases)) for _, rows in table.groupby("n_samples")])
    by_table = by_table if len(by_table) > 1 else {}
    if not all(size.seeds >= MIN_SEEDS and size.lasting >= 0 for each in tables for size in each):
        return Estimate(mean, np.nan, np.nan, by_table=by_table)

    def with_more_seeds(count: int) -> Estimate:
        half = _half_width(tables, count, 1 - 0.025 / rivals)
        return Estimate(mean, mean - half, mean + half, with_more_seeds, by_table)

    return with_more_seeds(0)


def _size(values: pd.Series, parts: pd.DataFrame | None, cases: int) -> _Size:
    by_seed, overlap = values.groupby("seed").mean(), values.index.get_level_values("overlap").max()
    size = _Size(len(case_means(values)) / cases, len(by_seed), by_seed.var(), np.nan)
    if overlap < 1:
        return size._replace(lasting=size.variance * overlap / (1 - overlap))
    if parts is None:
        return size
    by_part = parts.reindex(values.index).mean().dropna()
    return size._replace(lasting=by_part.sem() ** 2, parts=len(by_part))


def _half_width(tables: Sequence[Sequence[_Size]], more_seeds: int, level: float) -> float:
    """With Welch's degrees of freedom."""
    variance = welch = 0.0
    for sizes in tables:
        errors = (
            s.weight * (s.variance / (s.seeds + more_seeds) + s.lasting) ** 0.5 for s in sizes
        )
        own = sum(errors) ** 2
        variance += own
        welch += own**2 / min(_freedom(size, more_seeds) for size in sizes)
    return float(special.stdtrit(variance**2 / welch, level) * variance**0.5) if welch else 0.0


def _freedom(size: _Size, more_seeds: int) -> float:
    seeds = size.seeds + more_seeds
    of_seeds = size.variance / seeds
    if np.isinf(size.parts) or not of_seeds + size.lasting:
        return seeds - 1
    return (of_seeds + size.lasting) ** 2 / (
        of_seeds**2 / (seeds - 1) + size.lasting**2 / (size.parts - 1)
    )

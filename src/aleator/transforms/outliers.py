"""What extreme values would spoil: a column's scale, its limits, and which targets to believe."""

import numpy as np

from aleator.core.arrays import Array
from aleator.core.seeds import subsample
from aleator.transforms.limits import Limits
from aleator.transforms.scaling import Scaling

# The 10 % and 90 % points of a standard Gaussian are this far apart.
_DECILE_RANGE = 2.563
_NEIGHBOURS = 7


def robust_scaling(values: Array) -> Scaling:
    """The median, and the standard deviation that the quartiles imply.

    A column that is mostly one value falls back on its deciles, and then on its plain spread.
    """
    low, lower, median, upper, high = np.quantile(values, [0.1, 0.25, 0.5, 0.75, 0.9], axis=0)
    scale = np.where(high > low, (high - low) / _DECILE_RANGE, Scaling.standard(values).scale)
    return Scaling(np.asarray(median), np.where(upper > lower, (upper - lower) / 1.349, scale))


def fences(x: Array, reach: float) -> Limits:
    """Each column's limits: `reach` times further from its median than its deciles are.

    So a column with light tails is not clipped at all, and one with wild values is clipped hard.
    """
    low, median, high = np.quantile(x, [0.1, 0.5, 0.9], axis=0)
    lower = np.where(low < median, median - reach * (median - low), -np.inf)
    upper = np.where(high > median, median + reach * (high - median), np.inf)
    return Limits(
        np.where(x.min(axis=0) < lower, lower, -np.inf),
        np.where(x.max(axis=0) > upper, upper, np.inf),
    )


def wild_targets(x: Array, y: Array) -> Array:
    """Rows whose target is far from the bulk of all targets, and from its neighbours' too.

    The second test spares the large values that the inputs explain.
    """
    low, median, high = np.quantile(y, [0.1, 0.5, 0.9])
    spread = (high - low) / _DECILE_RANGE
    wild = (
        np.abs(y - median) > 5 * spread
        if spread > 0 and len(y) > 4 * _NEIGHBOURS
        else np.zeros(len(y), bool)
    )
    suspects = np.flatnonzero(wild)
    if len(suspects):
        from sklearn.neighbors import NearestNeighbors  # slow to import, and seldom needed

        near = y[NearestNeighbors().fit(x).kneighbors(x[suspects], _NEIGHBOURS + 1)[1][:, 1:]]
        usual = np.median(near, axis=1)
        local = 1.48 * np.median(np.abs(near - usual[:, None]), axis=1)
        wild[suspects] = np.abs(y[suspects] - usual) > 5 * np.maximum(local, spread)
    return wild


def is_two_sided(errors: Array, least: int) -> bool:
    return bool(min((errors > 0).sum(), (errors < 0).sum()) >= max(least, 0.15 * len(errors)))


def within_tail(x: Array, y: Array, suspects: Array, seed: int) -> Array:
    """Which of the suspects are data: rare events that the inputs foretell, or the end of a tail.

    `y` is behind its link, if it has one. Noise that is wild both ways is no tail.
    """
    from scipy.stats import binom
    from sklearn.neighbors import NearestNeighbors

    count, sample = suspects.sum(), subsample(len(y), 5000, seed, "tail rows")
    search = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1).fit(x)
    near = search.kneighbors(x[suspects], return_distance=False)[:, 1:]
    copies = (x[near] == x[suspects][:, None]).all(axis=2) & (y[near] == y[suspects, None])
    # Each pair is counted from both of its ends.
    pairs, tries = (suspects[near] & ~copies).sum() // 2, (~copies).sum() // 2
    if binom.sf(pairs - 1, tries, count / len(y)) < 1e-3 and pairs > 2 * tries * count / len(y):
        return suspects
    excess = y[suspects] - np.median(y[near], axis=1)
    if is_two_sided(excess, least=1):
        return np.zeros(len(y), bool)
    usual = y[sample] - np.median(
        y[search.kneighbors(x[sample], return_distance=False)[:, 1:]], axis=1
    )
    spared = np.zeros(len(y), bool)
    for side in (-1, 1):
        # An exponential tail through these points has a row beyond its end in one table of fifty.
        inner, outer = np.quantile(side * usual, [0.75, 0.9])
        end = outer + (outer - inner) * np.log(5 * len(y)) / np.log(2.5)
        spared[suspects] |= (side * excess > 0) & (side * excess < end)
    return spared


def resolution(y: Array) -> float:
    """Half the usual step of a target that takes few values, such as a score; zero for others.

    A density narrower than this would be a spike that earns a log score without limit.
    """
    values = np.unique(y)
    if not 1 < len(values) < len(y) / 2:
        return 0.0
    # A few wild targets may be most of the different values, so the bulk's gaps set a limit.
    low, high = np.quantile(y, [0.1, 0.9], method="nearest")
    widest = np.diff(values[(low <= values) & (values <= high)]).max() if high > low else np.inf
    return float(min(np.median(np.diff(values)), widest) / 2)


def outskirts(x: Array) -> Limits:
    """One range beyond each column's range. A line is not followed further than that."""
    return Limits(x.min(axis=0) - np.ptp(x, axis=0), x.max(axis=0) + np.ptp(x, axis=0))

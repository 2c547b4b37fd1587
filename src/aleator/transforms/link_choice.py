"""Choosing the target's link by the score of a quick pilot model on rows that it left out.

The pilot is linear in the target: trees that are grown once on its ranks, and Gaussian processes
whose kernels are factorised once. So each further link costs only a few matrix products.
"""

from collections.abc import Iterator
from dataclasses import replace

import joblib
import numpy as np

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import derive_seed, subsample
from aleator.distributions.link import Link
from aleator.transforms.life_regression import fit_life
from aleator.transforms.outliers import is_two_sided, wild_targets
from aleator.transforms.warping import Warp

_MIN_ROWS, _MAX_ROWS, _TREES = 20, 600, 60
_NOISES = 10.0 ** np.arange(-5, 1.6, 0.5)
# The pilot's errors are Student-t with these degrees of freedom, so that typos choose no link.
_DF = 5.0
# In nats a row: what a link must gain, beyond the standard error of its gain.
_MIN_GAIN = 0.02
# In nats: what censored rows must say against a logarithm.
_LOG_ODDS = 4.0
_chosen: dict[str, Link] = {}


def named_link(name: str, y: Array, low: float, high: float) -> Link:
    """ "none", "log" or "logit". A logarithm is of the distance from a bound, or else from zero."""
    if name == "none":
        return Link.of(low=low, high=high)
    if name == "logit" and np.isinf([low, high]).any():
        raise InputError('The link "logit" needs both bounds. Give them, such as bounds=(0, 100).')
    if name == "logit":
        below, above = low, high
    elif np.isinf(low) and np.isfinite(high) and y.min() < 0:
        below, above = -np.inf, high
    else:
        below = low = low if np.isfinite(low) else 0.0
        above = np.inf
    if y.min() < below:
        raise InputError(f'The link "log" needs targets of at least 0, and got {y.min():g}.')
    return Link.of(below, above, _widths(y, below, above)[0], low, high)


def choose_link(x: Array, y: Array, low: float, high: float, seed: int) -> Link:
    """`x` is standardised. Models that are compared on the same rows share the work."""
    key = joblib.hash((x, y, low, high, seed))
    if key not in _chosen:
        _chosen[key] = _choose_link(x, y, low, high, seed)
    return _chosen[key]


def _choose_link(x: Array, y: Array, low: float, high: float, seed: int) -> Link:
    straight = Link.of(low=low, high=high)
    distinct = np.sort(np.unique(np.column_stack([x, y]), axis=0, return_index=True)[1])
    sample = subsample(distinct, _MAX_ROWS, seed, "link rows")
    if len(sample) < _MIN_ROWS or len(np.unique(y[sample])) < 5:
        return straight
    inputs, target = Warp.learn(x[sample]).apply(x[sample]), y[sample]
    tame = ~wild_targets(inputs, target)
    # Noise that is wild both ways is no skew, and a link would only hide it from screening.
    if is_two_sided(target[~tame] - np.median(target), least=2):
        return straight
    links = list(_candidates(y, target[tame], low, high))
    pilot = Pilot(inputs[tame], target[tame], seed)
    base = pilot.nll(straight)
    if not links:
        return straight
    gains = np.array([base - pilot.nll(link) for link in links])
    best = int(gains.mean(axis=1).argmax())
    sure = gains[best].mean() - gains[best].std() / np.sqrt(len(base))
    return links[best] if sure > _MIN_GAIN else straight


def choose_censored_link(rows: Observations, low: float, high: float, seed: int) -> Link:
    """A logarithm or none, by the evidence of life regressions. `rows.x` is standardised.

    The hidden tail cannot tell finer links apart. Lives and concentrations are mostly logarithmic.
    """
    straight = Link.of(low=low, high=high)
    least = low if np.isfinite(low) else 0.0
    if rows.y.min() <= least:
        return straight
    # Detection limits hide values that are far below any that was seen.
    width = (rows.y.min() - least) / (1e4 if (rows.sides < 0).any() else 100)
    bent = Link.of(least, high if np.isfinite(low) else np.inf, width, least, high)
    rows = rows.sampled(_MAX_ROWS, seed, "link rows")
    measured = rows.counts * (rows.sides == 0)
    gain = measured @ np.log(bent.slope(rows.y)) - fit_life(rows, seed)["evidence"][0]
    gain += fit_life(replace(rows, y=bent.forward(rows.y)), seed)["evidence"][0]
    return bent if gain > -_LOG_ODDS else straight


def _candidates(y: Array, tame: Array, low: float, high: float) -> Iterator[Link]:
    below = low if np.isfinite(low) else 0.0 if y.min() > 0 else -np.inf
    above = high if np.isfinite(high) else 0.0 if y.max() < 0 else np.inf
    for pair in dict.fromkeys([(below, np.inf), (-np.inf, above), (below, above)]):
        if np.isfinite(pair).any():
            yield from (Link.of(*pair, width, low, high) for width in _widths(y, *pair))
    # Skew that no bound explains. The width is large, since values lie on both sides of the anchor.
    first, last = np.quantile(tame, [0.02, 0.98])
    for width in np.subtract(*np.quantile(tame, [0.9, 0.1])) * np.array([0.1, 0.3]):
        if width > 0 and np.isinf(low):
            yield Link.of(first, np.inf, width, low, high)
        if width > 0 and np.isinf(high):
            yield Link.of(-np.inf, last, width, low, high)


def _widths(y: Array, below: float, above: float) -> list[float]:
    """From one that makes a true logarithm or logit, to one that leaves most values straight."""
    distance = np.minimum(y - below, above - y)
    inside = distance[distance > 0] if distance.max() > 0 else np.ones(1)
    least = inside.min() / (10 if distance.min() > 0 else 1)
    return list(dict.fromkeys([least, *np.quantile(inside, [0.1, 0.3, 0.6, 0.85])]))


class Pilot:
    def __init__(self, x: Array, y: Array, seed: int) -> None:
        from sklearn.ensemble import ExtraTreesRegressor  # slow to import

        self.y, rows = y, len(y)
        forest = ExtraTreesRegressor(
            _TREES,
            min_samples_leaf=2,
            max_features=min(x.shape[1], 30),
            bootstrap=True,
            random_state=derive_seed(seed, "link trees"),
        ).fit(x, np.argsort(np.argsort(y)))
        self.trees = np.zeros((rows, rows))
        for leaf, drawn in zip(forest.apply(x).T, forest.estimators_samples_, strict=True):
            counts = np.bincount(drawn, minlength=rows)
            shared = (leaf[counts == 0, None] == leaf) * counts
            self.trees[counts == 0] += shared / shared.sum(axis=1, keepdims=True)
        self.trees /= np.maximum(self.trees.sum(axis=1, keepdims=True), 1e-9)
        scaled = x * np.sqrt(forest.feature_importances_)
        linear = scaled @ scaled.T
        squares = np.maximum(np.diag(linear)[:, None] + np.diag(linear) - 2 * linear, 0)
        kernels = [linear, *(linear + np.exp(-squares / length) for length in (0.5, 4.0))]
        self.spectra = [np.linalg.eigh(kernel + 1) for kernel in kernels]

    def errors(self, z: Array) -> Array:
        """Of each row's prediction from the others, by the best GP, the trees or their blend."""
        z = z - np.median(z)
        choices = []
        for values, vectors in self.spectra:
            inverse = 1 / (np.maximum(values, 0)[:, None] + _NOISES)
            choices.append(vectors @ (inverse * (z @ vectors)[:, None]) / (vectors**2 @ inverse))
        gp = _smallest(np.hstack(choices))
        share = np.linspace(0, 1, 5)
        return _smallest(np.outer(gp, share) + np.outer(z - self.trees @ z, 1 - share))

    def nll(self, link: Link) -> Array:
        """Of each row, in the target's units and up to a constant."""
        squares = self.errors(link.forward(self.y)) ** 2
        variance = np.median(squares) + 1e-12 * squares.mean() + 1e-300
        for _ in range(15):
            variance = np.mean(squares * (_DF + 1) / (_DF + squares / variance)) + 1e-300
        fit = (_DF + 1) * np.log1p(squares / variance / _DF) + np.log(variance)
        return fit / 2 - np.log(link.slope(self.y))


def _smallest(errors: Array) -> Array:
    return errors[:, np.abs(errors).mean(axis=0).argmin()]

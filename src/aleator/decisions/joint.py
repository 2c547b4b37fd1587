"""Several targets: each one's own distribution, and a Gaussian copula between their errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from aleator.core.arrays import Array, chunks
from aleator.core.errors import InputError, suggestion
from aleator.distributions.censoring import above
from aleator.distributions.components import check_draws
from aleator.distributions.predictive import Predictive

# By target: the lowest and highest acceptable value, with None for an open side.
Requirements = Mapping[str, tuple[float | None, float | None]]

_POINTS, _CHUNK_ROWS, _AT_ONCE = 1024, 512, 8192


@dataclass(frozen=True)
class Joint:
    """What a model believes about several targets. `joint[name]` is one target's `Predictive`.

    `correlations` are those of the normal scores of their errors, in the order of `targets`, and
    `level` says which of them holds for each row. The last is that of all training rows.
    """

    targets: Mapping[str, Predictive]
    correlations: Array
    level: Array

    @property
    def correlation(self) -> Array:
        return self.correlations[-1]

    def __getitem__(self, name: str) -> Predictive:
        if name not in self.targets:
            hint = suggestion(str(name), map(str, self.targets))
            raise InputError(f'There is no target "{name}". {hint}')
        return self.targets[name]

    def __len__(self) -> int:
        return len(next(iter(self.targets.values())))

    @property
    def mean(self) -> Array:
        """The means, shape (rows, targets)."""
        return np.column_stack([each.mean for each in self.targets.values()])

    def sample(self, count: int, random_state: Any = None) -> Array:
        """Random targets, shape (rows, count, targets). Rows are drawn independently."""
        check_draws(len(self) * len(self.targets), count)
        rng = np.random.default_rng(random_state)
        scores = rng.normal(size=(len(self), count, len(self.targets)))
        levels = np.clip(
            ndtr(scores @ np.linalg.cholesky(self.correlations)[self.level].swapaxes(1, 2)),
            1e-12,
            1 - 1e-12,
        )
        pairs = zip(self.targets.values(), np.moveaxis(levels, 2, 0), strict=True)
        return np.stack([_quantiles(each, at) for each, at in pairs], axis=2)

    def probability(self, limits: Requirements) -> Array:
        """The probability of meeting all limits at once.

        Each is (lowest, highest) under its target's name, with None for an open side.
        """
        if not limits:
            raise InputError('Give at least one limit, such as {"strength": (900, None)}.')
        lower, upper = np.stack(
            [_scores(self[name], name, ends) for name, ends in limits.items()], 2
        )
        index = [list(self.targets).index(name) for name in limits]
        result = np.empty(len(self))
        for level in np.unique(self.level):
            factor = np.linalg.cholesky(self.correlations[level][np.ix_(index, index)])
            for rows in chunks(np.flatnonzero(self.level == level), _CHUNK_ROWS):
                result[rows] = _within(lower[rows], upper[rows], factor)
        return result


def _quantiles(predictive: Predictive, levels: Array) -> Array:
    """Shape (rows, levels), with each row's own levels."""
    step, rows = max(1, _AT_ONCE // len(levels)), np.arange(len(levels))
    blocks = np.split(levels, range(step, levels.shape[1], step), axis=1)
    return np.hstack(
        [predictive[rows.repeat(len(b.T))].quantile(b.ravel()).reshape(b.shape) for b in blocks]
    )


def _scores(predictive: Predictive, name: str, ends: tuple[float | None, float | None]) -> Array:
    """The normal scores between which the target meets its limits, which belong to the range."""
    if not isinstance(ends, Sequence | np.ndarray) or len(ends) != 2:
        raise InputError(f'The limits of "{name}" must be a pair, such as (900, None), not {ends}.')
    low, high = -np.inf if ends[0] is None else ends[0], np.inf if ends[1] is None else ends[1]
    if not low <= high:
        raise InputError(f'The limits of "{name}" are (lowest, highest), not ({low}, {high}).')
    scores = np.full((2, len(predictive)), [[low], [high]], dtype=float)
    for side, value in enumerate((np.nextafter(low, -np.inf), high)):
        if np.isfinite(scores[side, 0]):
            below = predictive.cdf(value)
            scores[side] = np.where(below < 0.5, ndtri(below), -ndtri(above(predictive, value)))
    return scores


def _within(lower: Array, upper: Array, factor: Array) -> Array:
    """Genz's (1992) integral on fixed points. SciPy's takes one row at a time, and new points."""
    points = qmc.Sobol(len(factor), seed=0).random(_POINTS if len(factor) > 1 else 1)
    drawn, share = np.zeros((len(lower), *points.shape)), np.ones((len(lower), len(points)))
    for index, row in enumerate(factor):
        a, b = ((ends[:, index, None] - drawn @ row) / row[index] for ends in (lower, upper))
        # Mirrored into the lower tail, where small probabilities keep their digits.
        sign = np.where(a > 0, -1, 1)
        start, width = ndtr(sign * a), ndtr(sign * b) - ndtr(sign * a)
        share *= np.abs(width)
        drawn[..., index] = sign * np.clip(ndtri(start + width * points[:, index]), -38, 38)
    return share.mean(axis=1)

"""How the training inputs go together: what a missing one could be, and which rows are novel."""

from functools import cached_property

import numpy as np

from aleator.core.arrays import Array
from aleator.core.seeds import subsample
from aleator.transforms.scaling import Scaling

DRAWS = 32
_MAX_ROWS, _FOLDS, _NEIGHBOURS = 1000, 5, 96
# The share of rows like the training rows that each of the two tests of novelty marks.
_FALSE_ALARMS = 0.01


def sample_reference(x: Array, seed: int) -> Array:
    return x[subsample(len(x), _MAX_ROWS, seed, "reference")]


class Reference:
    """Each input as a ridge regression on the others and their squares, with held-out errors."""

    def __init__(self, x: Array) -> None:
        distinct = np.unique(np.nan_to_num(x, nan=np.inf), axis=0, return_index=True)[1]
        self.known = ~np.isnan(x)
        self.median = np.nanmedian(np.where(self.known.any(axis=0), x, 0), axis=0)
        self.x = np.where(self.known, x, self.median)
        self.inputs = x.shape[1]
        self.binary = np.array([len(np.unique(column)) <= 2 for column in self.x.T])
        self.squared = np.flatnonzero(~self.binary & (len(x) >= 10 * self.inputs))
        self.scaling = Scaling.standard(self.x)
        self.term_scaling = Scaling.standard(self._raw_terms(self.x))
        self.terms = self._terms(self.x)
        self.distinct = self.terms[distinct, : self.inputs]
        self.fold = np.arange(len(x)) % min(_FOLDS, len(x))

    def completions(self, x: Array, ranges: Array | None = None) -> Array:
        """Shape (rows, DRAWS, inputs): equally likely values for the gaps, given the rest.

        A gap with a range takes the training values in that range, or else its nearer end.
        """
        result = np.repeat(x[:, None], DRAWS, axis=1)
        patterns, pattern = np.unique(np.isnan(x), axis=0, return_inverse=True)
        for index, missing in enumerate(patterns):
            rows = np.flatnonzero(pattern == index)
            if missing.any():
                at = np.ix_(rows, np.arange(DRAWS), np.flatnonzero(missing))
                result[at] = self._draws(x[rows], missing)
        if ranges is None:
            return result
        for row, column in np.argwhere(np.isnan(x) & np.isfinite(ranges).any(axis=2)):
            seen, (low, high) = self.x[self.known[:, column], column], ranges[row, column]
            inside = seen[(low <= seen) & (seen <= high)]
            inside = inside if len(inside) else np.clip(self.median[[column]], low, high)
            result[row, :, column] = np.quantile(inside, (np.arange(DRAWS) + 0.5) / DRAWS)
        return result

    def unlikeness(self, x: Array) -> Array:
        """Above 1 for a novel row: one far from all others, or with an input that is unexpected."""
        gaps, scores = np.isnan(x).any(axis=1), np.empty(len(x))
        scores[~gaps] = self._unlikeness(x[~gaps])
        # A row with gaps is novel only if it is whatever they hold.
        completed = self.completions(x[gaps]).swapaxes(0, 1)[2::4]
        scores[gaps] = np.min([self._unlikeness(each) for each in completed], axis=0)
        return scores

    def _unlikeness(self, x: Array) -> Array:
        terms, (usual, limit) = self._terms(x), self._surprise_limits
        surprise = np.abs(self._errors_of_each(terms, self._precisions[-1])) / usual
        distance = _nearest(terms[:, : self.inputs], self.distinct, 0) / self._distance_limit
        return np.maximum(distance, surprise[:, ~self.binary].max(axis=1, initial=0) / limit)

    def _draws(self, x: Array, missing: Array) -> Array:
        count = missing.sum()
        hidden = np.flatnonzero(np.concatenate([missing, missing[self.squared]]))
        terms = self._terms(np.where(missing, self.median, x))
        expected = (terms[:, hidden] - _errors(terms, self._precisions[-1], hidden))[:, :count]
        errors = np.empty((len(self.x), count))
        for fold, precision in enumerate(self._precisions[:-1]):
            held = self.fold == fold
            errors[held] = _errors(self.terms[held], precision, hidden)[:, :count]
        whole = self.known[:, missing].all(axis=1)
        donors = np.flatnonzero(whole) if whole.sum() >= DRAWS else np.arange(len(self.x))
        actual = self.terms[donors][:, hidden[:count]]
        # The errors of rows with a like expectation, evenly along their main direction.
        distances = _squared_distances(expected, actual - errors[donors])
        near = np.argsort(distances, axis=1, kind="stable")[:, : max(_NEIGHBOURS, len(donors) // 4)]
        main = errors[donors] @ np.linalg.svd(errors[donors], full_matrices=False)[2][0]
        near = np.take_along_axis(near, np.argsort(main[near], axis=1, kind="stable"), axis=1)
        chosen = donors[near[:, ((np.arange(DRAWS) + 0.5) * near.shape[1] / DRAWS).astype(int)]]
        drawn = (expected[:, None] + errors[chosen]) * self.scaling.scale[missing]
        seen = self.x[:, missing]
        drawn = np.clip(drawn + self.scaling.centre[missing], seen.min(axis=0), seen.max(axis=0))
        # Labels must stay labels, so they are the donor's own.
        return np.where(self.binary[missing], seen[chosen], drawn)

    def _raw_terms(self, x: Array) -> Array:
        z = np.clip(self.scaling.apply(x), -1e6, 1e6)
        return np.hstack([z, z[:, self.squared] ** 2])

    def _terms(self, x: Array) -> Array:
        return self.term_scaling.apply(self._raw_terms(x))

    @cached_property
    def _precisions(self) -> list[Array]:
        """Without each fold, and last of all rows."""
        rows, terms = self.terms.shape
        ridge = max(1e-5, (terms / rows) ** 2) * np.eye(terms)
        parts = [self.terms[self.fold != fold] for fold in range(self.fold.max() + 2)]
        return [np.linalg.inv(part.T @ part / max(len(part), 1) + ridge) for part in parts]

    def _errors_of_each(self, terms: Array, precision: Array) -> Array:
        """Of each input, when it and its square are left out."""
        product = terms @ precision
        errors = product[:, : self.inputs] / precision.diagonal()[: self.inputs]
        one, two = self.squared, self.inputs + np.arange(len(self.squared))
        a, b, c = precision[one, one], precision[one, two], precision[two, two]
        errors[:, one] = (c * product[:, one] - b * product[:, two]) / (a * c - b**2)
        return errors

    @cached_property
    def _surprise_limits(self) -> tuple[Array, float]:
        errors = np.empty(self.x.shape)
        for fold, precision in enumerate(self._precisions[:-1]):
            held = self.fold == fold
            errors[held] = np.abs(self._errors_of_each(self.terms[held], precision))
        errors[~self.known.all(axis=1) & (self.known.all(axis=1).sum() >= DRAWS)] = np.nan
        errors = errors[~np.isnan(errors[:, 0])]
        usual = np.maximum(np.quantile(errors, 0.95, axis=0), 1e-3)
        return usual, _limit((errors / usual)[:, ~self.binary].max(axis=1, initial=0))

    @cached_property
    def _distance_limit(self) -> float:
        return _limit(_nearest(self.distinct, self.distinct, min(1, len(self.distinct) - 1)))


def _errors(terms: Array, precision: Array, hidden: Array) -> Array:
    """Of the hidden terms, when they are predicted from the others."""
    return np.linalg.solve(precision[np.ix_(hidden, hidden)], precision[hidden] @ terms.T).T


def _squared_distances(a: Array, b: Array) -> Array:
    return np.maximum((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T, 0)


def _nearest(a: Array, b: Array, skipped: int) -> Array:
    if skipped:
        return np.sqrt(np.partition(_squared_distances(a, b), skipped, axis=1)[:, skipped])
    rest = np.column_stack([a, np.ones(len(a))]) @ np.vstack([-2 * b.T, (b**2).sum(axis=1)])
    return np.sqrt(np.maximum(rest.min(axis=1) + (a**2).sum(axis=1), 0))


def _limit(held_out: Array) -> float:
    """With a margin, which matters when the rows are too few to show so rare a value."""
    return float(np.quantile(held_out, 1 - _FALSE_ALARMS, method="higher")) * 1.05 + 1e-6

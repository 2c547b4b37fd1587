"""Choosing the next tests from a table of candidates."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.stats import rankdata

from aleator.core.arrays import Array, in_chunks
from aleator.core.errors import InputError, suggestion
from aleator.core.seeds import stream, subsample
from aleator.decisions.beliefs import DRAWS, Beliefs, ignorance_and_noise
from aleator.fitting.model import FittedModel
from aleator.transforms.scaling import Scaling

GOALS = ("maximize", "minimize", "learn", "meet")
# Joint draws are of so many candidates, and of so many of the best tested rows.
_SHORTLIST, _RIVALS = 800, 100
# A candidate waits for those that are so many times as likely to meet the limits.
_LIKELIER = 2
# So does one within this share of the typical distance from an earlier pick.
_NEAR_COPY = 0.06


def check_request(count: int, goal: str, candidates: int) -> None:
    if goal not in GOALS:
        raise InputError(f'The goal cannot be "{goal}". {suggestion(str(goal), GOALS)}')
    if not 1 <= count <= candidates:
        raise InputError(f"The count must be from 1 to the {candidates:,} candidates, not {count}.")


def choose(
    fitted: FittedModel, x: Array, count: int, goal: str, feasible: Array, were_feasible: Array
) -> Array:
    """Rows of `x`, best first. The last two are probabilities, for `x` and for the tested rows."""
    tested, sign = fitted.sample.rows.x, -1 if goal == "minimize" else 1
    # A gap widens the prediction, which would pass for promise, but such a test cannot be run.
    is_incomplete = (np.isnan(x) & ~np.isnan(tested).any(axis=0)).any(axis=1)
    known = {row.tobytes() for row in tested + 0.0}
    is_repeat = np.array([goal != "learn" and row.tobytes() in known for row in x + 0.0])
    is_copy = np.ones(len(x), bool)
    is_copy[np.unique(np.nan_to_num(x, nan=np.inf), axis=0, return_index=True)[1]] = False
    turn = 4 * is_incomplete + 2 * is_repeat + is_copy
    if goal == "meet":
        return np.lexsort((-feasible, turn))[:count]

    def promise(rows: Array) -> Array:
        predicted = fitted.predict(rows)
        if goal == "learn":
            return np.divide(*ignorance_and_noise(predicted))
        return sign * predicted.quantile(0.5 + sign * 0.4)

    is_unlikely = _LIKELIER * feasible < feasible[turn == turn.min()].max()
    order = np.lexsort((-in_chunks(promise, x), np.where(is_unlikely, -feasible, -1), turn))
    listed = _shortlist(order, int(((turn == turn.min()) & ~is_unlikely).sum()), fitted)
    search: _Search
    if goal == "learn":
        search = _Learning(Beliefs.of(fitted, x[listed]), feasible[listed])
    else:
        passed = np.flatnonzero(were_feasible >= 0.5)
        rivals = tested[passed[np.argsort(-sign * fitted.sample.rows.y[passed])[:_RIVALS]]]
        search = _Improving(
            Beliefs.of(fitted, np.vstack([x[listed], rivals])), feasible[listed], sign
        )
    points = fitted.preprocessing.apply(np.vstack([x[listed], tested]))
    points = Scaling.standard(points).apply(points)
    near = _NEAR_COPY * np.sqrt(2 * points.var(axis=0).sum())
    picks, is_open, is_near = [], np.ones(len(listed), bool), np.zeros(len(listed), bool)
    for _ in range(min(count, len(listed))):
        is_next = is_open & (turn[listed] == turn[listed][is_open].min())
        is_next &= _LIKELIER * feasible[listed] >= feasible[listed][is_next].max()
        is_next &= ~is_near | is_near[is_next].all()
        pick = int(np.where(is_next, search.values(), -np.inf).argmax())
        search.take(pick)
        is_open[pick] = False
        is_near |= np.linalg.norm(points[: len(listed)] - points[pick], axis=1) < near
        picks.append(listed[pick])
    return np.append(picks, order[~np.isin(order, picks)])[:count]


def _shortlist(order: Array, wanted: int, fitted: FittedModel) -> Array:
    """Half are the most promising, which may be alike. The rest are any of the first `wanted`."""
    if wanted <= _SHORTLIST:
        return order[:_SHORTLIST]
    best, others = np.split(order[:wanted], [_SHORTLIST // 2])
    return np.append(best, others[subsample(len(others), len(best), fitted.sample.seed, "listed")])


class _Search(ABC):
    @abstractmethod
    def values(self) -> Array:
        """What each candidate would add to the picks so far."""

    @abstractmethod
    def take(self, pick: int) -> None: ...


class _Improving(_Search):
    """The batch's best, over joint draws. It counts by rank, so that no long tail decides.

    The beliefs are of the candidates, and then of the tested rows that they have to beat.
    """

    def __init__(self, beliefs: Beliefs, feasible: Array, sign: int) -> None:
        drawn = sign * beliefs.draws()
        ranks, rivals = np.split(rankdata(drawn, axis=0) / len(drawn), [len(feasible)])
        passes = stream(beliefs.seed, "limits").random((len(feasible), DRAWS)) < feasible[:, None]
        self.ranks, self.best = ranks * passes, rivals.max(axis=0, initial=0)
        # Among candidates that no draw favours, the one that comes closest.
        self.closeness = 1e-9 * ranks.mean(axis=1) * feasible

    def values(self) -> Array:
        return np.maximum(self.ranks - self.best, 0).mean(axis=1) + self.closeness

    def take(self, pick: int) -> None:
        self.best = np.maximum(self.best, self.ranks[pick])


class _Learning(_Search):
    """The information in a test, given the earlier picks."""

    def __init__(self, beliefs: Beliefs, feasible: Array) -> None:
        ignorance, self.noise = ignorance_and_noise(beliefs.predicted)
        self.covariance = beliefs.correlation * np.sqrt(np.outer(ignorance, ignorance))
        self.feasible = np.maximum(feasible, 1e-300)

    def values(self) -> Array:
        return self.feasible * np.log1p(self.covariance.diagonal().clip(0) / self.noise)

    def take(self, pick: int) -> None:
        across = self.covariance[pick].copy()
        self.covariance -= np.outer(across, across) / (across[pick] + self.noise[pick])

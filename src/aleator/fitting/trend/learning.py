"""Learning the index and the outer slopes, by a Bayesian regression that heeds censored rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.fitting.trend.index import Index
from aleator.fitting.trend.laws import (
    LEAST_DISTANCE,
    Known,
    from_coordinates,
    to_coordinates,
)
from aleator.fitting.trend.ordering import Trend
from aleator.transforms.imputation import Imputation
from aleator.transforms.life_regression import SHAPES, laplace
from aleator.transforms.scaling import Scaling

_PIECES, _RUNS, _EVEN_STATIONS = 8, 16, 5
_MIN_ROWS, _MAX_ROWS, _MAX_OTHERS, _MAX_BATCHES = 4, 3000, 30, 60
# Prior standard deviations for a standardised target: of the rise over an input's tested range and
# of a piece's departure from it; of another input's slope, its square's, and its effect on a rise.
_RISE, _BEND, _OTHER, _SQUARE, _CROSSED = 20.0, 0.2, 1.0, 0.1, 0.3
_BATCH_EFFECTS, _LEAST_SLOPE = (0.05, 0.15, 0.5), 0.05
# The rows contradict a law by so many nats of evidence, and a direction by so many standard errors.
_AGAINST_LAW, _AGAINST_DIRECTION = 3.0, 3.0


class _Posterior(NamedTuple):
    """Of the coefficients. Its covariance allows for a noise that few rows leave in doubt."""

    evidence: float
    mean: Array
    covariance: Array
    freedom: float

    def of(self, contrasts: Array) -> tuple[Array, Array]:
        """The means and standard deviations of sums of the coefficients."""
        return contrasts @ self.mean, np.sqrt(np.vecdot(contrasts @ self.covariance, contrasts))


class _Regression:
    """The target on broken lines in the known inputs, on the other inputs and on the batches."""

    def __init__(self, rows: Observations, known: Sequence[Known], index: Index) -> None:
        self.target = Scaling.standard(rows.y, rows.weights)
        self.rows = replace(rows, y=self.target.apply(rows.y))
        coordinates, corners = index.coordinates(rows.x), index.corners
        self.spans, widths = np.ptp(corners, axis=1), np.diff(corners)
        lines = (coordinates - coordinates.mean(axis=0)) / self.spans
        pieces = ((coordinates[..., None] - corners[:, :-1]) / widths).clip(0, 1)
        others = _other_inputs(self.rows, index.columns)
        groups = np.zeros(len(rows)) if rows.groups is None else rows.groups
        batches = np.unique(groups, return_counts=True)
        blocks = {
            "level": np.ones((len(rows), 1)),
            "lines": lines,
            "pieces": (pieces - pieces.mean(axis=0)).reshape(len(rows), -1),
            "others": others,
            "squares": np.minimum(others**2, 9) - 1,
            "crossed": (lines[..., None] * others[:, None]).reshape(len(rows), -1),
            "batches": groups[:, None] == batches[0][np.argsort(-batches[1])[:_MAX_BATCHES]],
        }
        self.design, self.others = np.hstack(list(blocks.values())), others
        self.block = np.repeat(list(blocks), [each.shape[1] for each in blocks.values()])
        # Sums of the coefficients: each line's rise over its range, and that of each of its pieces.
        unit = np.eye(len(self.block))
        self.rises = unit[self.block == "lines"]
        self.piece_rises = unit[self.block == "pieces"].reshape(len(known), _PIECES, -1)
        self.piece_rises += (widths / self.spans[:, None])[..., None] * self.rises[:, None]
        self.prior = {"level": 5.0, "lines": _RISE, "others": _OTHER, "squares": _SQUARE}

    def fit(self, may_bend: Array, **prior: float) -> _Posterior:
        widths = np.array([(self.prior | prior).get(name, 0.0) for name in self.block])
        widths[self.block == "pieces"] = _BEND * may_bend.repeat(_PIECES)
        noise = np.ones((len(self.rows), 1))
        evidence, mean, covariance = laplace(
            self.rows, self.design, noise, SHAPES[0], np.append(widths, 3.0)
        )
        covariance, used = covariance[:-1, :-1], widths > 0
        learned = (1 - covariance.diagonal()[used] / widths[used] ** 2).sum()
        measured = self.rows.counts @ (self.rows.sides == 0)
        freedom = max(measured - learned, 2.5)
        return _Posterior(evidence, mean[:-1], covariance * max(measured / freedom, 1), freedom)

    def choose_effects(self, may_bend: Array) -> _Posterior:
        """Keep batch effects, and slopes that follow the other inputs, if the evidence has them."""
        best = self.fit(may_bend)
        trials = [{"batches": size} for size in _BATCH_EFFECTS if self.rows.groups is not None]
        for trial in [*trials, *([{"crossed": _CROSSED}] if self.others.size else [])]:
            if (fit := self.fit(may_bend, **trial)).evidence > best.evidence:
                best, self.prior = fit, self.prior | trial
        return best


def learn_trend(rows: Observations, known: Sequence[Known], seed: int) -> Trend:
    """`rows` have their inputs as given, and their targets on the link's scale."""
    has_gap = np.isnan(rows.x[:, [each.column for each in known]]).any(axis=1)
    rows = rows[np.flatnonzero(~has_gap)].sampled(_MAX_ROWS, seed, "trend rows")
    index, has_law = _straight_index(rows, known), np.array([k.has_law for k in known])
    regression = _Regression(rows, known, index)
    fit = regression.choose_effects(~has_law)
    per_rise = float(regression.target.scale) / regression.spans

    rise, rise_doubt = fit.of(regression.rises)
    signs = np.array(
        [each.sign or (1 if r >= 0 else -1) for each, r in zip(known, rise, strict=True)]
    )
    reach = stats.t.ppf(0.975, fit.freedom) * rise_doubt
    estimates = (per_rise * np.array([rise, rise - reach, rise + reach])).T

    bent = regression.fit(has_law | True) if has_law.any() else fit
    bends = np.zeros(len(known), bool)
    for at in np.flatnonzero(has_law):
        alone = regression.fit(~has_law | (np.arange(len(known)) == at))
        bends[at] = alone.evidence > fit.evidence + _AGAINST_LAW
    goes_back = _goes_back(bent, signs[:, None, None] * regression.piece_rises)

    # From here on, every coordinate runs in the direction in which the target rises.
    def piece_slopes(posterior: _Posterior) -> list[Array]:
        mean, doubt = posterior.of(regression.piece_rises)
        per_piece = float(regression.target.scale) / np.diff(index.corners)
        return [_turned(each * per_piece, signs) for each in (signs[:, None] * mean, doubt)]

    mean, doubt = piece_slopes(fit)
    slopes = stats.truncnorm.mean(np.minimum(-mean / doubt, 20), np.inf, 0, 1) * doubt
    slopes = np.maximum(slopes + np.maximum(mean, -20 * doubt), 1e-3 * doubt)
    outer = slopes[:, [0, -1]].T
    # Where the rows bend away from a law, the slope is anything from the law's to the last piece's.
    departure = np.where(bends, np.maximum(piece_slopes(bent)[0][:, [0, -1]].T, 0) - outer, 0)
    outer = outer + departure / 2
    # A law is as sure as its slope. Without one, the response may level off or steepen.
    crossed = regression.others @ fit.mean[regression.block == "crossed"].reshape(len(known), -1).T
    doubts = [
        doubt[:, [0, -1]].T * stats.t.ppf(0.95, fit.freedom) / stats.norm.ppf(0.95),
        crossed.std(axis=0) * per_rise,
        np.where(has_law, 0, np.hypot(outer, slopes.mean(axis=1) / 2)),
        departure / 3,
    ]
    outer_doubt = np.sqrt(sum(each**2 for each in doubts))

    corners = _turned(signs[:, None] * index.corners, signs)
    # One input is its own index. Any bend is then the model's to find, and to test on its folds.
    slopes = slopes if len(known) > 1 else np.full(slopes.shape, slopes.mean())
    index = index._replace(signs=signs, corners=corners, slopes=slopes)
    least = _LEAST_SLOPE if has_law.all() and not (bends | goes_back).any() else 0.0
    stations, path = _stations(index, rows.x)
    return Trend(index, stations, path, outer, outer_doubt, least, estimates, goes_back, bends)


def findings(trend: Trend, known: Sequence[Known]) -> Iterator[str]:
    """Each law's slope, as its field quotes it."""
    for each, estimate in zip(known, trend.estimates, strict=True):
        if each.has_law:
            slope, *ends = each.law.factor * estimate
            quoted = each.law.quoted.format(f"{slope:.3g}")
            yield (
                f'"{each.name}" follows {each.law.title} with {quoted} '
                f"(95 % interval {min(ends):.3g} to {max(ends):.3g})."
            )


def contradictions(trend: Trend, known: Sequence[Known]) -> Iterator[str]:
    for at, each in enumerate(known):
        way = "rises" if trend.index.signs[at] > 0 else "falls"
        if trend.goes_back[at]:
            yield (
                f'The rows contradict that the target only {way} with "{each.name}". The fit keeps '
                "to that, with wider error bars. Check the direction, or fit without it."
            )
        if trend.bends[at]:
            yield (
                f'The rows contradict {each.law.title} in "{each.name}": they bend away from it. '
                "The fit follows them, and is less sure beyond their range."
            )
        if each.has_law and not each.sign and np.prod(trend.estimates[at, 1:]) < 0:
            yield (
                f'The rows do not show whether the target rises or falls with "{each.name}". The '
                f"fit takes it that it {way}. If you know, say so."
            )


def _straight_index(rows: Observations, known: Sequence[Known]) -> Index:
    """The tested range is that of the measured rows, as run-outs alone give no level."""
    columns = np.array([each.column for each in known])
    kinds, zeros = map(np.array, zip(*(each.law[:2] for each in known), strict=True))
    corners = []
    for each, values in zip(known, to_coordinates(rows.x[:, columns], kinds, zeros).T, strict=True):
        each.refuse_undefined(rows.x, LEAST_DISTANCE)
        if len(values) < _MIN_ROWS or not np.ptp(values):
            raise InputError(
                f'"{each.name}" needs two different values among at least {_MIN_ROWS} complete '
                "rows to show a trend. Add such tests, or fit without its direction and law."
            )
        measured = values[rows.sides == 0]
        values = measured if len(np.unique(measured)) > 1 else values
        corners.append(_corners(values))
    ones = np.ones((len(known), _PIECES))
    return Index(columns, kinds, zeros, ones[:, 0], np.array(corners), ones)


def _corners(values: Array) -> Array:
    """Closer together where the tests are. They are shared, so none within may be a measurement."""
    low, high, means = values.min(), values.max(), _means_of_runs(values, _RUNS)
    levels, middles = np.linspace(0, 1, _PIECES + 1), (np.arange(len(means)) + 0.5) / len(means)
    quantiles = np.interp(levels, [0, *middles, 1], [low, *means, high])
    return np.asarray(0.8 * quantiles + 0.2 * (low + levels * (high - low)))


def _means_of_runs(values: Array, most: int) -> list[float]:
    """Each of at least three neighbouring values."""
    runs = np.array_split(np.sort(values), np.clip(len(values) // 3, 1, most))
    return [run.mean() for run in runs]


def _other_inputs(rows: Observations, known: Array) -> Array:
    """Those that follow the target most, standardised."""
    others = np.delete(rows.x, known, axis=1)
    if not others.size:
        return others
    others = Imputation.learn(others).apply(others)
    others = Scaling.standard(others).apply(others).clip(-5, 5)
    return others[:, np.argsort(-np.abs(rows.y @ others), kind="stable")[:_MAX_OTHERS]]


def _goes_back(fit: _Posterior, piece_rises: Array) -> Array:
    """Whether the target falls over some run of an input's pieces."""
    first, last = np.triu_indices(_PIECES)
    runs = (first[:, None] <= np.arange(_PIECES)) & (np.arange(_PIECES) <= last[:, None])
    mean, doubt = fit.of(runs @ piece_rises)
    limit = stats.t.isf(stats.norm.sf(_AGAINST_DIRECTION), fit.freedom)
    return np.asarray((mean < -limit * doubt).any(axis=1))


def _turned(values: Array, signs: Array) -> Array:
    return np.where(signs[:, None] > 0, values, values[:, ::-1])


def _stations(index: Index, x: Array) -> tuple[Array, Array]:
    """They lie on the diagonal of the tested ranges: most where the rows are, and some evenly.

    The first kind are means of runs of rows, so that none is a measurement.
    """
    low, high = index.corners[:, 0], index.corners[:, -1]

    def at(shares: Array) -> tuple[Array, Array]:
        rows, coordinates = np.zeros((len(shares), x.shape[1])), low + np.outer(shares, high - low)
        rows[:, index.columns] = from_coordinates(
            index.signs * coordinates, index.kinds, index.zeros
        )
        return index.within(rows), rows[:, index.columns]

    fine = np.linspace(0, 1, 201)
    runs = _means_of_runs(np.interp(index.within(x), at(fine)[0], fine), _RUNS)
    shares = np.sort([*runs, *np.linspace(0, 1, _EVEN_STATIONS)])
    return at(shares[np.diff(shares, prepend=-1) > 1e-6])

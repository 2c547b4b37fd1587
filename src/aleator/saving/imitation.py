"""Making the compact model of a fit: what the fit answers on probes, and how closely it is met."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from aleator.core.arrays import Array, chunks
from aleator.core.errors import DivergedError
from aleator.core.seeds import stream
from aleator.decisions.tolerance import body_bounds
from aleator.distributions.predictive import Predictive
from aleator.fitting import compact
from aleator.fitting.compact import CompactModel, Imitator, Ramps
from aleator.fitting.model import FittedModel
from aleator.fitting.path import with_error_model
from aleator.saving.lessons import LEVELS, Lessons, learn
from aleator.saving.probes import Prober

# For 600 training rows at normal effort. Other fits get more or fewer of both.
_PROBES, _STEPS, _MAX_CELLS = 21_000, 1000, 2_000_000
_EFFORT = {"quick": 0.5, "best": 3.0}
# Some answers cost more, and are asked of every so many probes. So many probes test the network.
_DETAIL, _TESTED, _TABULATED = 12, 20, 60
# About so many ramps lie within the inputs' ranges, and each spans at least so many rows.
_RAMPS, _MOST_RAMPS, _RAMP_ROWS = 80, 24, 8
# Away from the training rows the probes are sparse, so the spread is taught this much wider.
_SPARSE = 1.05
_ON_PATH = 0.6
_OUTER_KNOTS = np.array([0.03, 0.4, compact.REACH])


def imitate(fitted: FittedModel, labels: Sequence[Array]) -> CompactModel:
    """`labels` has the indicators of each label among the inputs."""
    rng = stream(fitted.private.seed if fitted.private else 0, "compact model")
    trend, steps, fitted = fitted.trend, fitted.steps, fitted.free()
    prober, extent = Prober.of(fitted, labels, rng), fitted.extent
    budget = _EFFORT.get(getattr(fitted.model.settings, "effort", ""), 1.0)
    budget *= np.clip((extent.rows / 600 if extent else 1) ** 0.4, 0.75, 3)
    count = round(budget * np.clip(_MAX_CELLS / len(prober.column), _PROBES / 6, _PROBES))
    x, is_near = prober.probes(count, labels)
    if trend:  # which asks the network only on its path
        on_path = np.flatnonzero(rng.random(count) < _ON_PATH)
        x[np.ix_(on_path, trend.index.columns)] = rng.choice(trend.path, len(on_path))
    lessons = _ask(fitted, x, is_near)
    taught, tested = (lessons[rows] for rows in np.split(np.arange(count), [-count // _TESTED]))
    taught = replace(taught, spread=taught.spread * np.where(taught.is_near, 1, _SPARSE))
    # Where a gap is averaged over, a row's answer stands for one draw of what the gap holds.
    some = taught[np.flatnonzero(taught.is_near)[: count // 5]]
    gaps = fitted.open_gaps(np.where(prober.gaps(len(some.x)), np.nan, some.x))
    hidden = replace(some, x=np.where(gaps, np.nan, some.x), is_near=gaps.sum(axis=1) == 0)
    network = learn(_ramps(prober), taught, hidden, round(budget * _STEPS), rng)
    error = _allow_for_misses(network, tested[tested.is_near], prober.x)

    takes_unknown = np.zeros(len(prober.column), bool)
    for label in labels:
        takes_unknown[label] = fitted.allows_for_unknown(label)
    low, high = prober.ends
    reach = np.where(high > low, (0.5 + compact.REACH) * (high - low), np.inf)
    return CompactModel(
        network,
        fitted.link,
        fitted.piles,
        np.array([(low + high) / 2, 1 / reach]),
        _reins(fitted),
        _depth_table(fitted, lessons[np.flatnonzero(~np.isnan(lessons.depths[:, 0]))[:_TABULATED]]),
        extent,
        takes_unknown,
        error,
        fitted.calibration is not None,
        trend,
        steps,
    )


def _allow_for_misses(network: Imitator, tested: Lessons, training: Array) -> float:
    """Measure the error on probes that the network never saw, and adjust its last biases."""
    outputs, biases = network.outputs(tested.x), network.layers[-1][1]
    misses = ((outputs[:, compact.CENTRE] - tested.centre) / tested.spread).clip(-4, 4)
    needed = (1 + misses**2) * tested.spread**2 / np.exp(2 * outputs[:, compact.LOG_SPREAD])
    short = np.average(needed.clip(max=9), weights=tested.in_body)
    biases[compact.LOG_SPREAD] += np.log(max(short, 1)) / 2
    biases[compact.NOVELTY] -= max(
        np.quantile(network.outputs(training)[:, compact.NOVELTY], 0.97), 0
    )
    return float(np.average(misses**2, weights=tested.in_body) ** 0.5)


def _ask(fitted: FittedModel, x: Array, is_near: Array) -> Lessons:
    """What is not asked of a probe is NaN."""
    count, detailed = len(x), slice(len(x) // _DETAIL)
    body, masses = _body(fitted, x)
    low, centre, high = body.quantiles(ndtr([-1, 0, 1])).T
    spread = np.maximum((high - low) / 2, 1e-4 * centre[is_near].std() + 1e-300)
    quantiles, depths = np.full((count, len(LEVELS)), np.nan), np.full((count, 4), np.nan)
    quantiles[detailed] = (body[detailed].quantiles(LEVELS).T - centre[detailed]).T
    whole = body.epistemic_variance + replace(body, df=np.inf + body.df).aleatoric_variance
    novelty = np.full(count, np.nan)
    if fitted.private:
        complete = ~np.isnan(x).any(axis=1) | (np.arange(count) < count // _DETAIL**2)
        scores = [fitted.sample.reference.unlikeness(rows) for rows in chunks(x[complete])]
        novelty[complete] = np.log(np.concatenate(scores).clip(0.4, 3))
    if _has_bounds(fitted):
        of_side = _depths(fitted, x[detailed], centre[detailed], np.array([0.1, 0.01]), [0.95])
        depths[detailed] = of_side.reshape(4, -1).T
    depths = np.log(np.maximum(depths / spread[:, None], 0.5))
    epistemic = body.epistemic_variance / whole
    # A probe may be near the rows and yet unlike them. Where nearly all are, that says nothing.
    is_alike = is_near & ~(novelty > 0)
    is_near = is_alike if is_alike.sum() > is_near.sum() / 5 else is_near
    return Lessons(
        x, is_near, centre, spread, epistemic, novelty, depths, quantiles / spread[:, None], masses
    )


def _has_bounds(fitted: FittedModel) -> bool:
    try:
        with_error_model(fitted)
    except (ValueError, DivergedError):  # it has no rows, or too few for folds
        return False
    return True


def _body(fitted: FittedModel, x: Array) -> tuple[Predictive, Array]:
    """The distribution on the link's scale, before any bound cuts it; and the piles' masses."""
    p = fitted.predict(x)
    return p.on_link(), np.empty((len(x), 0)) if p.atoms is None else p.atoms[..., 1]


def _depths(
    fitted: FittedModel, x: Array, centre: Array, shares: Array, confidences: Sequence[float]
) -> Array:
    """Shape (sides, shares, confidences, rows): how far each tolerance bound is from the centre."""
    found = np.empty((2, len(shares), len(confidences), len(x)))
    for side, sign in enumerate((1, -1)):
        bounds, _ = body_bounds(fitted, x, None, np.array(confidences), sign)
        found[side] = [sign * (centre - bounds(np.full(len(x), share))) for share in shares]
    return found


def _depth_table(fitted: FittedModel, some: Lessons) -> Array | None:
    """The ratios differ between rows, and the table keeps one that is safe for most."""
    if not len(some.x):
        return None
    depths = _depths(fitted, some.x, some.centre, compact.SHARES, list(compact.CONFIDENCES))
    bases = (np.exp(some.depths.T) * some.spread).reshape(2, 2, 1, -1)[:, compact.BASIS_OF_SHARE]
    return np.quantile(depths / bases, 0.8, axis=-1)


def _ramps(prober: Prober) -> Ramps:
    """An input's inner knots are means of runs of its sorted values, so none is a measurement."""
    relevance, ramps = prober.relevance * prober.is_numeric, []
    counts = np.clip(_RAMPS * relevance / max(relevance.sum(), 1e-9), 1, _MOST_RAMPS)
    for column, (values, low, high) in enumerate(zip(prober.x.T, *prober.ends, strict=True)):
        values, knots = np.sort(values[~np.isnan(values)]), np.array([low, high])
        if prober.is_numeric[column] and high > low:
            runs = min(round(counts[column]) - 1, len(values) // _RAMP_ROWS)
            inner = np.array([run.mean() for run in np.array_split(values, runs)] if runs else [])
            outer = (high - low) * _OUTER_KNOTS[-1 - min(round(counts[column]) // 2, 2) :]
            knots = np.sort(np.concatenate([low - outer, knots, inner, high + outer]))
            knots = knots[np.diff(knots, prepend=-np.inf) > 1e-7 * (high - low)]
        for start, stop in pairwise(knots) if high > low else ():
            mean = np.clip((values - start) / (stop - start), 0, 1).mean()
            ramps.append((column, start, 1 / (stop - start), mean))
        if prober.column[column] == column:
            ramps.append((column, 0, 0, 1))
    columns, starts, slopes, at_gaps = np.array(ramps).T
    return Ramps(columns.astype(int), starts, slopes, at_gaps.astype(np.float32))


def _reins(fitted: FittedModel) -> Array:
    link = fitted.link
    if not (fitted.scale and link.anchors):
        return np.array([-np.inf, np.inf, np.inf, np.inf])
    first, last, spread = fitted.scale.span
    if link.anchors == 2:
        return np.array([-np.inf, np.inf, np.inf, 6 * max(1, spread)])
    # Rounded outwards, so that neither is a measurement.
    return np.array([np.floor(10 * first) / 10, np.ceil(10 * last) / 10, 1, 2 * max(1, spread)])

"""Whether new batches are like those that a model was fitted to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import stream
from aleator.decisions.beliefs import with_moments
from aleator.decisions.handbook import Anova
from aleator.fitting.errors import draws
from aleator.fitting.errors.effects import pushed_out
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out, with_error_model
from aleator.fitting.sample import HeldOutSummary

# The chance that good batches are rejected, for their level and for their scatter.
_FALSE_LEVEL, _FALSE_SCATTER = 0.04, 0.01


class Check(NamedTuple):
    """How new batches compare with what the model expects. The numbers are the least likely one's.

    Attributes
    ----------
    consistent
        Whether neither the level nor the scatter of any batch has moved.
    shift
        The batch's mean less the expected one, in standard deviations of a new specimen.
    spread
        The scatter within the batch over the expected one. NaN for a single row.
    coverage
        The share of its rows that may lie in their 90 % intervals.
    batches
        A row for each target and batch: these numbers, the `difference` from the expected values
        in the target's units, `level_moved` and `scatter_grew`.
    """

    consistent: bool
    shift: float
    spread: float
    coverage: float
    batches: pd.DataFrame

    def as_json(self) -> str:
        """With null for NaN."""
        return str(
            pd.Series(self._asdict() | {"batches": self.batches.to_dict("records")}).to_json()
        )


def check(
    targets: Mapping[str, FittedModel], tables: Mapping[str, Observations], names: Array
) -> Check:
    """Each table has NaN for a gap in its target, and its groups are positions among `names`."""
    records = []
    for target, table in tables.items():
        rows = table[~np.isnan(table.y)]
        if not len(rows):
            continue
        if np.isinf(rows.y).any() or not np.isin(rows.sides, (-1, 0, 1)).all():
            raise InputError(f'"{target}" must be finite, and censored 0, 1 or -1.')
        groups = np.zeros(len(rows), int) if rows.groups is None else rows.groups
        between = _share_between_batches(targets[target])
        records += [
            {"target": target, "batch": names[group]}
            | _compare(with_error_model(targets[target]), rows[groups == group], between)
            for group in np.unique(groups)
        ]
    if not records:
        raise InputError("No row has a value of the target, so there is nothing to check.")
    batches = pd.DataFrame(records)
    # Bonferroni's rule: the chance of a false alarm is that of all batches together.
    level = len(batches) * batches.pop("level_p") / _FALSE_LEVEL
    scatter = len(batches) * batches.pop("scatter_p") / _FALSE_SCATTER
    batches = batches.assign(level_moved=level < 1, scatter_grew=scatter < 1)
    doubt = np.minimum(level, scatter)
    worst = batches.loc[doubt.idxmin()]
    shift, spread, coverage = (float(worst[name]) for name in ("shift", "spread", "coverage"))
    return Check(bool(doubt.min() >= 1), shift, spread, coverage, batches)


def _share_between_batches(fitted: FittedModel) -> Array:
    """Posterior draws of the share of a new specimen's variance that its batch has in common."""
    rows = fitted.sample.rows
    anova = Anova.of(replace(rows, y=held_out(fitted).normal_scores()[0]))
    if anova is None:
        return np.zeros(1)
    free = anova.batches - 1, len(rows) - anova.batches
    ratio = anova.between / pushed_out(anova.batches) / max(anova.within, 1e-9)
    drawn = ratio / stats.f.ppf(draws.levels(stream(0, "batches")), *free)
    between = np.maximum(drawn - 1, 0) / anova.size
    return np.asarray(between / (1 + between))


def _compare(fitted: FittedModel, rows: Observations, between: Array) -> dict[str, Any]:
    """The tests take each row's normal score, so that they hold for any shape and for run-outs."""
    predicted, count = fitted.predict(rows.x), len(rows)
    summary = HeldOutSummary.of(predicted, rows)
    scores, unknown = summary.normal_scores()
    latent = with_moments(predicted)
    # What the model does not know of the mean is common to the batch too.
    unsure = np.mean(latent.epistemic_variance / np.maximum(latent.std**2, 1e-300))
    common = np.minimum(np.maximum(between, unsure), 0.999)
    level_p = 2 * stats.norm.sf(abs(scores.mean()) / np.sqrt(common + (1 - common) / count))
    # Scores level off far in a tail, so sizes are measured on the link's scale where they can be.
    low, median, high = fitted.link.forward(predicted.quantiles(stats.norm.cdf([-1, 0, 1]))).T
    is_exact = (unknown == 0) & (high > low)
    sizes = scores.copy()
    sizes[is_exact] = 2 * (fitted.link.forward(rows.y) - median)[is_exact] / (high - low)[is_exact]
    spread, scatter_p = np.nan, 1.0
    if count > 1:
        spread = np.sqrt((sizes.var(ddof=1) + unknown.mean()) / (1 - np.median(between)))
        free = count - 1, max(len(fitted.sample.rows) // 2, 1)
        scatter_p = stats.f.sf(scores.var(ddof=1) / (1 - between), *free).mean()
    measured = (rows.y - summary.median)[rows.sides == 0]
    return {
        "rows": count,
        "shift": sizes.mean(),
        "difference": measured.mean() if len(measured) == count else np.nan,
        "spread": spread,
        "coverage": np.mean((summary.high >= 0.05) & (summary.low <= 0.95)),
        "level_p": level_p.mean(),
        "scatter_p": scatter_p,
    }

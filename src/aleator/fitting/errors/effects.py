"""What a new row may have that its neighbours in the table had not: a batch, a label, a later time.

Each effect's variance is uncertain, and the more so the fewer levels the table has of it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import stats

from aleator.core.arrays import Array
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.fitting.errors import draws
from aleator.fitting.errors.shapes import robust_spread
from aleator.models.folds import FOLDS

# The fitted model's mean for these inputs, on the scale of the errors' rows.
MeanOf = Callable[[Array], Array]

# An effect's standard deviation over that of the noise. The prior is flat in the logarithm beyond
# what the rows can resolve, beside this probability that there is no effect at all.
_RATIOS, _NO_EFFECT = np.append(0, np.geomspace(0.03, 30, 80)), 0.25
# From so many batches on, their scatter is known well enough to count as noise.
_MANY_BATCHES = 40
# A label has batch effects of its own for each level if a batch has about so many rows of each.
_ROWS_PER_CELL = 2.5
# With so many rows of rare labels, the model has learned what to expect of an unseen one.
_RARE_ROWS = 10
_PROBED_LEVELS, _PROBED_ROWS, _DRIFT_ROWS = 24, 12, 400


def label_blocks(x: Array) -> list[Array]:
    """The columns of each label: a run of indicators, of which nearly every row has one."""
    is_indicator = np.asarray((np.isin(x, (0, 1)) | np.isnan(x)).all(axis=0))
    blocks: list[list[int]] = [[]]
    marked = np.zeros(len(x), bool)
    for column in range(x.shape[1]):
        mark = x[:, column] == 1
        if not is_indicator[column] or (marked & mark).any():
            blocks.append([])
            marked[:] = False
        if is_indicator[column]:
            blocks[-1].append(column)
            marked |= mark
    return [
        np.array(b)
        for b in blocks
        if len(b) > 1 and (x[:, b].sum(axis=1) == 0).sum() < min(_RARE_ROWS, len(x) / 5)
    ]


class BatchEffects(NamedTuple):
    """Draws of the variance between batches and that of their mean, shape (conditions, draws).

    A row's condition is the one whose column in `conditions` it marks. Otherwise it is the last,
    which stands for all rows.
    """

    conditions: Array
    between: Array
    of_mean: Array

    @classmethod
    def fit(
        cls, errors: Observations, x: Array, folds: int, rng: np.random.Generator
    ) -> tuple[Self | None, Observations]:
        """Also the errors that are left within batches, weighted by their degrees of freedom."""
        batch = np.unique(
            np.zeros(len(x)) if errors.groups is None else errors.groups, return_inverse=True
        )[1]
        count = batch.max() + 1
        if count < 2 or count > len(x) / 1.5:
            return None, errors
        whole = _OneWay.of(errors, batch)
        if count >= _MANY_BATCHES:
            alike = np.clip(1 - whole.within / np.var(_filled(errors)), 0, 1)
            return None, replace(
                errors, weights=errors.counts / (1 + (np.bincount(batch)[batch] - 1) * alike)
            )
        conditions, parts, left = _conditions(x, batch), [], whole.left
        for column in conditions:
            rows = x[:, column] == 1
            parts.append(_OneWay.of(errors[rows], batch[rows]) if np.ptp(batch[rows]) else whole)
            if parts[-1] is not whole:
                left.y[rows], left.counts[rows] = parts[-1].left.y, parts[-1].left.counts
        between, of_mean = np.array([part.draw(folds, rng) for part in [*parts, whole]]).swapaxes(
            0, 1
        )
        return cls(conditions, between, of_mean), left

    def at(self, x: Array) -> Array:
        """Each row's condition."""
        return np.column_stack([x[:, self.conditions] == 1, np.ones(len(x), bool)]).argmax(axis=1)


class _OneWay(NamedTuple):
    """An analysis of variance: the batches' means and sizes, and the errors that they leave."""

    means: Array
    sizes: Array
    within: float
    left: Observations

    @classmethod
    def of(cls, errors: Observations, labels: Array) -> Self:
        batch, y = np.unique(labels, return_inverse=True)[1], _filled(errors)
        sizes, rows = np.bincount(batch, errors.counts), np.bincount(batch)[batch]
        means = np.bincount(batch, errors.counts * y) / sizes
        free = np.maximum(1 - 1 / rows, 1e-9)
        weights = errors.counts * free
        within = (errors.counts @ (y - means[batch]) ** 2 + 0.01 * y.var() + 1e-9) / (
            weights.sum() + 0.01
        )
        left = np.where(rows > 1, (errors.y - means[batch]) / np.sqrt(free), 0)
        return cls(means, sizes, float(within), replace(errors, y=left, weights=weights))

    def draw(self, folds: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The variance between batches, and that of their common mean."""
        pushed = pushed_out(len(self.means), folds)
        variances = self.within * (_RATIOS[:, None] ** 2 + 1 / self.sizes)
        precision = (1 / variances).sum(axis=1)
        centred = (
            self.means - (self.means / variances).sum(axis=1, keepdims=True) / precision[:, None]
        )
        logs = -0.5 * (
            (np.log(variances) + centred**2 / pushed / variances).sum(axis=1) + np.log(precision)
        )
        (drawn,) = draws.from_grid(logs + _ratio_prior(1 / self.sizes.mean()), rng)
        return self.within * _RATIOS[drawn] ** 2, 1 / precision[drawn]


def pushed_out(batches: int, folds: int = FOLDS) -> float:
    """The factor on the variance of held-out batches, which are measured from the others' mean."""
    folds = max(min(batches, folds), 2)
    return 1 + (folds - 1) / (batches - 1) * ((folds / (folds - 1)) ** 2 - 1)


def _ratio_prior(resolved: float) -> Array:
    """Jeffreys's, where each level's effect is known up to the variance `resolved`."""
    flat = _RATIOS**2 / (_RATIOS**2 + resolved)
    return np.log(np.append(_NO_EFFECT, (1 - _NO_EFFECT) * flat[1:] / flat.sum()))


def _filled(errors: Observations) -> Array:
    """With wild errors drawn in, and for a censored one the mean of what lies beyond it."""
    centre, unit = robust_spread(errors)
    z = np.clip((errors.y - centre) / unit, -5, 5)
    beyond = errors.sides * stats.norm.pdf(z) / stats.norm.sf(errors.sides * z)
    return centre + unit * np.where(errors.sides == 0, z, beyond)


def _conditions(x: Array, batch: Array) -> Array:
    """The columns of the largest label whose levels each have several rows of several batches."""
    best = np.empty(0, int)
    for block in label_blocks(x):
        block = block[(x[:, block] == 1).any(axis=0)]
        cells = len(np.unique(np.column_stack([x[:, block] == 1, batch]), axis=0))
        if len(best) < len(block) <= cells / 2 and len(x) >= _ROWS_PER_CELL * cells:
            best = block
    return best


class LabelEffect(NamedTuple):
    """What an unseen level of one label may do.

    The model answers for the level `typical` in its place. `shift` leads from there to the mean of
    the levels, and `variance` has draws of a new level's variance about that.
    """

    columns: Array
    typical: int
    shift: float
    variance: Array

    @classmethod
    def fit(
        cls, x: Array, columns: Array, mean_of: MeanOf, noise: float, rng: np.random.Generator
    ) -> Self:
        sizes = (x[:, columns] == 1).sum(axis=0)
        common = np.argsort(-sizes, kind="stable")[:_PROBED_LEVELS]
        probes = np.repeat(
            x[None, subsample(len(x), _PROBED_ROWS, 0, "probes")], len(common), axis=0
        )
        probes[:, :, columns] = np.eye(len(columns))[common, None]
        means = mean_of(np.vstack(list(probes))).reshape(len(common), -1)
        effects, count = means.mean(axis=1) - means.mean(), len(common)
        # Levels may differ in their slopes too, and a model shrinks what it is unsure of.
        resolved = float(np.mean(1 / np.maximum(sizes[common], 1)))
        squares = count * means.var(axis=0).mean() / noise**2
        variances = _RATIOS**2 + resolved
        logs = -0.5 * ((count - 1) * np.log(variances) + squares / variances)
        drawn = _RATIOS[draws.from_grid(logs + _ratio_prior(resolved), rng)] ** 2
        variance = np.maximum(drawn, squares / stats.chi2.ppf(0.99, count - 1)) * noise**2
        typical = np.abs(effects).argmin()
        return cls(
            columns,
            int(columns[common[typical]]),
            -float(effects[typical]),
            variance * (1 + 1 / count),
        )

    def is_unseen(self, x: Array) -> Array:
        return np.asarray((x[:, self.columns] == 0).all(axis=1))


class Drift(NamedTuple):
    """A random walk in the input `column`, with draws of its variance over the training `span`."""

    column: int
    span: Array
    variance: Array

    @classmethod
    def fit(cls, rows: Observations, mean_of: MeanOf, rng: np.random.Generator) -> Self | None:
        """From what is left of the targets when the model is held at the last time."""
        if rows.time is None:
            return None
        found = np.flatnonzero((rows.time == rows.x.T).all(axis=1))
        rows = rows[rows.sides == 0].sampled(_DRIFT_ROWS, 0, "drift")
        if not len(found) or len(rows) < 8 or not np.ptp(time := rows.x[:, found[0]]):
            return None
        still = rows.x.copy()
        still[:, found[0]] = time.max()
        left = _filled(replace(rows, y=rows.y - mean_of(still)))
        scaled = (time - time.min()) / np.ptp(time)
        # Restricted likelihood: only what a straight line cannot explain counts.
        contrasts = np.linalg.svd(np.column_stack([scaled**0, scaled]))[0][:, 2:]
        values, vectors = np.linalg.eigh(contrasts.T @ np.minimum.outer(scaled, scaled) @ contrasts)
        ratios = (3 * _RATIOS) ** 2
        variances = 1 + ratios[:, None] * np.maximum(values, 0)
        squares = ((left @ contrasts @ vectors) ** 2 / variances).sum(axis=1) + 1e-300
        logs = -0.5 * (np.log(variances).sum(axis=1) + len(values) * np.log(squares))
        (drawn,) = draws.from_grid(logs + _ratio_prior(1 / len(rows)), rng)
        noise = squares[drawn] / stats.chi2.ppf(draws.levels(rng), len(values))
        return cls(int(found[0]), np.array([time.min(), time.max()]), ratios[drawn] * noise)

    def horizon(self, x: Array) -> Array:
        """The factor on `variance`, for the walk and for the trend that it leaves in doubt."""
        time = x[:, self.column]
        ahead = np.abs(time - np.clip(time, *self.span)) / np.ptp(self.span)
        return np.nan_to_num(ahead + ahead**2)

"""Retouching the blend where its held-out errors show a pattern.

Engineering tables are families of runs, and a family's errors are alike in their sign or their
size. Trees on the inputs and the prediction smooth both. What they find counts as far as it
holds for rows that they did not see.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from aleator.core.arrays import Array, Arrays
from aleator.core.observations import Observations
from aleator.core.seeds import derive_seed
from aleator.distributions.predictive import Predictive, spread_of
from aleator.models.classical.forest import export_trees, extra_trees, leaf_finder
from aleator.models.folds import Fold, cross_fit

_MIN_CONDITIONS, _TREES, _LEAF_ROWS, _TREE_INPUTS = 60, 48, 3, 20
# Errors count up to this many spreads. Their sizes weigh this much more than they do in a split.
_LARGEST, _SIZE_WEIGHT = 4.0, 1.5
# In nats: the price of heeding the trees in full, and the least gain for which they are kept.
_PRICE, _LEAST_GAIN = 3.0, 1.0


class Retouch(NamedTuple):
    """A forest that gives a row's usual error and its usual size, in the blend's spreads.

    The shift and the logarithm of the stretch are lines in the first and in the second's logarithm.
    """

    forest: Arrays
    slopes: Array
    intercepts: Array

    @classmethod
    def learn(
        cls, folds: list[Fold], blended: Predictive, seed: int
    ) -> tuple[Self, Predictive] | None:
        """From the folds' rows and what was `blended` for them; which it also gives retouched."""
        rows = folds[0].rows
        # Among few conditions, all that the trees could find is which fold a prediction came from.
        if rows.specimens().max() < _MIN_CONDITIONS or rows.censored is not None:
            return None
        errors = np.clip((rows.y - blended.mean) / spread_of(blended), -_LARGEST, _LARGEST)
        both = np.column_stack([errors, _SIZE_WEIGHT * np.abs(errors)])
        taught = Observations(_features(rows.x, blended), both, weights=rows.weights)

        def predict(fold: Fold) -> Array:
            forest = _forest(taught[fold.training_at], _TREES // 2, seed)
            return _smoother(forest)(taught.x[fold.held_at])

        smoothed = cross_fit(folds, predict).predicted
        middle = np.average(smoothed, axis=0, weights=rows.weights)

        def loss(values: Array) -> float:
            """The logistic law's NLL, for two slopes and the logarithm of its scale."""
            shift, log_scale = (values[:2] * (smoothed - middle) + [0, values[2]]).T
            half = (errors - shift) / np.exp(log_scale) / 2
            return float(
                rows.counts @ (log_scale + 2 * np.logaddexp(half, -half))
                + _PRICE * values[:2].sum()
            )

        plain, best = (
            minimize(loss, [0, 0, -0.6], bounds=[(0, most), (0, most), (-8, 3)])
            for most in (0, 1.5)
        )
        if plain.fun - best.fun < _LEAST_GAIN:
            return None
        slopes = best.x[:2]
        intercepts = [0, best.x[2] - plain.x[2]] - slopes * middle
        retouch = cls(_forest(taught, _TREES, seed), slopes, intercepts)
        return retouch, retouch._moved(blended, smoothed)

    def predictor(self) -> Callable[[Array, Predictive], Predictive]:
        smooth = _smoother(self.forest)
        return lambda x, blended: self._moved(blended, smooth(_features(x, blended)))

    def _moved(self, blended: Predictive, smoothed: Array) -> Predictive:
        shift, log_stretch = (self.slopes * smoothed + self.intercepts).T
        centre, stretch = blended.mean[:, None, None], np.exp(log_stretch)[:, None, None]
        return replace(
            blended,
            loc=centre
            + (shift * spread_of(blended))[:, None, None]
            + stretch * (blended.loc - centre),
            scale=stretch * blended.scale,
            model_variance=stretch**2 * blended.model_variance,
        )


def _features(x: Array, blended: Predictive) -> Array:
    """The prediction is repeated, so that a split tries it however many inputs there are."""
    means = np.tile(blended.mean[:, None], max(1, x.shape[1] // 3))
    return np.column_stack([x, means, np.log(spread_of(blended))])


def _forest(rows: Observations, trees: int, seed: int) -> Arrays:
    inputs = min(max(1, rows.x.shape[1] // 2), _TREE_INPUTS)
    grown = extra_trees(
        rows, trees, derive_seed(seed, "retouch"), min_samples_leaf=_LEAF_ROWS, max_features=inputs
    )
    forest = export_trees(grown)
    return forest | {"value": forest["value"].reshape(-1, 2).astype(np.float32)}


def _smoother(forest: Arrays) -> Callable[[Array], Array]:
    leaves = leaf_finder(forest)

    def smooth(features: Array) -> Array:
        error, size = forest["value"][leaves(features)].mean(axis=1, dtype=float).T
        return np.column_stack([error, np.log(size + 0.01)])

    return smooth

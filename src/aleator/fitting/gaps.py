"""One distribution for a row with missing inputs, from those of the rows that it could be."""

import numpy as np

from aleator.core.arrays import Array
from aleator.distributions.predictive import Predictive

_COMPONENTS = 8


def merge_draws(drawn: Predictive, weights: Array) -> Predictive:
    """`drawn` has the completions of each row in turn, and `weights` is (rows, draws).

    Each member's components are sorted by location and merged into a few, with their moments kept.
    The spread between completions counts as noise: more training rows would not remove it.
    """
    rows, draws = weights.shape

    def by_member(array: Array) -> Array:
        return (
            array.reshape(rows, draws, *array.shape[1:])
            .swapaxes(1, 2)
            .reshape(rows, array.shape[1], -1)
        )

    weight = by_member(drawn.weight * weights.reshape(-1, 1, 1))
    order = np.argsort(by_member(drawn.loc), axis=2, kind="stable")
    weight = np.take_along_axis(weight, order, axis=2)
    middle = (np.cumsum(weight, axis=2) - weight / 2) / (weight.sum(axis=2, keepdims=True) + 1e-300)
    group = np.minimum((middle * _COMPONENTS).astype(int), _COMPONENTS - 1)
    shares = weight[..., None] * (group[..., None] == np.arange(_COMPONENTS))
    total = shares.sum(axis=2)

    def mean(values: Array) -> Array:
        return np.einsum("rmc,rmcg->rmg", values, shares) / np.maximum(total, 1e-300)

    loc, scale, df, model_variance = (
        np.take_along_axis(by_member(a), order, axis=2)
        for a in (drawn.loc, drawn.scale, drawn.df, drawn.model_variance)
    )
    origin = loc[..., :1]  # which keeps the digits of a small spread on a large offset
    centre = mean(loc - origin)
    variance = mean(scale**2 + (loc - origin - np.take_along_axis(centre, group, axis=2)) ** 2)
    with np.errstate(divide="ignore"):
        tails = 1 / mean(1 / df)
    widths = np.where(total > 0, np.sqrt(variance), scale[..., :1])
    return Predictive.mixture(origin + centre, widths, total, tails, mean(model_variance))

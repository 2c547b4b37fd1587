"""Two ways for a predictor to save time: single precision, and means without variances."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aleator.core.arrays import Array
from aleator.core.seeds import subsample
from aleator.distributions.predictive import Predictive
from aleator.models.interface import Predictor

# Fewer rows are always predicted in double precision, whose last digits do not depend on the batch.
_MANY_ROWS, _PROBES = 2000, 24
# In standard deviations, on the probes. That leaves room for a thousandth on the other rows.
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class WithMeans:
    """A predictor whose `means` cost less than its distributions."""

    predict: Predictor
    means: Callable[[Array], Array]

    def __call__(self, x: Array) -> Predictive:
        return self.predict(x)


def means(predictor: Predictor, x: Array) -> Array:
    return predictor.means(x) if isinstance(predictor, WithMeans) else predictor(x).mean


def quickest(double: Predictor, single: Predictor) -> Predictor:
    """Single precision for many rows, if it agrees on the furthest of them and on a sample."""

    def predict(x: Array) -> Predictive:
        if len(x) < _MANY_ROWS:
            return double(x)
        furthest = np.argsort(np.abs(x).max(axis=1))[-_PROBES // 3 :]
        probes = np.concatenate([x[furthest], x[subsample(len(x), _PROBES, 0, "probes")]])
        exact, rough = double(probes), single(probes)
        errors = [(rough.loc - exact.loc) / exact.scale, rough.scale / exact.scale - 1]
        agrees = np.abs([*errors, rough.weight - exact.weight]).max() < _TOLERANCE
        return single(x) if agrees else double(x)

    return predict

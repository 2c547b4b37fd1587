"""The noise level of a table, from groups of similar rows: Algorithm 1 of the HVBLL paper."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from aleator.core.arrays import Array
from aleator.core.errors import InputError
from aleator.core.seeds import derive_seed, stream, subsample
from aleator.transforms.scaling import Scaling

Method = Literal["neighbours", "kmeans"]

# More groups than this no longer sharpen a mean, and would make the cost quadratic in the rows.
_MAX_GROUPS = 10_000
# A k-d tree is slower than brute force above this many inputs.
_MAX_TREE_INPUTS = 15
_MIN_DISTINCT = 20


@dataclass(frozen=True)
class NoiseLevel:
    """The parts of the target's variance (HVBLL Eq. 2), in its units squared.

    Attributes
    ----------
    e_noise
        The mean variance of the noise.
    v_mean
        The variance of the mean function.
    v_noise
        The variance of the noise's standard deviation: how much it depends on the input.
    v_total
        The variance of the target.
    """

    e_noise: float
    v_mean: float
    v_noise: float
    v_total: float


def algorithm_1(
    X: ArrayLike,
    y: ArrayLike,
    *,
    method: Method = "neighbours",
    group_size: int | None = None,
    random_state: int = 0,
) -> NoiseLevel:
    """See `aleator.estimate_noise`."""
    x, target = without_copies(*_checked(X, y))
    groupings = {"neighbours": _neighbour_moments, "kmeans": _kmeans_moments}
    if group_size is not None and group_size < 2:
        raise InputError(f"group_size must be at least 2, not {group_size}.")
    size = min(group_size or int(np.clip(len(x) // 1000, 5, 10)), len(x))
    # Omitting inputs leaves many rows tied, and file order would group them by the omitted input.
    jitter = stream(random_state, "ties").normal(scale=1e-6, size=x.shape)
    points = Scaling.standard(x).apply(x) + jitter
    means, variances = groupings[method](points, target, size, random_state)
    return NoiseLevel(
        e_noise=float(variances.mean()),
        v_mean=float(means.var()),
        v_noise=float(np.sqrt(variances).var()),
        v_total=float(target.var()),
    )


def without_copies(x: Array, y: Array) -> tuple[Array, Array]:
    """Rows that were copied look free of noise. Repeats that a coarse target explains are kept."""
    _, first, counts = np.unique(
        np.column_stack([x, y]), axis=0, return_index=True, return_counts=True
    )
    is_fine = len(np.unique(y)) > 0.5 * len(first) and len(first) < 0.9 * len(y)
    if len(first) < _MIN_DISTINCT or not (is_fine or np.gcd.reduce(counts) > 1):
        return x, y
    kept = np.sort(np.repeat(first, 1 if is_fine else counts // np.gcd.reduce(counts)))
    return x[kept], y[kept]


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    x, target = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if x.ndim != 2 or target.shape not in ((len(x),), (len(x), 1)):
        raise InputError(
            f"X must be (rows, columns) and y (rows,), but they are {x.shape} and {target.shape}."
        )
    if len(x) < 2:
        raise InputError("The noise level needs at least 2 rows.")
    if not (np.isfinite(x).all() and np.isfinite(target).all()):
        raise InputError("X or y has missing or infinite values. Drop or fill those rows.")
    return x, target.ravel()


def _neighbour_moments(points: Array, y: Array, size: int, seed: int) -> tuple[Array, Array]:
    centres = points[subsample(len(points), _MAX_GROUPS, seed, "groups")]
    # Both imports are slow, and a job needs one of them at most.
    if points.shape[1] <= _MAX_TREE_INPUTS:
        from scipy.spatial import KDTree

        groups = KDTree(points).query(centres, k=size)[1]
    else:
        from sklearn.neighbors import NearestNeighbors

        search = NearestNeighbors(n_neighbors=size, algorithm="brute").fit(points)
        groups = search.kneighbors(centres, return_distance=False)
    return y[groups].mean(axis=1), y[groups].var(axis=1)


def _kmeans_moments(points: Array, y: Array, size: int, seed: int) -> tuple[Array, Array]:
    from sklearn.cluster import KMeans

    rows = subsample(len(points), 2 * _MAX_GROUPS, seed, "groups")
    points, y = points[rows], y[rows]
    clusters = KMeans(
        len(points) // size,
        init="random",
        n_init=1,
        max_iter=20,
        random_state=derive_seed(seed, "kmeans"),
    )
    labels = clusters.fit_predict(points)
    counts = np.bincount(labels)
    means = np.bincount(labels, y) / np.maximum(counts, 1)
    squares = np.bincount(labels, (y - means[labels]) ** 2)
    # A cluster of one row says nothing about noise.
    return means[counts > 1], squares[counts > 1] / counts[counts > 1]

"""The noise level of a table, by a Gaussian process or by Algorithm 1."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from aleator.core.errors import InputError, suggestion
from aleator.transforms import noise as groups
from aleator.transforms.arguments import as_numbers, check_same_order
from aleator.transforms.noise import NoiseLevel

Method = Literal["neighbours", "kmeans", "gp"]


def estimate_noise(
    X: ArrayLike,
    y: ArrayLike,
    *,
    method: Method = "gp",
    group_size: int | None = None,
    random_state: int = 0,
) -> NoiseLevel:
    """Estimate how much of the target's variance is noise.

    Parameters
    ----------
    X, y
        Inputs (rows, columns) and target (rows,). Rows that are copies of others count once.
    method
        "gp" takes the noise term of a Gaussian process, on at most 800 rows. Algorithm 1 of the
        HVBLL paper takes the variance within groups, that of the mean included: of each row with
        its nearest "neighbours", or of a partition by "kmeans". `v_noise` is always Algorithm 1's.
    group_size
        Rows in a group of Algorithm 1. The default is 5, rising to 10 from 5,000 to 10,000 rows.
    random_state
        Breaks ties between rows that are equally near, and samples rows.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(size=(200, 1))
    >>> round(estimate_noise(X, X[:, 0] + rng.normal(0, 0.3, 200)).e_noise, 1)
    0.1
    """
    methods = ("neighbours", "kmeans", "gp")
    if method not in methods:
        raise InputError(f'There is no noise method "{method}". {suggestion(method, methods)}')
    check_same_order(X=X, y=y)
    X, y = as_numbers(X, "X"), as_numbers(y, "y")
    grouping: groups.Method = "neighbours" if method == "gp" else method
    level = groups.algorithm_1(
        X, y, method=grouping, group_size=group_size, random_state=random_state
    )
    if method != "gp":
        return level

    from aleator.fitting.noise_term import noise_term  # needs torch, which is slow to import

    x, target = groups.without_copies(np.asarray(X, float), np.asarray(y, float).ravel())
    e_noise = min(noise_term(x, target, random_state), level.v_total)
    # One noise term says nothing of how the noise varies, so v_noise stays Algorithm 1's.
    return replace(level, e_noise=e_noise, v_mean=level.v_total - e_noise)

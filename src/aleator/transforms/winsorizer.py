"""Winsorization as a scikit-learn transformer."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from aleator.core.arrays import Array
from aleator.transforms.arguments import as_numbers
from aleator.transforms.limits import Limits


class Winsorizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Clip each column to limits that are learned from the training rows.

    Parameters
    ----------
    limit
        The share of rows clipped in each tail, from 0 to under 0.5. Missing values stay missing.

    Attributes
    ----------
    lower_, upper_
        Each column's limits.

    Examples
    --------
    >>> Winsorizer(limit=0.2).fit_transform([[-99], [1], [2], [3], [99]]).ravel()
    array([1., 1., 2., 3., 3.])
    """

    def __init__(self, limit: float = 0.05) -> None:
        self.limit = limit

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn each column's limits."""
        x = validate_data(self, as_numbers(X, "X"), dtype=float, ensure_all_finite="allow-nan")
        self.lower_, self.upper_ = Limits.learn(x, self.limit)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Clip each column to its limits."""
        check_is_fitted(self)
        x = validate_data(
            self, as_numbers(X, "X"), dtype=float, ensure_all_finite="allow-nan", reset=False
        )
        return Limits(self.lower_, self.upper_).apply(x)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

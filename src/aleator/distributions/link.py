"""A monotone map from the target to a scale on which its noise is closer to Gaussian."""

from typing import NamedTuple, Self

import numpy as np

from aleator.core.arrays import Array

# Beyond this, the square of a value on the target's scale would overflow.
_MAX_LATENT = 300.0


class Link(NamedTuple):
    """z = asinh((y - below) / width) - asinh((above - y) / width), and the bounds of y.

    An infinite anchor drops its term, and without either z is y. With a small width, one anchor
    makes a logarithm and two a logit; a large width makes a straight line. Unlike those, the link
    is defined on the whole line, so the bounds are a matter of their own. Fields broadcast.
    """

    below: Array
    above: Array
    width: Array
    low: Array
    high: Array

    @classmethod
    def of(
        cls,
        below: float = -np.inf,
        above: float = np.inf,
        width: float = 1.0,
        low: float = -np.inf,
        high: float = np.inf,
    ) -> Self:
        return cls(*(np.array(float(value)) for value in (below, above, width, low, high)))

    @property
    def anchors(self) -> Array:
        """How many of them are finite."""
        return np.isfinite(self.below).astype(int) + np.isfinite(self.above)

    def forward(self, y: Array) -> Array:
        with np.errstate(invalid="ignore"):
            rise = np.where(np.isfinite(self.below), np.arcsinh((y - self.below) / self.width), 0)
            fall = np.where(np.isfinite(self.above), np.arcsinh((self.above - y) / self.width), 0)
        return np.where(self.anchors > 0, rise - fall, y)

    def slope(self, y: Array) -> Array:
        """dz/dy."""
        with np.errstate(invalid="ignore"):
            bent = 1 / np.hypot(y - self.below, self.width) + 1 / np.hypot(
                self.above - y, self.width
            )
        return np.where(self.anchors > 0, bent, 1.0)

    def inverse(self, z: Array) -> Array:
        anchors, y = self.anchors, z
        held = np.clip(z, -_MAX_LATENT, _MAX_LATENT)
        with np.errstate(invalid="ignore"):
            if (anchors == 1).any():
                anchor = np.where(np.isfinite(self.below), self.below, self.above)
                y = np.where(anchors == 1, anchor + self.width * np.sinh(held), y)
            if (anchors == 2).any():
                middle = np.arcsinh(
                    (self.above - self.below) / (2 * self.width * np.cosh(held / 2))
                )
                # From the nearer anchor, which keeps the digits there.
                inside = self.width * np.sinh(middle - np.abs(held) / 2)
                y = np.where(
                    anchors == 2, np.where(z > 0, self.above - inside, self.below + inside), y
                )
        return np.where(np.isinf(z), z, y)

    def affine(self, factor: float, shift: Array) -> Self:
        """That of `factor * y + shift`. If it bends, its z is this one's times the sign."""
        below, above, low, high = (
            factor * end + shift for end in (self.below, self.above, self.low, self.high)
        )
        if factor < 0:
            below, above, low, high = above, below, high, low
        return type(self)(below, above, abs(factor) * self.width, low, high)

"""Failure criteria for a ply, each of which tells fibre from matrix failure.

An index is the load over the load at which the ply starts to fail, so it is linear in the load.
"""

import numpy as np

from aleator.core.arrays import Array
from aleator.data.settings import Material

MODES = ("fibre tension", "fibre compression", "matrix tension", "matrix compression")


def hashin(material: Material, stress: Array) -> Array:
    """Hashin (1980) in plane stress. Shapes: stress (plies, 3, points) to (4, plies, points)."""
    m = material
    along, across, shear = stress.swapaxes(0, 1)
    sheared = (shear / m.s12) ** 2
    # Matrix compression fails when quadratic × λ² + linear × λ = 1, and its index is 1 / λ.
    quadratic = (across / (2 * m.s23)) ** 2 + sheared
    linear = ((m.yc / (2 * m.s23)) ** 2 - 1) * across / m.yc
    return np.array(
        [
            (along > 0) * np.sqrt((along / m.xt) ** 2 + sheared),
            (along <= 0) * -along / m.xc,
            (across > 0) * np.sqrt((across / m.yt) ** 2 + sheared),
            (across <= 0) * (linear + np.sqrt(linear**2 + 4 * quadratic)) / 2,
        ]
    )


def max_stress(material: Material, stress: Array) -> Array:
    """Each stress against its own strength. Shear counts as failure of the matrix."""
    m = material
    along, across, shear = stress.swapaxes(0, 1)
    sheared = np.abs(shear) / m.s12
    return np.array(
        [
            np.maximum(along / m.xt, 0),
            np.maximum(-along / m.xc, 0),
            (across > 0) * np.maximum(across / m.yt, sheared),
            (across <= 0) * np.maximum(-across / m.yc, sheared),
        ]
    )


CRITERIA = {"hashin": hashin, "max_stress": max_stress}

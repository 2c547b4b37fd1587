"""Classical lamination theory for symmetric layups under in-plane load.

Vectors hold (xx, yy, xy), with engineering shear strain. Angles are in degrees from the load's
axis, y. Stresses are in MPa.
"""

import numpy as np

from aleator.core.arrays import Array
from aleator.data.settings import Layup, Material


def random_layup(rules: Layup, rng: np.random.Generator) -> Array:
    """The angles of all plies: one half is drawn, and mirrored."""
    draws = rules.plies // (4 if rules.balanced else 2)
    half = np.array(
        [*rules.required_angles, *rng.choice(rules.angles, draws - len(rules.required_angles))]
    )
    half = np.concatenate([half, -half]) if rules.balanced else half * rng.choice([-1, 1], draws)
    half = rng.permutation(half)
    return np.concatenate([half, half[::-1]])


def ply_stiffness(material: Material) -> Array:
    """Q: from strain to stress, both along and across the fibres."""
    e1, e2, nu = material.e1, material.e2, material.nu12
    compliance = [[1 / e1, -nu / e1, 0], [-nu / e1, 1 / e2, 0], [0, 0, 1 / material.g12]]
    return np.linalg.inv(compliance)


def to_ply_axes(angles: Array) -> Array:
    """T, (plies, 3, 3): from strain in the plate's axes to strain in each ply's."""
    c, s = np.sin(np.radians(angles)), np.cos(np.radians(angles))
    rows = [[c * c, s * s, c * s], [s * s, c * c, -c * s], [-2 * c * s, 2 * c * s, c * c - s * s]]
    return np.moveaxis(np.array(rows), -1, 0)


def laminate_stiffness(material: Material, angles: Array) -> Array:
    """A / thickness: from strain to the stress averaged through the plies."""
    rotation = to_ply_axes(angles)
    return (rotation.mT @ ply_stiffness(material) @ rotation).mean(axis=0)


def ply_stresses(material: Material, angles: Array, strain: Array) -> Array:
    """Shapes: strain (3, points) to (plies, 3, points)."""
    return ply_stiffness(material) @ to_ply_axes(angles) @ strain

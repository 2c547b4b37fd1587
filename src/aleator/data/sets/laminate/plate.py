"""Plane-stress finite elements for a rectangular plate with a hole, compressed along y."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import skfem
from scipy.sparse import coo_matrix
from scipy.sparse.linalg import splu

from aleator.core.arrays import Array


class Plate(NamedTuple):
    """The geometry of a plate with a hole, in mm. The hole is halfway along the length."""

    hole_x: float
    radius: float
    width: float = 50.0
    length: float = 100.0


class Strains(NamedTuple):
    """The strains at some points, under a mean compressive stress of 1 MPa.

    Shapes: points (2, n), strain (3, n).
    """

    points: Array
    strain: Array


class Solution(NamedTuple):
    """A solved plate: the strains inside it and on the edge of its hole."""

    interior: Strains
    hole_edge: Strains


def solve(plate: Plate, stiffness: Array, loaded_end: str, refinement: int = 1) -> Solution:
    """The end y = 0 is clamped. The other carries "traction", or moves as a whole.

    A "platen" lets that end spread sideways and a "grip" does not.
    """
    mesh, ring = _mesh(plate, refinement)
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementQuad2()), intorder=4)
    # All pairs of shape functions in one contraction; a BilinearForm would loop over 324 pairs.
    shapes = np.array([_strain(each[0].grad) for each in basis.basis])
    local = np.einsum("iaeq,ab,jbeq,eq->ije", shapes, stiffness, shapes, basis.dx, optimize=True)
    matrix = _assembled(local, basis)

    # Quadratic nodes and their two displacements are numbered alike.
    y = mesh.doflocs[1]
    bottom, top = (np.flatnonzero(np.isclose(y, end)) for end in (0, plate.length))
    held = [2 * bottom, 2 * bottom + 1]
    u, force = np.zeros(basis.N), np.zeros(basis.N)
    if loaded_end == "traction":
        force = _end_load(mesh, top, basis.N)
    else:
        u[2 * top + 1] = -1
        held += [2 * top + 1, 2 * top] if loaded_end == "grip" else [2 * top + 1]
    reduced, rhs, u, free = skfem.condense(matrix, force, u, D=np.concatenate(held))
    options = {"SymmetricMode": True}
    u[free] = splu(reduced.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options).solve(
        rhs
    )
    u *= plate.width / (matrix @ u)[2 * bottom + 1].sum()

    points = basis.global_coordinates().reshape(2, -1)
    strain = np.einsum("ie,iaeq->aeq", u[basis.element_dofs], shapes).reshape(3, -1)
    edge = _edge_strains(mesh.doflocs[:, ring], u.reshape(-1, 2).T[:, ring], stiffness)
    return Solution(Strains(np.asarray(points), strain), edge)


def _strain(gradient: Array) -> Array:
    return np.array([gradient[0, 0], gradient[1, 1], gradient[0, 1] + gradient[1, 0]])


def _assembled(local: Array, basis: Any) -> Any:
    dofs = basis.element_dofs
    rows, columns = np.broadcast_arrays(dofs[:, None], dofs[None, :])
    return coo_matrix((local.ravel(), (rows.ravel(), columns.ravel()))).tocsr()


def _end_load(mesh: Any, top: Array, size: int) -> Array:
    """Nodal forces of a uniform pressure: the integral of each quadratic shape along the end."""
    nodes = top[np.argsort(mesh.doflocs[0, top])]
    first, middle, last = nodes[:-1:2], nodes[1::2], nodes[2::2]
    x = mesh.doflocs[0]
    half, bulge = (x[last] - x[first]) / 2, x[first] - 2 * x[middle] + x[last]
    force = np.zeros(size)
    shares = ((first, (half - bulge) / 3), (middle, 4 * half / 3), (last, (half + bulge) / 3))
    for each, share in shares:
        force[2 * each + 1] -= share
    return force


def _edge_strains(position: Array, displacement: Array, stiffness: Array) -> Strains:
    """The hole's edge is free, so its only stress is along it, and the stretch along it fixes that.

    The stretch at an element's two Gauss points is far more accurate than any strain across it.
    """

    def sampled(values: Array) -> tuple[Array, Array]:
        first, middle = values[:, ::2, None], values[:, 1::2, None]
        last, xi = np.roll(first, -1, axis=1), np.array([-1, 1]) / np.sqrt(3)
        half, bulge = (last - first) / 2, first - 2 * middle + last
        value = middle + half * xi + bulge * xi**2 / 2
        return value.reshape(2, -1), (half + bulge * xi).reshape(2, -1)

    (points, tangent), (_, change) = sampled(position), sampled(displacement)
    length = np.linalg.norm(tangent, axis=0)
    tx, ty = tangent / length
    stretch = (tx * change[0] + ty * change[1]) / length
    unit_stress = np.array([tx * tx, ty * ty, tx * ty])
    unit_strain = np.linalg.solve(stiffness, unit_stress)
    return Strains(points, unit_strain * stretch / (unit_stress * unit_strain).sum(axis=0))


def _mesh(plate: Plate, refinement: int) -> tuple[Any, Array]:
    """Rays from the hole to the outline, on which elements grow; and the hole's nodes."""
    sectors = refinement * np.array([24, 10, 26, 10])  # right, top, left, bottom
    annulus, around, outward = _annulus(int(sectors.sum()), 14 * refinement)
    right, left, half = plate.width - plate.hole_x, plate.hole_x, plate.length / 2
    upper_right, upper_left = np.arctan2(half, right), np.arctan2(half, -left)
    corners = [
        -upper_right,
        upper_right,
        upper_left,
        2 * np.pi - upper_left,
        2 * np.pi - upper_right,
    ]
    angle = np.interp(around, np.cumsum([0, *sectors]) / sectors.sum(), corners)
    # Rays crowd at the hole's sides, where stiff plies along the load give a sharp peak.
    sides = np.abs(np.sin(angle)) < np.sin(np.where(np.cos(angle) > 0, upper_right, upper_left))
    middle = np.where(np.cos(angle) < 0, np.pi, 0.0)
    reach = np.where(middle > 0, np.pi - upper_left, upper_right)
    angle -= sides * 0.7 * reach / np.pi * np.sin(np.pi * (angle - middle) / reach)
    cos, sin = np.cos(angle), np.sin(angle)
    outline = 1 / np.max([cos / right, -cos / left, np.abs(sin) / half], axis=0)
    distance = plate.radius * (outline / plate.radius) ** (outward * (0.25 + 0.75 * outward))
    nodes = np.array([plate.hole_x + distance * cos, half + distance * sin])
    ring = np.flatnonzero(outward == 0)
    return replace(annulus, doflocs=nodes), ring[np.argsort(around[ring])]


@cache
def _annulus(rays: int, layers: int) -> tuple[Any, Array, Array]:
    """A quadratic mesh of a ring, and how far round and out each node lies, from 0 to 1."""
    radius, angle = np.meshgrid(1 + np.arange(layers + 1), 2 * np.pi * np.arange(rays) / rays)
    index = np.arange(radius.size).reshape(radius.shape)
    beside = np.roll(index, -1, axis=0)
    quads = np.array([index[:, :-1], index[:, 1:], beside[:, 1:], beside[:, :-1]]).reshape(4, -1)
    points = (radius * np.array([np.cos(angle), np.sin(angle)])).reshape(2, -1)
    mesh = skfem.MeshQuad2.from_mesh(skfem.MeshQuad1(points, quads))
    x, y = mesh.doflocs
    around = np.round(np.arctan2(y, x) * rays / np.pi) % (2 * rays) / (2 * rays)
    return mesh, around, np.round(2 * (np.hypot(x, y) - 1)) / (2 * layers)

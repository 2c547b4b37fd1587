"""Random specimens as rows. The hole's place and size are the inputs, and the layup is hidden."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import RectBivariateSpline

from aleator.core.arrays import Array, Arrays
from aleator.core.seeds import stream
from aleator.data.sets.laminate.failure import CRITERIA
from aleator.data.sets.laminate.lamination import laminate_stiffness, ply_stresses, random_layup
from aleator.data.sets.laminate.plate import Plate, solve
from aleator.data.settings import LaminateSettings
from aleator.data.table import Table

# Appendix G of the HVBLL paper: the hole's centre as a share of the width, and its radius in mm.
POSITIONS, RADII = (0.3, 0.5), (5.0, 12.0)
_NODES = np.linspace(*POSITIONS, 3), np.linspace(*RADII, 3)
_WIDTH = Plate(0, 0).width


def failure_field(
    settings: LaminateSettings, position: float, radius: float, layup: Array
) -> tuple[Array, Array]:
    """Points (2, n), and each mode's largest index over the plies there, (modes, n).

    The zones at both ends are left out, as grips would cover them: the stress at a clamped corner
    is singular, and grows without bound as the mesh is refined.
    """
    plate = Plate(position * _WIDTH, radius)
    stiffness = laminate_stiffness(settings.material, layup)
    solution = solve(plate, stiffness, settings.loaded_end, settings.refinement)
    points, strain = (np.hstack(parts) for parts in zip(*solution, strict=True))
    gauge = np.abs(points[1] - plate.length / 2) <= plate.length / 2 - settings.end_zone
    stress = ply_stresses(settings.material, np.unique(layup), settings.stress * strain[:, gauge])
    return points[:, gauge], CRITERIA[settings.criterion](settings.material, stress).max(axis=1)


def specimen(settings: LaminateSettings, number: int) -> tuple[float, float, Array]:
    rng = stream(settings.seed, f"specimen {number}")
    return rng.uniform(*POSITIONS), rng.uniform(*RADII), random_layup(settings.layup, rng)


def _over_designs(settings: LaminateSettings, number: int) -> Array:
    """The failure index of one layup that no specimen shares, at each pair of `_NODES`."""
    layup = random_layup(settings.layup, stream(settings.seed, f"layup {number}"))
    positions, radii = _NODES
    return np.array(
        [[failure_field(settings, p, r, layup)[1].max() for r in radii] for p in positions]
    )


def generate_piece(file: None, recipe: Mapping[str, Any]) -> Arrays:
    settings = LaminateSettings.model_validate(recipe["settings"])
    if "layups" in recipe:
        return {"mapped": np.array([_over_designs(settings, n) for n in range(*recipe["layups"])])}
    specimens = [specimen(settings, number) for number in range(*recipe["range"])]
    return {
        "x": np.array([each[:2] for each in specimens]),
        "y": np.array([failure_field(settings, *each)[1].max() for each in specimens]),
    }


def laminate_table(pieces: Mapping[str, Path], settings: LaminateSettings) -> Table:
    parts = [dict(np.load(path)) for path in pieces.values()]
    x, y = (np.concatenate([part[name] for part in parts if name in part]) for name in "xy")
    grid = np.meshgrid(np.linspace(*POSITIONS, 21), np.linspace(*RADII, 29), indexing="ij")
    position, radius, layup = specimen(settings, 0)
    points, indexes = failure_field(settings, position, radius, layup)
    extras = {
        "grid": np.stack(grid, axis=-1).reshape(-1, 2),
        "hole": np.array([position * _WIDTH, Plate(0, 0).length / 2, radius]),
        "points": points,
        "indexes": indexes,
    }
    if mapped := [part["mapped"] for part in parts if "mapped" in part]:
        splines = (RectBivariateSpline(*_NODES, np.log(z), kx=2, ky=2) for z in np.vstack(mapped))
        extras["simulated"] = np.exp([spline.ev(*extras["grid"].T) for spline in splines])
    return Table(x, y, ("hole position r_x", "hole radius (mm)"), "failure index", extras)

import numpy as np
import pytest

from aleator.core.errors import InputError
from aleator.data.sets.laminate.failure import CRITERIA, MODES
from aleator.data.sets.laminate.lamination import laminate_stiffness, ply_stresses, random_layup
from aleator.data.sets.laminate.plate import Plate, solve
from aleator.data.sets.laminate.specimens import failure_field, generate_piece, specimen
from aleator.data.settings import LaminateSettings, Layup, Material

CFRP = Material()
ISOTROPIC = laminate_stiffness(CFRP, np.array([0, 45, -45, 90]))
WIDE = Plate(hole_x=200, radius=5, width=400, length=800)


def hoop_stress(plate, stiffness, end="traction"):
    """Angles round the hole from the x axis, and the compressive stress along its edge."""
    points, strain = solve(plate, stiffness, end).hole_edge
    angle = np.arctan2(points[1] - plate.length / 2, points[0] - plate.hole_x)
    return angle, -(stiffness @ strain)[:2].sum(axis=0)


def test_an_isotropic_wide_plate_has_kirschs_stresses():
    angle, stress = hoop_stress(WIDE, ISOTROPIC)
    np.testing.assert_allclose(stress, 1 + 2 * np.cos(2 * angle), atol=0.03)


@pytest.mark.parametrize(
    "angles", [[0, 90], [0, 0, 45, -45], [0, 0, 0, 45, -45, 90], [90, 60, -60]]
)
def test_an_orthotropic_wide_plate_has_lekhnitskiis_concentration(angles):
    stiffness = laminate_stiffness(CFRP, np.array(angles))
    a = np.linalg.inv(stiffness)
    expected = 1 + np.sqrt(2 * np.sqrt(a[0, 0] / a[1, 1]) + (2 * a[0, 1] + a[2, 2]) / a[1, 1])
    angle, stress = hoop_stress(WIDE, stiffness)
    assert stress[np.abs(angle).argmin()] == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("end", ["traction", "platen", "grip"])
@pytest.mark.parametrize("radius", [5, 8, 12])
def test_the_real_plate_has_petersons_concentration(radius, end):
    ligament = 1 - 2 * radius / 50
    net = 2 + 0.284 * ligament - 0.600 * ligament**2 + 1.32 * ligament**3
    stress = hoop_stress(Plate(25, radius), ISOTROPIC, end)[1].max()
    assert stress == pytest.approx(net / ligament, rel=0.03)


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("end", ["platen", "grip", "traction"])
@pytest.mark.parametrize("hole", [(0.3, 12), (0.5, 5)], ids=["thinnest ligament", "smallest hole"])
def test_halving_the_mesh_size_moves_the_index_by_under_2_percent(hole, end, balanced):
    settings = LaminateSettings(loaded_end=end, layup=Layup(balanced=balanced))
    layup = specimen(settings, len(end))[2]
    coarse, fine = (
        failure_field(settings.model_copy(update={"refinement": level}), *hole, layup)[1].max()
        for level in (1, 2)
    )
    assert coarse == pytest.approx(fine, rel=0.02)


def test_a_ply_at_an_angle_has_the_textbook_modulus_and_stresses():
    c, s = np.cos(np.radians(30)), np.sin(np.radians(30))
    strain = np.linalg.solve(laminate_stiffness(CFRP, np.array([30])), [[0], [1], [0]])
    coupling = 1 / CFRP.g12 - 2 * CFRP.nu12 / CFRP.e1
    assert strain[1, 0] == pytest.approx(c**4 / CFRP.e1 + coupling * (c * s) ** 2 + s**4 / CFRP.e2)
    stress = ply_stresses(CFRP, np.array([30]), strain).ravel()
    np.testing.assert_allclose(np.abs(stress), [c * c, s * s, c * s])


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("stress", "mode"),
    [
        ((CFRP.xt, 0, 0), "fibre tension"),
        ((-CFRP.xc, 0, 0), "fibre compression"),
        ((0, CFRP.yt, 0), "matrix tension"),
        ((0, -CFRP.yc, 0), "matrix compression"),
        ((0, 0, CFRP.s12), "matrix compression"),
    ],
)
def test_half_of_each_strength_gives_half_of_failure_in_its_mode(criterion, stress, mode):
    indexes = CRITERIA[criterion](CFRP, np.reshape(stress, (1, 3, 1)) / 2).ravel()
    assert (indexes.max(), MODES[indexes.argmax()]) == (pytest.approx(0.5), mode)


def test_layups_are_symmetric_and_balanced_and_differ_in_stiffness():
    layups = [random_layup(Layup(), np.random.default_rng(seed)) for seed in range(30)]
    for layup in layups:
        assert len(layup) == 32
        assert (layup == layup[::-1]).all()
        assert sorted(layup) == sorted(-layup)
    stiffness = [laminate_stiffness(CFRP, layup)[1, 1] for layup in layups]
    assert max(stiffness) > 1.5 * min(stiffness)


def test_specimens_do_not_depend_on_how_they_fall_into_jobs():
    whole, tail = (generate_piece(None, {"settings": {}, "range": r}) for r in ([0, 4], [2, 4]))
    np.testing.assert_array_equal(whole["y"][2:], tail["y"])
    assert len(set(whole["y"])) == 4


def test_rules_that_leave_nothing_to_vary_are_refused():
    with pytest.raises(InputError, match="same plies"):
        LaminateSettings.parse({"layup": {"angles": [0]}}, "laminate")

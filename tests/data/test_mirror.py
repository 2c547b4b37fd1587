"""Which shipped studies run offline, with and without a mirror of the publishers' files."""

import pytest

from aleator.data.table import Table
from aleator.study.config.files import load_config
from aleator.study.jobs.preparing import download, make_piece, prepare
from aleator.study.planning.plan import Plan
from project import MIRROR, ROOT, needs_mirror


def offline_plan(name, results, *settings):
    settings = ["offline=true", f"results={results}", *settings]
    return Plan(load_config([ROOT / f"config/{name}.yaml"], settings))


@pytest.mark.parametrize("name", ["config", "test"])
def test_the_small_configs_need_no_download_and_name_their_stand_ins(name, tmp_path):
    plan = offline_plan(name, tmp_path)
    assert plan.skipped == {}
    caveats = [dataset.entry.caveat for dataset in plan.datasets.values() if dataset.files]
    assert caveats
    assert all(caveat.startswith("is a stand-in") for caveat in caveats)


@needs_mirror
def test_with_a_mirror_the_full_config_reads_all_but_era5_and_the_crops_weather(tmp_path):
    plan = offline_plan("full", tmp_path, f"mirrors={MIRROR}")
    assert set(plan.skipped) == {"era5", "crop_yield"}
    shapes = {}
    for dataset in (each for each in plan.datasets.values() if each.files):
        for file in dataset.files:
            download(file, plan.config.mirrors)
        for piece in dataset.pieces:
            make_piece(piece)
        prepare(dataset)
        shapes[dataset.name] = Table.load(dataset.path).x.shape
        assert dataset.shape in (None, shapes[dataset.name])
    assert shapes["ncep"] == (2 * 12 * 6 * 4 * 64 * 64, 3)
    assert shapes["place_and_year"] == (1601, 7)
    assert shapes["crop_yield_ncep"] == (shapes["place_and_year_ncep"][0], 6 + 2 * 365)

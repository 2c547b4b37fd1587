"""The table of data set names. It holds import strings, so that reading it imports no reader."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aleator.data import pieces
from aleator.data import settings as s


@dataclass(frozen=True)
class Entry:
    """`reader` turns the sources' files and the settings into a Table.

    `shape` is (rows, inputs) where it is fixed, so that a study is checked before any job.
    Otherwise the settings may know it. If there are `parts`, the reader gets their files instead.
    `caveat` is shown wherever the results of a stand-in or of regenerated data appear.
    """

    reader: str
    sources: tuple[str, ...] = ()
    settings: type[s.DataSettings] = s.DataSettings
    shape: tuple[int, int] | None = None
    parts: Callable[[Any], list[pieces.Part]] = lambda settings: []
    caveat: str = ""


_WEATHER = "aleator.data.sets.weather.rows:weather_table"
_TABLES = "aleator.data.sets.winsorization_tables"

DATASETS = {
    "concrete": Entry("aleator.data.sets.uci:concrete", ("concrete",), shape=(1030, 8)),
    "wine": Entry("aleator.data.sets.uci:wine", ("wine",), shape=(4898, 11)),
    "airfoil": Entry("aleator.data.sets.uci:airfoil", ("airfoil",), shape=(1503, 5)),
    "power": Entry("aleator.data.sets.uci:power", ("power",), shape=(9568, 4)),
    "toy": Entry("aleator.data.sets.toys:generate", settings=s.ToySettings),
    "era5": Entry(_WEATHER, settings=s.Era5Settings, parts=pieces.era5_parts),
    "ncep": Entry(
        _WEATHER,
        settings=s.NcepSettings,
        parts=pieces.ncep_parts,
        caveat="is a stand-in: real near-surface temperatures from the coarser NCEP reanalysis, "
        "not the HVBLL paper's data.",
    ),
    "laminate": Entry(
        "aleator.data.sets.laminate.specimens:laminate_table",
        settings=s.LaminateSettings,
        parts=pieces.laminate_parts,
        caveat="is regenerated: computed by Aleator's own finite elements, as the HVBLL paper's "
        "data is not available.",
    ),
    "california": Entry(f"{_TABLES}:california", ("california",), shape=(20640, 8)),
    "forest_fires": Entry(f"{_TABLES}:forest_fires", ("forest_fires",), shape=(517, 12)),
    "mauna_loa": Entry(f"{_TABLES}:mauna_loa", ("mauna_loa",), shape=(762, 1)),
    "mauna_loa_adjusted": Entry(f"{_TABLES}:mauna_loa_adjusted", ("mauna_loa",), shape=(762, 1)),
    "gdsc": Entry(f"{_TABLES}:gdsc", ("gdsc_expression", "gdsc_response"), shape=(148, 238)),
    "crop_yield": Entry(
        "aleator.data.sets.crop_yield:crop_yield", ("nass", "gazetteer"), s.CropSettings
    ),
    "crop_yield_ncep": Entry(
        "aleator.data.sets.crop_yield:crop_yield_ncep",
        ("nass", "gazetteer", "ncep_midwest"),
        s.CropNcepSettings,
        caveat="is a stand-in: real yields of 2013 and 2014, with coarse NCEP temperatures in "
        "place of the Winsorization paper's weather.",
    ),
    "suite": Entry("aleator.data.sets.suites:suite_table", settings=s.SuiteSettings),
    "openml": Entry("aleator.data.sets.suites:openml_table", settings=s.OpenmlSettings),
}

# Any name that the config gives a path.
OWN_TABLE = Entry("aleator.data.sets.user_table:user_table", settings=s.TableSettings)

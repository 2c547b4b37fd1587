"""The table of data set names. It holds import strings, so that reading it imports no reader."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from aleator.data import settings as s
from aleator.data.pieces import PieceSpec, era5_pieces, laminate_pieces, ncep_pieces


@dataclass(frozen=True)
class DatasetSpec:
    """The description of one data set: its sources, its settings and the function that reads it.

    `reader` turns the sources' files and the settings into a Table.
    `shape` is (rows, inputs) where it is fixed, so that a study is checked before any job.
    Otherwise the settings may know it. With `pieces`, the reader gets their files instead.
    `caveat` is shown wherever the results of a stand-in or of regenerated data appear.
    """

    reader: str
    sources: tuple[str, ...] = ()
    settings: type[s.DataSettings] = s.DataSettings
    shape: tuple[int, int] | None = None
    pieces: Callable[[Any], list[PieceSpec]] = lambda settings: []
    caveat: str = ""


_BUNDLED = "aleator.data.sets.bundled:bundled_table"
_WEATHER = "aleator.data.sets.weather.rows:weather_table"
_TABLES = "aleator.data.sets.winsorization_tables"

DATASETS = {
    "concrete": DatasetSpec("aleator.data.sets.uci:concrete", ("concrete",), shape=(1030, 8)),
    "wine": DatasetSpec("aleator.data.sets.uci:wine", ("wine",), shape=(4898, 11)),
    "airfoil": DatasetSpec("aleator.data.sets.uci:airfoil", ("airfoil",), shape=(1503, 5)),
    "power": DatasetSpec("aleator.data.sets.uci:power", ("power",), shape=(9568, 4)),
    "toy": DatasetSpec("aleator.data.sets.toys:generate", settings=s.ToySettings),
    "era5": DatasetSpec(_WEATHER, settings=s.Era5Settings, pieces=era5_pieces),
    "ncep": DatasetSpec(
        _WEATHER,
        settings=s.NcepSettings,
        pieces=ncep_pieces,
        caveat="is a stand-in: real near-surface temperatures from the coarser NCEP reanalysis, "
        "not the HVBLL paper's data.",
    ),
    "laminate": DatasetSpec(
        "aleator.data.sets.laminate.specimens:laminate_table",
        settings=s.LaminateSettings,
        pieces=laminate_pieces,
        caveat="is regenerated: computed by Aleator's own finite elements, as the HVBLL paper's "
        "data is not available.",
    ),
    "california": DatasetSpec(f"{_TABLES}:california", ("california",), shape=(20640, 8)),
    "forest_fires": DatasetSpec(f"{_TABLES}:forest_fires", ("forest_fires",), shape=(517, 12)),
    "mauna_loa": DatasetSpec(f"{_TABLES}:mauna_loa", ("mauna_loa",), shape=(762, 1)),
    "mauna_loa_adjusted": DatasetSpec(
        f"{_TABLES}:mauna_loa_adjusted", ("mauna_loa",), shape=(762, 1)
    ),
    "gdsc": DatasetSpec(f"{_TABLES}:gdsc", ("gdsc_expression", "gdsc_response"), shape=(148, 238)),
    "crop_yield": DatasetSpec(
        "aleator.data.sets.crop_yield:crop_yield", ("nass", "gazetteer"), s.CropSettings
    ),
    "crop_yield_ncep": DatasetSpec(
        "aleator.data.sets.crop_yield:crop_yield_ncep",
        ("nass", "gazetteer", "ncep_midwest"),
        s.CropNcepSettings,
        caveat="is a stand-in: real yields of 2013 and 2014, with coarse NCEP temperatures in "
        "place of the Winsorization paper's weather.",
    ),
    "concrete_rounded": DatasetSpec(
        _BUNDLED,
        ("concrete_rounded",),
        shape=(1030, 8),
        caveat="is a stand-in: a rounded copy of the UCI concrete table, not the file that the "
        "HVBLL paper used.",
    ),
    "diabetes": DatasetSpec(
        _BUNDLED,
        ("diabetes",),
        shape=(442, 10),
        caveat="is a stand-in: real measurements of 442 patients, which neither paper used.",
    ),
    "ncep_five_days": DatasetSpec(
        _WEATHER,
        settings=s.NcepFiveDaysSettings,
        pieces=partial(ncep_pieces, source="ncep_five_days"),
        caveat="is a stand-in: real near-surface temperatures of five days in February 2014 from "
        "the coarser NCEP reanalysis, not the HVBLL paper's data.",
    ),
    "suite": DatasetSpec("aleator.data.sets.suites:suite_table", settings=s.SuiteSettings),
    "openml": DatasetSpec("aleator.data.sets.suites:openml_table", settings=s.OpenmlSettings),
}

# Describes every data set for which the config gives the path of a user's file.
USER_TABLE = DatasetSpec("aleator.data.sets.user_table:user_table", settings=s.TableSettings)
# And every one that is the import path of a user's function.
USER_FUNCTION = DatasetSpec("aleator.data.sets.generated:first_table", settings=s.FunctionSettings)

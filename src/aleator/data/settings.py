"""Each data set's settings. Their values enter a cell's key and this file does not."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from aleator.core.schema import Added, Listed, Record
from aleator.tables.options import ReadOptions, Roles

CPC_VARIABLES = ("tmax", "tmin", "precip")

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=360)]
GridSide = Annotated[int, Field(ge=2, le=512)]


class DataSettings(Record):
    """The base of all data sets' settings, and the settings of one that has none."""

    def shape(self) -> tuple[int, int] | None:
        """The table's (rows, inputs), if the settings tell."""
        return None

    def rough_shape(self) -> tuple[int, int]:
        """A generous guess at it, from which a job's resources are estimated."""
        return 20_000, 10

    def sources(self) -> list[str]:
        """Sources that depend on the settings, as "name.year"."""
        return []

    def user_files(self) -> list[Path]:
        """The user's files, which are read in place and not copied."""
        return []

    def recipe(self) -> dict[str, Any]:
        """The settings that decide the rows."""
        return self.model_dump(mode="json")


class ToySettings(DataSettings):
    """The settings of a toy function, named by its equation in the HVBLL paper."""

    equation: Literal[13, 28, 29, 30, 31]
    inputs: Annotated[int, Field(gt=0, le=2000)] = 1
    amplitude: PositiveFloat = 0.1
    rows: Annotated[int, Field(gt=0, le=10_000_000)] = 100_000

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.rows * self.inputs > 200_000_000:
            raise ValueError("rows times inputs may be at most 200,000,000.")
        return self

    def shape(self) -> tuple[int, int]:
        return self.rows, self.inputs


class Region(Record):
    """A box on the globe, in degrees north and east (from -180 to 180, or from 0 to 360)."""

    north: Latitude
    west: Longitude
    south: Latitude
    east: Longitude

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, data: Any) -> Any:
        if isinstance(data, list | tuple):
            if len(data) != 4:
                raise ValueError("a region is [north, west, south, east].")
            return dict(zip(cls.model_fields, data, strict=True))
        return data

    @model_validator(mode="after")
    def _check_corners(self) -> Self:
        if self.north <= self.south or self.west == self.east:
            raise ValueError("a region is [north, west, south, east], with north above south.")
        return self


class WeatherSettings(DataSettings):
    """A selection of weather fields, and the grid that they are interpolated to.

    The defaults are appendix F of the HVBLL paper. None takes all that the files hold.
    """

    variable: str = "2m_temperature"
    region: Region = Region(north=83, west=-169, south=7, east=-35)
    years: Listed[Annotated[int, Field(ge=1900)]] | None = (2020, 2021, 2022, 2023, 2024)
    months: Listed[Annotated[int, Field(ge=1, le=12)]] | None = tuple(range(1, 13))
    days: Listed[Annotated[int, Field(ge=1, le=31)]] | None = (1, 5, 10, 15, 20, 25)
    hours: Listed[Annotated[int, Field(ge=0, le=23)]] | None = (0, 6, 12, 18)
    grid: tuple[GridSide, GridSide] = (64, 64)


class Era5Settings(WeatherSettings):
    """A selection of ERA5 fields, and where to get them.

    The files' checksums enter a cell's key, and their origin does not.
    """

    source: Literal["cds", "arco"] = "cds"
    store: str = "gs://gcp-public-data-arco-era5/ar/full_37-1h-0p25deg-chunk-1.zarr-v3"
    files: Listed[str] = ()
    months_per_request: Annotated[int, Field(ge=1, le=12)] = 6

    def recipe(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(WeatherSettings.model_fields))


class NcepSettings(WeatherSettings):
    """A selection of NCEP fields. The default region and years are all that the file has."""

    variable: str = "air"
    region: Region = Region(north=75, west=-160, south=15, east=-35)
    years: Listed[Annotated[int, Field(ge=1900)]] | None = (2013, 2014)


class NcepFiveDaysSettings(NcepSettings):
    """A selection of the bundled NCEP fields, of 24 to 28 February 2014. The default is all."""

    days: Listed[Annotated[int, Field(ge=1, le=31)]] | None = None


class Material(Record):
    """The stiffnesses and strengths of one ply, in MPa.

    The defaults are for IM7/8552 (Camanho, Maimí and Dávila 2007).
    x is the strength along the fibres and y across them, in tension (t) and compression (c).
    The transverse shear strength s23 follows from yc and a fracture angle of 53°.
    """

    e1: PositiveFloat = 171_420
    e2: PositiveFloat = 9_080
    g12: PositiveFloat = 5_290
    nu12: Annotated[float, Field(ge=0, lt=0.5)] = 0.32
    xt: PositiveFloat = 2326.2
    xc: PositiveFloat = 1200.1
    yt: PositiveFloat = 62.3
    yc: PositiveFloat = 199.8
    s12: PositiveFloat = 92.3
    s23: PositiveFloat = 75.3


class Layup(Record):
    """Rules for a random symmetric layup. A balanced one has a ply at -θ for each at θ."""

    plies: Annotated[int, Field(ge=16, le=10_000, multiple_of=4)] = 32
    angles: Annotated[tuple[float, ...], Field(min_length=1)] = (0, 15, 30, 45, 60, 75, 90)
    required_angles: tuple[float, ...] = (0, 45, 90)
    balanced: bool = True

    @model_validator(mode="after")
    def _check_layups_vary(self) -> Self:
        draws = self.plies // (4 if self.balanced else 2)
        if len(self.required_angles) >= draws or len(set(self.angles)) < 2:
            raise ValueError(
                "these rules give every specimen the same plies. "
                "Allow more plies or angles, or require fewer."
            )
        return self


class LaminateSettings(DataSettings):
    """The settings of the laminate simulation: specimens, material, load and mesh."""

    specimens: Annotated[int, Field(gt=0, le=1_000_000)] = 4000
    seed: NonNegativeInt = 0
    material: Material = Material()
    layup: Layup = Layup()
    stress: PositiveFloat = 80.0
    loaded_end: Literal["platen", "grip", "traction"] = "platen"
    end_zone: Annotated[float, Field(ge=5, le=35)] = 10.0
    criterion: Literal["hashin", "max_stress"] = "hashin"
    refinement: Annotated[int, Field(ge=1, le=8)] = 1

    def shape(self) -> tuple[int, int]:
        return self.specimens, 2


class CropSettings(DataSettings):
    """The settings of the crop yield data. Without `weather`, the inputs are place and year."""

    years: Annotated[Listed[int], Field(min_length=1)] = tuple(range(2012, 2022))
    weather: bool = True

    def sources(self) -> list[str]:
        years = sorted(set(self.years)) if self.weather else []
        return [f"cpc_{name}.{year}" for year in years for name in CPC_VARIABLES]

    def rough_shape(self) -> tuple[int, int]:
        return 180 * len(self.years), 1101 if self.weather else 7


class CropNcepSettings(CropSettings):
    """The settings of the crop yield stand-in, whose NCEP temperatures cover two years."""

    years: Annotated[Listed[Literal[2013, 2014]], Field(min_length=1)] = (2013, 2014)

    def sources(self) -> list[str]:
        return []


class TableSettings(DataSettings, ReadOptions, Roles):
    """The settings of a user's table: its file, how to read it, and its columns' roles.

    The file's name and content enter a cell's key, and its folder does not.
    """

    path: Path
    bounds: Annotated[tuple[float | None, float | None] | None, Added(before=None)] = None

    def recipe(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"path", "as_is"}) | {"file": self.path.name}

    def user_files(self) -> list[Path]:
        return [self.path]


class SuiteSettings(DataSettings):
    """The settings of one table in a benchmark suite's folder. `max_rows` samples a larger one."""

    path: Path
    splits: Path | None = None
    max_rows: PositiveInt | None = None

    def recipe(self) -> dict[str, Any]:
        return {"file": self.path.name, "max_rows": self.max_rows}

    def user_files(self) -> list[Path]:
        return [self.path, self.splits] if self.splits else [self.path]

    def rough_shape(self) -> tuple[int, int]:
        return self.max_rows or 20_000, 30


class OpenmlSettings(DataSettings):
    """The settings of one OpenML task. `max_rows` samples a larger table."""

    task: PositiveInt
    max_rows: PositiveInt | None = None

    def rough_shape(self) -> tuple[int, int]:
        return self.max_rows or 50_000, 30


class FunctionSettings(DataSettings):
    """The settings of a user's function that makes rows. Any others are arguments for it.

    `rows` is how many it is asked for where a case gives no size.
    """

    model_config = ConfigDict(extra="allow")

    function: str
    code: str
    rows: Annotated[int, Field(ge=10, le=10_000_000)] = 500

    def recipe(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"function"})

    def rough_shape(self) -> tuple[int, int]:
        return self.rows, 10

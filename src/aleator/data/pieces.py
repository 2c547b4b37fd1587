"""Dividing the larger data sets into pieces, each made by one job and kept once made."""

from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from aleator.core.errors import InputError
from aleator.data.settings import Era5Settings, LaminateSettings, WeatherSettings

_REGRID = "aleator.data.sets.weather.regrid:regrid_piece"
_GENERATE = "aleator.data.sets.laminate.specimens:generate_piece"
_SPECIMENS_PER_JOB, _LAYUPS_PER_JOB = 100, 20
# From this many specimens on, further layups are each solved over the whole design space.
_MAPPED_FROM, _MAPPED_LAYUPS = 2000, 200


class PieceSpec(NamedTuple):
    """The description of the job that makes one piece of a data set.

    `maker` turns `recipe`, and the input file if there is one, into arrays. That file is either a
    `source` of the manifest, perhaps narrowed by a `request`, or a `user_file`.
    """

    rule: str
    maker: str
    recipe: dict[str, Any]
    source: str | None = None
    request: dict[str, Any] | None = None
    user_file: Path | None = None


def ncep_pieces(settings: WeatherSettings, source: str = "ncep") -> list[PieceSpec]:
    return [PieceSpec("regrid", _REGRID, settings.recipe(), source=source)]


def era5_pieces(settings: Era5Settings) -> list[PieceSpec]:
    recipe = settings.recipe()
    if settings.files:
        return [
            PieceSpec("regrid", _REGRID, recipe, user_file=path)
            for path in _matching(settings.files)
        ]
    if not (settings.years and settings.months and settings.days and settings.hours):
        raise InputError("To download era5, give its years, months, days and hours as lists.")
    pieces = []
    months, step = sorted(set(settings.months)), settings.months_per_request
    origin = {
        "source": settings.source,
        "store": settings.store if settings.source == "arco" else "",
    }
    for year in sorted(set(settings.years)):
        for start in range(0, len(months), step):
            period = recipe | {"years": [year], "months": months[start : start + step]}
            # The grid is no part of a request, so changing it downloads nothing.
            request = {key: value for key, value in period.items() if key != "grid"} | origin
            requested = period | {"requested": True}
            pieces.append(PieceSpec("regrid", _REGRID, requested, source="era5", request=request))
    return pieces


def _matching(patterns: tuple[str, ...]) -> list[Path]:
    paths: set[Path] = set()
    for pattern in (Path(each).expanduser() for each in patterns):
        found = [pattern] if pattern.is_file() else list(map(Path, glob(str(pattern))))  # noqa: PTH207
        if not any(path.is_file() for path in found):
            raise InputError(f"datasets.era5.files: no file matches {pattern}. Correct the path.")
        paths.update(path.absolute() for path in found if path.is_file())
    return sorted(paths)


def laminate_pieces(settings: LaminateSettings) -> list[PieceSpec]:
    physics = settings.model_dump(mode="json", exclude={"specimens"})
    pieces = []
    for start in range(0, settings.specimens, _SPECIMENS_PER_JOB):
        stop = min(start + _SPECIMENS_PER_JOB, settings.specimens)
        pieces.append(
            PieceSpec("generate", _GENERATE, {"settings": physics, "range": [start, stop]})
        )
    if settings.specimens >= _MAPPED_FROM:
        for start in range(0, min(settings.specimens // 25, _MAPPED_LAYUPS), _LAYUPS_PER_JOB):
            recipe = {"settings": physics, "layups": [start, start + _LAYUPS_PER_JOB]}
            pieces.append(PieceSpec("generate", _GENERATE, recipe))
    return pieces

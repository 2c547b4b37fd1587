"""Dates as people write them."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from aleator.errors import InputError
from aleator.tables.values import Cells

_DATE_LIKE = (
    r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|.*[A-Za-z]{3}.*\d{4}.*|\d{1,2}-[A-Za-z]{3}-\d{2})"
)


def looks_like_dates(text: pd.Series) -> bool:
    filled = text.dropna()
    return bool(filled.str.fullmatch(_DATE_LIKE).mean() > 0.5 and _formats(filled))


def parse_dates(cells: Cells, given: str | None) -> pd.Series:
    """Times without a zone; those that have one are taken in UTC."""
    if cells.stored_kind:
        return pd.to_datetime(cells.text, utc=True).dt.tz_localize(None)
    filled = cells.text.dropna()
    iso = filled.str.match(r"\d{4}-\d\d-\d\d").all()
    formats = ["ISO8601"] if iso else [given] if given else _formats(filled) or ["ISO8601"]
    try:
        readings = [
            pd.to_datetime(cells.text, format=f, errors="coerce", utc=True) for f in formats
        ]
    except ValueError as error:
        raise InputError(f'--date-format "{given}" is not like %d/%m/%Y: {error}') from None
    best = max(readings, key=lambda reading: reading.count())
    if (bad := best.isna() & cells.text.notna()).any():
        raise cells.error(bad, "is not a date like the others. Correct it, or give --date-format.")
    for other in readings:
        if other.count() == best.count() and (differs := (other != best) & best.notna()).any():
            flags = " or ".join(f"'{each}'" for each in formats)
            raise cells.error(
                differs, f"may have the day or the month first. Give --date-format {flags}."
            )
    return best.dt.tz_localize(None)


def _formats(filled: pd.Series) -> list[str]:
    found: dict[str, None] = {}
    for value in filled[filled.str.fullmatch(_DATE_LIKE)].head(20):
        if short := re.fullmatch(r"\d\d?([-/.])(\d\d?|[A-Za-z]{3})\1\d\d", value):
            # pandas guesses no format for a year of two digits.
            orders = [("%d", "%b")] if short[2].isalpha() else [("%m", "%d"), ("%d", "%m")]
            found |= dict.fromkeys(short[1].join([*order, "%y"]) for order in orders)
            continue
        with warnings.catch_warnings(action="ignore"):
            day_first = (False,) if value[:4].isdigit() else (False, True)
            found |= dict.fromkeys(
                filter(None, (guess_datetime_format(value, d) for d in day_first))
            )
    return list(found)

"""Dates and times of day as people write them."""

import re
import warnings
from itertools import product

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from aleator.core.errors import InputError
from aleator.tables.values import Cells

ISO = "ISO8601"
_DATE_LIKE = (
    r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|.*[A-Za-z]{3}.*\d{4}.*|\d{1,2}-[A-Za-z]{3}-\d{2})"
)
_DAYS = r"(?:(\d+) days?,? )?"
_TIME = (
    _DAYS + r"(?:\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|[012]?\d\.[0-5]\d\.[0-5]\d)(?: ?[AaPp][Mm])?"
)
_TIME_PARTS = r"(\d+)[:.](\d\d)(?:[:.]([\d.]+))? ?([AaPp])?"
# Text of digits alone is a date only if this share of its values is one.
_MOST = 0.8


def looks_like_dates(filled: pd.Series, given: str | None) -> bool:
    if (filled.str.fullmatch(_DATE_LIKE) & ~filled.str.match(r"\d+ day")).mean() <= 0.5:
        return False
    formats, distinct = _formats(filled), filled.drop_duplicates()
    if distinct.str.contains(r"\d{4}|[A-Za-z]{3}").any():
        return bool(formats)
    # 0/45/90 is a lay-up, and 18.00.00 a time.
    return any(_read(distinct, f).notna().mean() >= _MOST for f in [given, *formats] if f)


def looks_like_times(filled: pd.Series) -> bool:
    """A few values such as 1:10 and 1:20 are ratios, or the names of shifts."""
    few = filled.nunique() <= 10 and filled.str.fullmatch(r"\d+:\d\d").all()
    return bool(has_times(filled).mean() >= 0.9 and not few)


def has_times(text: pd.Series) -> pd.Series:
    return text.str.fullmatch(_TIME).fillna(False)


def parse_times(cells: Cells) -> pd.Series:
    """Times of day or durations, in hours."""
    if (bad := ~has_times(cells.text) & cells.text.notna()).any():
        raise cells.error(bad, "is not a time like the others. Correct it, or give --text.")
    cells.remark(cells.text.notna(), "as a time of day or a duration, in hours")
    parts = cells.text.astype(object).str.extract(_TIME_PARTS)
    short = parts[0].notna() & parts[2].isna() & parts[3].isna()
    if short.any() and parts[2].notna().any() and not cells.options.short_times:
        raise cells.error(
            short,
            "may be minutes and seconds, as other times have three parts. Give --short-times "
            "mm:ss or --short-times hh:mm.",
        )
    hours, minutes, seconds = (pd.to_numeric(parts[i]).astype(float) for i in range(3))
    hours = hours.mask(parts[3].notna(), hours % 12 + 12 * parts[3].isin(["P", "p"]))
    hours += minutes / 60 + seconds.fillna(0) / 3600
    hours += 24 * pd.to_numeric(cells.text.astype(object).str.extract(_DAYS)[0]).fillna(0)
    return hours.mask(short & (cells.options.short_times == "mm:ss"), hours / 60)


def parse_dates(cells: Cells, given: str | None, earlier: str | None) -> tuple[pd.Series, str]:
    """Times without a zone, in UTC if they had one, and their format.

    The `earlier` format is that of a model's training table, and holds if it fits.
    """
    if cells.stored_kind:
        return pd.to_datetime(cells.text, utc=True).dt.tz_localize(None), ISO
    filled = cells.text.dropna()
    if filled.str.match(r"\d{4}-\d\d-\d\d").all():
        given = ISO
    elif earlier and not given and _read(filled, earlier).notna().all():
        given = earlier
        cells.remark(filled.notna(), f"as {given}, as in training. If not, give --date-format")
    formats = [given] if given else _formats(filled) or [ISO]
    readings = _likely({each: _read(cells.text, each) for each in formats})
    chosen, best = max(readings.items(), key=lambda item: item[1].count())
    if (bad := best.isna() & cells.text.notna()).any():
        raise cells.error(
            bad, "is not a date like the others. Correct it, or give --date-format or --text."
        )
    whole = {each: other for each, other in readings.items() if other.count() == best.count()}
    for other in whole.values():
        if (differs := (other != best) & best.notna()).any():
            flags = " or ".join(f"'{each}'" for each in whole)
            raise cells.error(
                differs, f"may have its parts in several orders. Give --date-format {flags}."
            )
    if not given and "%y" in chosen:
        cells.remark(best.notna(), f"as dates, {chosen}. If not, give --date-format or --text")
    return best, chosen


def _read(text: pd.Series, form: str) -> pd.Series:
    try:
        return pd.to_datetime(text, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    except (ValueError, re.error) as error:
        raise InputError(f'--date-format "{form}" is not like %d/%m/%Y: {error}') from None


def _likely(readings: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Days read as years scatter over decades. A short year comes first only if it does less so."""
    spans = {f: r.max() - r.min() for f, r in readings.items() if r.count()}
    usual = [f for f in spans if f[:2] != "%y"]
    unlikely = {
        form
        for form, other in product(spans.keys() - usual, usual)
        if spans[other] < spans[form] and readings[other].count() >= _MOST * readings[form].count()
    }
    return {form: reading for form, reading in readings.items() if form not in unlikely}


def _formats(filled: pd.Series) -> list[str]:
    found = []
    for value in filled[filled.str.fullmatch(_DATE_LIKE)].head(20):
        if short := re.fullmatch(r"\d\d?([-/.])(\d\d?|[A-Za-z]{3})\1\d\d", value):
            # pandas guesses no format for a year of two digits.
            orders = ["dby"] if short[2].isalpha() else ["mdy", "dmy", "ymd"]
            found += [short[1].join(f"%{part}" for part in each) for each in orders]
            continue
        for day_first in (False,) if value[:4].isdigit() else (False, True):
            with warnings.catch_warnings(action="ignore"):
                found.append(guess_datetime_format(value, day_first))
    return list(dict.fromkeys(filter(None, found)))

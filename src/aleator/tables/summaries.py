"""Rows that hold statistics of the specimens above them."""

import numpy as np
import pandas as pd

from aleator.tables.formats import TEXT

SUMMARY = "is a total or another statistic"
_WORD = (
    r"totals?|sum|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count|variance|s\.?d|"
    r"st(?:andar)?d?[. _]*(?:dev(?:iation)?|err(?:or)?)|std|c\.?o?\.?v|coef[\w. ]* of var\w*"
)
STATISTIC = rf"(?:(?:grand |overall )?(?:{_WORD})(?: value)?[.:, %]*(?:[(\[].*[)\]])?:?)"
# These name a statistic only beside others that do.
_LETTERS = r"(?:n|s|se|sem|rsd|range|x̄|σ)\W*"
_LAST_ROWS, _FEW_LEVELS, _MAX_COLUMNS, _CHANCE = 12, 10, 50, 1e-4


def summary_lines(raw: pd.DataFrame) -> list[int]:
    """The last rows, as far as each begins with the name of a statistic that no other row has."""
    first = raw.tail(_LAST_ROWS).astype(TEXT).replace(r"^\s*$", None, regex=True).bfill(axis=1)
    labels = first.iloc[:, 0].astype(TEXT).str.strip().str.lower().fillna("")
    named = labels[labels.str.fullmatch(f"(?:{STATISTIC}|{_LETTERS})")[::-1].cummin()[::-1]]
    if not named.str.fullmatch(STATISTIC).any():
        return []
    above = raw.drop(named.index).select_dtypes(TEXT).iloc[:, :3]
    repeats = any(named.isin(cells.str.strip().str.lower()).any() for _, cells in above.items())
    return [] if repeats or not named.is_unique else list(named.index)


def suspected_summary(raw: pd.DataFrame, frame: pd.DataFrame, target: str) -> int | None:
    """The line of a row whose numbers are statistics of those above. `frame` has them as read."""
    frame = frame[frame[target].notna()]
    y = frame[target].to_numpy()
    # With a word for it, after each batch.
    for _, cells in raw.select_dtypes(TEXT).loc[frame.index].items():
        named = cells.str.lower().str.contains(rf"\b(?:{_WORD})\b").to_numpy(bool, na_value=False)
        borders = np.flatnonzero(np.diff(named, prepend=False, append=False)).reshape(-1, 2)[:50]
        starts = [0, *borders[:, 1]]
        found = [_matches(y[a:b], y[b:c]) for a, (b, c) in zip(starts, borders, strict=False)]
        if found and np.mean(found) > 0.5:
            return int(frame.index[borders[np.argmax(found), 0]])
    # Without one, or in another language, at the table's end.
    numbers = frame.select_dtypes(float).iloc[:, -_MAX_COLUMNS:].assign(**{target: y})
    columns = [values.to_numpy() for _, values in numbers.items() if values.nunique() > _FEW_LEVELS]
    for end in range(max(len(y) - _LAST_ROWS, _FEW_LEVELS), len(y)):
        for at in (at for at in range(end, len(y)) if _matches(y[:end], y[at : at + 1])):
            if columns and np.prod([_chance(c[:end], c[at]) for c in columns]) < _CHANCE:
                return int(frame.index[at])
    return None


def _matches(above: np.ndarray, values: np.ndarray) -> bool:
    """Whether any value is their mean, sum or standard deviation, to the digits that it has."""
    if len(above := above[~np.isnan(above)]) < 3 or np.ptp(above) == 0:
        return False
    statistics = np.array([above.mean(), above.sum(), above.std(), above.std(ddof=1)])
    return any(abs(statistics - v).min() <= _rounding(v) for v in values[:_LAST_ROWS])


def _rounding(value: float) -> float:
    return 0.5 * 10.0 ** -len(np.format_float_positional(value, 9, trim="-").partition(".")[2])


def _chance(above: np.ndarray, value: float) -> float:
    """Roughly, that a specimen's value would match so well. A mismatch rules the row out."""
    if np.isnan(value) or value in above:
        return 1.0
    if not _matches(above, np.array([value])):
        return np.inf
    nearest = np.sort(abs(above[~np.isnan(above)] - value))[:5]
    # Far from all specimens, hardly any would come.
    is_apart = nearest[0] > np.nanmax(above) - np.nanmin(above)
    return _CHANCE / 2 if is_apart else min(1, 5 / len(above) * _rounding(value) / nearest[-1])

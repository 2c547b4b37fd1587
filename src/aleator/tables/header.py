"""Finding a table's header, of one row or two, and the names that it gives the columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from aleator.core.errors import InputError
from aleator.core.names import canonical
from aleator.tables.formats import TEXT
from aleator.tables.markup import Merged
from aleator.tables.values import is_measurement
from aleator.tables.workbooks import Row

SPREAD = re.compile(
    r"(?<![a-z])(?:sd|s\.d|std|stdev|stddev|sem|se|cv|cov|dev|deviation|err|error|uncertainty)"
    r"(?![a-z])|±"
)
_STATISTICS = ("mean", "average", "avg", "median", "min", "max", "value")
_INVISIBLE = "\u200b\ufeff"


@dataclass
class Header:
    """A table's header `rows`, if any, and its columns' names. A family shares one upper cell.

    A family is `loose` if its members have full names, so that the heading may only group them.
    `aliases` has, in canonical form, what else a column may be called.
    """

    rows: list[Row]
    names: list[str]
    families: list[list[str]] = field(default_factory=list)
    loose: list[list[str]] = field(default_factory=list)
    aliases: dict[str, list[str]] = field(default_factory=dict)


def find_header(
    head: list[Row],
    merged: Sequence[Merged],
    given: int | None,
    missing: Collection[str],
    expected: Sequence[str],
    path: Path,
) -> tuple[int | None, int]:
    """Positions in `head` of the header, if there is one, and of the first row of data."""
    if given == 0:
        return None, 0
    grid = pd.DataFrame(zip_longest(*(cells for _, cells in head)), dtype=TEXT).T
    flat = pd.Series(grid.to_numpy().ravel(), dtype=TEXT).str.strip()
    flat = flat.mask(flat.str.lower().isin(missing))
    number, filled = (
        a.to_numpy().reshape(grid.shape) for a in (is_measurement(flat), flat.notna())
    )
    body = slice(len(head) // 2, None)
    numeric = number[body].sum(axis=0) > filled[body].sum(axis=0) / 2
    words = (filled & ~number)[:, numeric].sum(axis=1)
    numbers = number[:, numeric].sum(axis=1)
    wide = filled.sum(axis=1) > filled[body].sum(axis=1).max() / 2

    def continues(i: int) -> bool:
        """Whether the next row names the columns that this one leaves open."""
        if i + 2 >= len(head):
            return False
        titles, below = _titles(head[i], grid.shape[1]), _titles(head[i + 1], grid.shape[1])
        spanned = {c for span in _spans(head[i], merged) for c in span}
        alone = [
            b for c, (a, b) in enumerate(zip(titles, below, strict=True)) if a and c not in spanned
        ]
        named_below = all(below[c] for c in spanned if c < len(titles))
        if spanned and alone and not any(alone) and named_below:
            return True  # also if those names are numbers, as for a strength at 7 and 28 days
        opens = any(b and not a for a, b in zip(titles, below, strict=True))
        return bool(opens and words[i + 1] and not numbers[i + 1])

    def is_units(i: int) -> bool:
        """Words where numbers belong: several, or one that stands alone."""
        return bool(not numbers[i] and (words[i] > 1 or words[i] == filled[i].sum() == 1))

    wanted = {canonical(name) for name in expected if any(map(str.isalpha, name))}
    named = [
        i for i, (_, cells) in enumerate(head) if wide[i] and wanted & set(map(canonical, cells))
    ]
    if given and not (named := [i for i, (line, _) in enumerate(head) if line == given]):
        raise InputError(f"{path} has no header in row {given}. Rows count from 1.")
    if not named and not numeric.any():
        return int(wide.argmax()), int(wide.argmax()) + 1
    if not named:
        first = int((wide & (numbers > numeric.sum() / 2)).argmax())
        # A row of data can be mostly missing, but it holds no words where numbers belong.
        while first and not words[first - 1] and numbers[first - 1]:
            first -= 1
        named = [i for i in range(first) if wide[i] and words[i]][-2:]
        if not named:
            return None, first
        if len(named) > 1 and not continues(named[0]):
            rows = " or ".join(str(head[i][0]) for i in named)
            raise InputError(
                f"The header of {path} may be row {rows}. Say which with --header-row."
            )
    first = named[0] + 1 + continues(named[0])
    while first < len(head) - 1 and is_units(first):
        first += 1
    return named[0], first


def name_columns(
    head: list[Row], index: int, first: int, merged: Sequence[Merged], given: int | None
) -> Header:
    """From the row at `index`, with the row below or above it if that is part of the header."""
    row, width = head[index], len(head[index][1])
    titles, blank = _titles(row, width), [""] * width
    below = _titles(head[index + 1], width) if first > index + 1 else blank
    above = _titles(head[index - 1], width) if index and head[index - 1][0] == row[0] - 1 else blank
    repeated = {title for title, count in Counter(titles).items() if title and count > 1}
    if any(b and not a for a, b in zip(titles, below, strict=True)):
        rows, upper, lower, leads = [row, head[index + 1]], titles, below, True
    elif (repeated or not given or not all(titles)) and _is_upper_row(above, titles, repeated):
        rows, upper, lower, leads = [head[index - 1], row], above, titles, False
    else:
        rows, upper, lower, leads = [row], titles, blank, True
    real = [range(s.start, min(s.stop, width)) for s in _spans(rows[0], merged) if s.start < width]
    spans = [span for span in real or _guessed_spans(upper, lower) if upper[span.start]]
    over = {c: upper[span.start] for span in spans for c in span}
    header, aliases = Header(rows, []), defaultdict(list)
    for c, (a, b) in enumerate(zip(upper, lower, strict=True)):
        both = f"{over.get(c, a)} {b}".strip()
        if (c in over and b and leads) or b in repeated:
            header.names.append(both)
        else:
            header.names.append((a or b if leads else b or a) or f"column {c + 1}")
        for alias in {over.get(c, a), b, both} - {""}:
            aliases[canonical(alias)].append(header.names[c])
    for span in spans if leads or not given else ():
        if leads or repeated or any(_is_statistic(lower[c]) for c in span):
            header.families.append([header.names[c] for c in span])
        else:
            header.loose.append([header.names[c] for c in span])
    header.aliases = dict(aliases) if len(rows) > 1 else {}
    return header


def _titles(row: Row, width: int) -> list[str]:
    titles = [" ".join(cell.strip().strip(_INVISIBLE).split()) for cell in row[1]]
    return (titles + [""] * width)[:width]


def _is_statistic(title: str) -> bool:
    return bool(SPREAD.search(canonical(title))) or canonical(title) in _STATISTICS


def _is_upper_row(above: list[str], titles: list[str], repeated: set[str]) -> bool:
    """Whether the row above is part of the header, and not a title or "Operator: Kim"."""
    places = [c for c, title in enumerate(above) if title]
    if not places or any(title.endswith(":") for title in above):
        return False
    start = next(c for c, title in enumerate(titles) if title)
    return bool(repeated) or len(places) > 1 or places[0] > start


def _spans(row: Row, merged: Sequence[Merged]) -> list[range]:
    return [range(m.left, m.right + 1) for m in merged if m.top == row[0] and m.right > m.left]


def _guessed_spans(upper: list[str], lower: list[str]) -> list[range]:
    """Saved as text, a merged cell leaves blanks to its right."""
    spans: list[range] = []
    for c, (a, b) in enumerate(zip(upper, lower, strict=True)):
        if a and b:
            spans.append(range(c, c + 1))
        elif b and spans and spans[-1].stop == c:
            spans[-1] = range(spans[-1].start, c + 1)
    return [span for span in spans if len(span) > 1]

"""When two names or labels count as the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from aleator.core.errors import InputError, suggestion

# The elements that a laboratory can hold. So "No" is an answer, and not nobelium.
_ELEMENTS = (
    "A[cglmrstu]|B[aeikr]?|C[adeflmorsu]?|Dy|E[rsu]|F[er]?|G[ade]|H[efgo]?|I[nr]?|Kr?|L[aiu]|M[gno]"
    "|N[abdeip]?|Os?|P[abdmortu]?|R[abehnu]|S[bceimnr]?|T[abcehilm]|U|V|W|Xe|Yb?|Z[nr]"
)
_FORMULA = re.compile(rf"(?:{_ELEMENTS}|[^A-Za-z])+")
_SMALL_UNIT = re.compile(r"[\d. ]*[mnp][A-Z][a-z]?")


def spelling(text: object) -> str:
    """The text with its spacing and Unicode form normalised."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).split())


def canonical(text: object) -> str:
    """Its `spelling` in lower case, for comparing names."""
    return spelling(text).casefold()


def is_symbol(text: str) -> bool:
    """Whether case is part of its meaning, as in a chemical formula or in mW."""
    return bool(_FORMULA.fullmatch(text) or _SMALL_UNIT.fullmatch(text))


def spellings(labels: Iterable[object]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for each in sorted(set(map(spelling, labels))):
        found[each.casefold()].append(each)
    return dict(found)


def kept_apart(labels: Iterable[object]) -> list[str]:
    """Those spellings that differ in case alone and yet are different things, as Co and CO are."""
    return [
        each
        for group in spellings(labels).values()
        if sum(map(is_symbol, group)) > 1
        or (len(group) > 1 and any(map(_SMALL_UNIT.fullmatch, group)))
        for each in group
    ]


def labels_of(values: Iterable[object], apart: Iterable[str]) -> dict[object, str]:
    """The label that each value stands for. `apart` comes from `kept_apart`."""
    cased = set(map(str.casefold, apart))
    return {v: spelling(v) if canonical(v) in cased else canonical(v) for v in values}


def find_column(wanted: str, columns: Iterable[str], place: str) -> str:
    names = list(columns)
    matches = [n for n in names if spelling(n) == spelling(wanted)] or [
        n for n in names if canonical(n) == canonical(wanted)
    ]
    if wanted in matches:
        return wanted
    if len(matches) > 1:
        raise InputError(
            f'{place} has {quoted(matches)}, and "{wanted}" may be either. Spell it as one of them.'
        )
    if not matches:
        raise InputError(f'{place} has no column "{wanted}". {suggestion(wanted, names)}')
    return matches[0]


def quoted(names: Iterable[str], joint: str = "and") -> str:
    *others, last = (f'"{name}"' for name in names)
    return f"{', '.join(others)} {joint} {last}" if others else last


def plain_number(value: float, digits: int = 3) -> str:
    """To so many significant digits, without an exponent where people would write none."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"

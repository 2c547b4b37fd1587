"""When two names or labels count as the same."""

import unicodedata
from collections.abc import Iterable

from aleator.errors import InputError, suggestion


def canonical(text: object) -> str:
    """Without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def find_column(wanted: str, columns: Iterable[str], place: str) -> str:
    names = list(columns)
    matches = [n for n in names if n == wanted] or [
        n for n in names if canonical(n) == canonical(wanted)
    ]
    if len(matches) > 1:
        raise InputError(
            f'{place} has {len(matches)} columns named "{wanted}". Rename all but one.'
        )
    if not matches:
        raise InputError(f'{place} has no column "{wanted}". {suggestion(wanted, names)}')
    return matches[0]

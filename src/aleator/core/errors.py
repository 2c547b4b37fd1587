"""Errors that a user can act on, and that commands print without a traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MAX_NAMES = 40


class InputError(ValueError):
    """Something that the user gave or asked for cannot be used. The message has the remedy."""


class DivergedError(RuntimeError):
    """Training or prediction left the finite numbers."""


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The closest of the valid names, if one is close, followed by all of them."""
    names = sorted(valid)
    lowered = {each.lower(): each for each in names}
    close = get_close_matches(name.lower(), lowered, n=1)
    guess = f'Did you mean "{lowered[close[0]]}"? ' if close else ""
    more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return f"{guess}Valid names: {', '.join(names[:_MAX_NAMES])}{more}."


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with the message alone when the fault is the user's to fix."""
    try:
        yield
    except (InputError, DivergedError, OSError) as error:
        sys.exit(f"Error: {error}")

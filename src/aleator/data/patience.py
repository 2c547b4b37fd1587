"""Trying again when a service says that its fault is temporary."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

T = TypeVar("T")

TRIES, _FIRST_WAIT_SECONDS = 6, 1.0


def patiently(work: Callable[[], T], is_temporary: Callable[[BaseException], bool]) -> T:
    """Each wait is twice the last. The last error is raised."""
    return Retrying(
        retry=retry_if_exception(is_temporary),
        stop=stop_after_attempt(TRIES),
        wait=wait_exponential(_FIRST_WAIT_SECONDS),
        reraise=True,
    )(work)


def is_temporary_status(status: object) -> bool:
    return status in (408, 429, 500, 502, 503, 504)

"""Work that runs side by side on threads, with the same result for any number of them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Semaphore
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

# The number of cores, and a turn on each. A thread that waits for others gives its turn up.
_cores: ContextVar[tuple[int, Semaphore] | None] = ContextVar("cores", default=None)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Within the block, `side_by_side` shares so many cores, however deeply it is nested.

    Libraries get one thread, as the order of their sums would depend on the number. Their warnings
    are silenced here, since a thread cannot do that for itself alone.
    """
    token = _cores.set((count, Semaphore(count - 1)) if count > 1 else None)
    try:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    finally:
        _cores.reset(token)


def side_by_side(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Each item's result, in their order. Outside `on_cores` they take turns."""
    if (cores := _cores.get()) is None or len(items) < 2:
        return [work(item) for item in items]
    count, turns = cores

    def in_turn(item: T) -> R:
        with turns:
            return work(item)

    pool = ThreadPoolExecutor(count)
    turns.release()
    try:
        started = [pool.submit(copy_context().run, in_turn, item) for item in items]
        results = [each.result() for each in started]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    turns.acquire()
    return results

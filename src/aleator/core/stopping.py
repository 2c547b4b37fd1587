"""Ending tidily on Ctrl-C, a TERM or a hang-up: no worker lives on, and no partial file stays."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_TIDY_UP = 5
# When each signal came.
_received: dict[int, float] = {}


def interrupt_on_signals(end_workers: bool = False) -> None:
    """Raise KeyboardInterrupt at the first signal, so that every open block cleans up.

    Signals that follow at once do not cut that short. One that is ignored, as under nohup,
    stays ignored.
    """

    def interrupt(number: int, _frame: Any) -> None:
        if all(time.monotonic() > then + 2 * _SECONDS_TO_TIDY_UP for then in _received.values()):
            _received[number] = time.monotonic()
            if end_workers:
                _end_descendants()
            raise KeyboardInterrupt

    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def was_interrupted() -> bool:
    return bool(_received)


@contextmanager
def stoppable(end_workers: bool = False) -> Iterator[None]:
    """After the block has cleaned up, the process ends by the signal that interrupted it."""
    before = {number: signal.getsignal(number) for number in _SIGNALS}
    interrupt_on_signals(end_workers)
    try:
        yield
    finally:
        for number in _received:
            with suppress(OSError):  # the terminal is gone after a hang-up
                sys.stdout.flush()
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)
        for number, handler in before.items():
            signal.signal(number, handler)


def _end_descendants() -> None:
    """Ask them to end, and kill those that have not. Their exit codes are left to their owners."""
    import psutil  # which a machine that only predicts need not have

    found: set[psutil.Process] = set()
    deadline = time.monotonic() + _SECONDS_TO_TIDY_UP
    while True:
        # Looked for again and again, as another thread may just be starting one.
        new = set(psutil.Process().children(recursive=True)) - found
        found |= new
        running = 0
        for process in found:
            with suppress(psutil.Error):
                # Python's tracker of semaphores ignores signals, and ends when its users have.
                is_tracker = "resource_tracker" in " ".join(process.cmdline())
                if process.status() != psutil.STATUS_ZOMBIE and not is_tracker:
                    running += 1
                    if time.monotonic() > deadline:
                        process.kill()
                    elif process in new:
                        process.terminate()
        if not running or time.monotonic() > deadline + 1:
            return
        time.sleep(0.05)

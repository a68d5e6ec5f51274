"""Ending a process cleanly on Ctrl-C and SIGTERM."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

RETRY_AFTER = 0.05  # seconds


class Stopped(KeyboardInterrupt):
    """A signal asked for the end. Its one argument is the signal's number."""


@contextmanager
def stoppable() -> Iterator[None]:
    """Either signal unwinds the block, which then raises Stopped.

    That holds also where numba turns the interrupt into another error, or its compiler drops it.
    """
    heard: list[int] = []
    timers: list[threading.Timer] = []
    usual_hook = sys.unraisablehook

    def stop(number: int, _: object) -> None:
        heard.append(number)
        raise Stopped(number)

    def dropped(event: Any) -> None:
        if not heard:
            usual_hook(event)
            return
        timers.append(threading.Timer(RETRY_AFTER, signal.raise_signal, heard[:1]))
        timers[-1].start()

    # A job that was started in the background ignores Ctrl-C, and should go on doing so.
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, stop) for number in numbers}
    sys.unraisablehook = dropped
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        sys.unraisablehook = usual_hook
        for number, handler in before.items():
            signal.signal(number, handler)
        if heard:
            raise Stopped(heard[0]) from None

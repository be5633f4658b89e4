"""Ctrl-C, SIGTERM and SIGHUP all mean the same: keep what there is, and stop."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int = signal.SIGINT) -> None:
        self.number = number


@contextmanager
def on_stop(handler: Callable[[int], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so. Other threads get no signals."""
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]

    def handle(number: int, _frame: object) -> None:
        for descriptor in terminals if number == signal.SIGHUP else ():
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)  # or the next print would fail
        handler(number)

    with ExitStack() as restoring:
        for number in STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                restoring.callback(signal.signal, number, signal.signal(number, handle))
        yield


def stop_now(number: int) -> None:
    raise Stopped(number)

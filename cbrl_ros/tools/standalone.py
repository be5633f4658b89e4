"""A ROS context for a command that runs one node of its own."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from rclpy.context import Context

from cbrl_ros.nodes.host import STOP_SIGNALS


@contextmanager
def own_context() -> Iterator[tuple[Context, Event]]:
    """A signal only sets the event, so the context is still there for a last command."""
    ending, context = Event(), Context()
    context.init(args=[])
    with handling(lambda *_: ending.set()):
        try:
            yield context, ending
        finally:
            context.destroy()


@contextmanager
def handling(handler: Callable[..., object]) -> Iterator[None]:
    """Of the signals that end a command."""
    earlier = {number: signal.signal(number, handler) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, each in earlier.items():
            signal.signal(number, each)

"""A ROS context for a command that runs one node of its own."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from rclpy.context import Context

from cbrl_ros.nodes.host import STOP_SIGNALS


@contextmanager
def own_context() -> Iterator[tuple[Context, Event]]:
    """A signal only sets the event, so the context is still there for a last command."""
    ending, context = Event(), Context()
    context.init(args=[])
    earlier = {number: signal.signal(number, lambda *_: ending.set()) for number in STOP_SIGNALS}
    try:
        yield context, ending
    finally:
        context.destroy()
        for number, handler in earlier.items():
            signal.signal(number, handler)

"""A ROS context for a command that runs one node of its own."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace

from cbrl_ros.errors import UserError

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def own_context() -> Iterator[tuple[Context, Event]]:
    """A signal only sets the event, so the context is still there for a last command."""
    ending, context = Event(), Context()
    context.init(args=[])
    earlier = {number: signal.signal(number, lambda *_: ending.set()) for number in ENDING_SIGNALS}
    try:
        yield context, ending
    finally:
        context.destroy()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def checked_namespace(name: str) -> str:
    namespace = f"/{name.strip('/')}"
    try:
        validate_namespace(namespace)
    except InvalidNamespaceException:
        raise UserError(
            f"'{name}' is no namespace: use letters, digits and _, starting with a letter."
        ) from None
    return namespace

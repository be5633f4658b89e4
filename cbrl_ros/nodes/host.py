"""Runs nodes in this process: python -m cbrl_ros.nodes.host NODE... [--ros-args ...]"""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pkgutil import resolve_name
from threading import Event

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.table import NODES

# Ctrl-Z is among them, since a suspended guard would leave the wheels turning.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)
SPIN_S = 0.05
USER_ERROR = 2


def host(names: Sequence[str], stop: Event) -> None:
    """Spins until a node finishes or `stop` is set; then closes each node, in the order given."""
    import rclpy
    from rclpy.experimental import EventsExecutor
    from rclpy.signals import SignalHandlerOptions
    from rclpy.task import Future

    # rclpy's own handlers would shut the context down before the last zero is sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = EventsExecutor()
    never: Future = Future()
    with ExitStack() as ending:
        ending.callback(rclpy.shutdown)
        ending.callback(executor.shutdown)
        nodes = [resolve_name(NODES[name])() for name in names]
        for node in nodes:
            executor.add_node(node)
            ending.callback(node.destroy_node)
        for node in reversed(nodes):
            ending.callback(node.close)
        while not (stop.is_set() or any(node.finished for node in nodes)):
            executor.spin_until_future_complete(never, timeout_sec=SPIN_S)


def main(names: Sequence[str]) -> int:
    # The matrices are small: threads inside one product cost more than they give.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stop = Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        host(names, stop)
    except (UserError, OSError) as error:
        print(f"{'+'.join(names)}: {error}", file=sys.stderr)
        return USER_ERROR
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1 : [*sys.argv, "--ros-args"].index("--ros-args")]))

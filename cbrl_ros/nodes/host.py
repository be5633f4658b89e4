"""Runs nodes in this process: python -m cbrl_ros.nodes.host NODE... [--ros-args ...]"""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pkgutil import resolve_name

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.table import NODES

# Ctrl-Z is among them, since a suspended guard would leave the wheels turning.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)
LOOK_S = 0.04
USER_ERROR = 2


def catch_stop_signals() -> list[int]:
    """From now on, they are only added to the list."""
    caught: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _frame: caught.append(received))
    return caught


def host(names: Sequence[str], signals: list[int]) -> None:
    """Spins until a node finishes or a signal comes; then closes each node, in the order given."""
    import rclpy
    from rclpy.experimental import EventsExecutor
    from rclpy.signals import SignalHandlerOptions
    from rclpy.task import Future

    # rclpy's own handlers would shut the context down before the last zero is sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = EventsExecutor()
    over: Future = Future()
    with ExitStack() as ending:
        ending.callback(rclpy.shutdown)
        ending.callback(executor.shutdown)
        nodes = [resolve_name(NODES[name])() for name in names]
        for node in nodes:
            executor.add_node(node)
            ending.callback(node.destroy_node)
        for node in reversed(nodes):
            ending.callback(node.close)

        def look() -> None:
            if (signals or any(node.finished for node in nodes)) and not over.done():
                over.set_result(None)

        # The executor heeds its timeout only when idle, which in lockstep it never is.
        nodes[0].every(LOOK_S, look)
        look()
        while not over.done():
            executor.spin_until_future_complete(over, timeout_sec=1.0)


def main(names: Sequence[str]) -> int:
    # The matrices are small: threads inside one product cost more than they give.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signals = catch_stop_signals()
    try:
        host(names, signals)
    except (UserError, OSError) as error:
        print(f"{'+'.join(names)}: {error}", file=sys.stderr)
        return USER_ERROR
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1 : [*sys.argv, "--ros-args"].index("--ros-args")]))

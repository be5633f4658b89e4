"""Runs nodes in this process: python -m cbrl_ros.nodes.host NODE... [--ros-args ...]"""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from threading import Thread

from cbrl_ros.errors import Notice, UserError, describe_error
from cbrl_ros.nodes.table import NODES
from cbrl_ros.process import tune_process

# Ctrl-Z is among them, since a suspended guard would leave the wheels turning.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)
TEARDOWN_S = 30  # for ROS to shut down in, once all work is saved
USER_ERROR = 2


@contextmanager
def signal_pipe(*others: int) -> Iterator[int]:
    """A stop signal, or one of `others`, only writes its number to the pipe that this yields.

    That works even while the main thread waits inside a library, where no handler would run.
    """
    pipe, sender = os.pipe()
    os.set_blocking(sender, False)
    with ExitStack() as restoring:
        restoring.callback(os.close, pipe)
        restoring.callback(os.close, sender)
        restoring.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(sender))
        for number in (*STOP_SIGNALS, *others):
            restoring.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield pipe


def host(names: Sequence[str], signals: int) -> None:
    """Spins until a node finishes or a byte comes down `signals`; then closes each in turn."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions
    from rclpy.task import Future

    from cbrl_ros.nodes.distributions import fastest_executor

    # rclpy's own handlers would shut the context down before the last zero is sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = fastest_executor()
    over: Future = Future()

    def end_on_signal() -> None:
        os.read(signals, 1)
        over.set_result(None)

    with ExitStack() as ending:
        ending.callback(rclpy.shutdown)
        nodes = [resolve_name(NODES[name])() for name in names]
        for node in nodes:
            node.ending.add_done_callback(lambda _: over.set_result(None))
            executor.add_node(node)
            ending.callback(node.destroy_node)
        # Before the nodes go: Fast DDS can hang if the executor is the last to let go of them.
        ending.callback(executor.shutdown)
        ending.callback(signal.alarm, TEARDOWN_S)
        for node in reversed(nodes):
            ending.callback(node.close)
        gc.freeze()  # a full collection of all that was imported would hold up a control step
        Thread(target=end_on_signal, daemon=True).start()
        while not over.done():
            executor.spin_until_future_complete(over, timeout_sec=1.0)


def main(names: Sequence[str]) -> int:
    tune_process()
    warnings.simplefilter("ignore", Notice)  # whoever started the nodes has announced them
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C, while exiting, is no error
    try:
        with signal_pipe() as signals:
            host(names, signals)
    except (UserError, OSError) as error:
        print(
            f"{names[0] if len(names) == 1 else 'nodes'}: {describe_error(error)}", file=sys.stderr
        )
        return USER_ERROR
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1 : [*sys.argv, "--ros-args"].index("--ros-args")]))

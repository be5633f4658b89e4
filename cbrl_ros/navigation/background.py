"""Plans in a process of its own. In a thread, scipy's search would hold Python's lock."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from cbrl_ros.navigation.planner import Plan, plan


def plan_now(*question: Any) -> "Future[Plan]":
    """For a simulator, which waits."""
    answer: Future[Plan] = Future()
    answer.set_result(plan(*question))
    return answer


class BackgroundPlanner:
    """Its process ends when the pipe closes, so also when this one is killed."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the node
        )
        self._thread = ThreadPoolExecutor(1)

    def __call__(self, *question: Any) -> "Future[Plan]":
        return self._thread.submit(self._ask, question)

    def close(self) -> None:
        self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._process.communicate()

    def _ask(self, question: tuple[Any, ...]) -> Plan:
        pickle.dump(question, self._process.stdin)
        self._process.stdin.flush()
        answer: Plan = pickle.load(self._process.stdout)
        return answer


if __name__ == "__main__":
    import scipy.ndimage
    import scipy.sparse.csgraph  # noqa: F401 (loaded before the first goal)

    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(plan(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()

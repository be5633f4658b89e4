"""Runs a system without the ros2 tool. A signal, or the end of one process, ends them all."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cbrl_ros.nodes.host import USER_ERROR, signal_pipe
from cbrl_ros.systems.system import NO_ORPHAN, Process, System

ENDING_S = 60.0  # time to write a long run's report on a slow computer

Running = list[tuple[Process, subprocess.Popen[bytes]]]


def run_system(system: System) -> int:
    """Gives the exit status: 0, that of a failure, or 128 plus the signal that ended the run."""
    if system.announcement:
        print(system.announcement, file=sys.stderr)
    running: Running = []
    with TemporaryDirectory() as scratch, signal_pipe(signal.SIGCHLD) as signals:
        ros_arguments = _ros_arguments(system, Path(scratch))
        try:
            for process in system.processes:
                running.append((process, _start(process, system, ros_arguments)))
            while (number := os.read(signals, 1)[0]) == signal.SIGCHLD and not _ended(running):
                pass
            first = _ended(running)
        finally:
            for last in (False, True):
                _end(child for process, child in running if process.ends_last == last)
    ours = [(process, child) for process, child in running if process.nodes]
    for process, child in (*first, *ours):
        if child.returncode == USER_ERROR and process.nodes:
            return USER_ERROR
        ended_first = (process, child) in first
        if child.returncode > 0 or (ended_first and (child.returncode or process.serves)):
            fate = f"{process.name} {_fate(child.returncode)}. {process.failure_hint}"
            print(f"cbrl: {fate.strip()}", file=sys.stderr)
            return 1
    return 0 if number == signal.SIGCHLD else 128 + number


def _ros_arguments(system: System, scratch: Path) -> list[str]:
    remappings = {"__ns": f"/{system.namespace.strip('/')}", **system.remappings}
    rules = [part for old, new in remappings.items() for part in ("-r", f"{old}:={new}")]
    return ["--ros-args", "--params-file", str(system.write_parameters(scratch)), *rules]


def _start(process: Process, system: System, ros_arguments: list[str]) -> subprocess.Popen[bytes]:
    environment = {**os.environ, **system.environment, **process.environment}
    return subprocess.Popen(
        [*NO_ORPHAN, *process.arguments, *(ros_arguments if process.takes_ros_arguments else [])],
        env={name: value for name, value in environment.items() if value is not None},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )


def _ended(running: Running) -> Running:
    return [(p, child) for p, child in running if child.poll() is not None and not p.optional]


def _end(children: Iterable[subprocess.Popen[bytes]]) -> None:
    children = list(children)
    for child in children:
        _signal_group(child, signal.SIGTERM)
        _signal_group(child, signal.SIGCONT)
    deadline = time.monotonic() + ENDING_S
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0, deadline - time.monotonic()))
        _signal_group(child, signal.SIGKILL)
        child.wait()


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, number)


def _fate(status: int) -> str:
    if status < 0:
        return f"was killed by {signal.Signals(-status).name}, which ended the run"
    return f"exited with status {status}, which ended the run"

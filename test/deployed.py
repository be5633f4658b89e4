"""cbrl deploy in processes of its own, against a rehearsal robot on its own clock."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
from rehearsing import rehearsing
from ros_tools import PATIENCE_S, open_graph

from cbrl_ros.robot.profile import load_profile


class Deployed:
    def __init__(self, graph, robot, command):
        self.graph, self.robot, self.command = graph, robot, command
        self.children = []
        self._since = 0.0

    def process(self, node):
        self.children = psutil.Process(self.command.pid).children() or self.children
        for child in self.children:
            with suppress(psutil.NoSuchProcess):  # an import may start a short-lived one
                if node in child.cmdline():
                    return child
        return None

    def until_moving(self):
        self._since = time.monotonic()
        self.graph.until(lambda: self._ended() or any(c.wheels.any() for c in self.commands))
        assert not self._ended(), self.command.stdout.read()
        self.process("guard")

    def until_still(self, zeros):
        """Until that many zeros have come in a row."""
        self._since = time.monotonic()
        self.graph.until(lambda: self.zeros_at_end() >= zeros)

    def zeros_at_end(self):
        moving = [command.wheels.any() for command in self.commands]
        return [*reversed(moving), True].index(True)

    @property
    def commands(self):
        """Those since the last wait began."""
        return [c for c in self.robot.commands.copy() if c.wall_time >= self._since]

    def ending(self):
        """The exit status and the output, once every process has closed it."""
        output, _ = self.command.communicate(timeout=PATIENCE_S)
        return self.command.returncode, output

    def _ended(self):
        return self.command.poll() is not None


@contextmanager
def deployed(out, *arguments, robot="khepera", world="corridor", command=("deploy",), **link):
    with ExitStack() as stack:
        graph = stack.enter_context(open_graph())
        del graph.options["cli_args"]  # a deployment reads the global /clock
        rehearsal = stack.enter_context(rehearsing(graph, load_profile(robot), world, **link))
        arguments = ["--robot", robot, "--namespace", graph.namespace, "--out", out, *arguments]
        process = subprocess.Popen(
            [sys.executable, "-m", "cbrl_ros", *command, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        run = Deployed(graph, rehearsal, process)
        try:
            yield run
        finally:
            process.kill()
            for child in run.children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            process.wait()

"""cbrl deploy in processes of its own, against a rehearsal robot on its own clock."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from threading import Event, Thread

import psutil
from ros_tools import PATIENCE_S, open_graph

from cbrl_ros.nodes.rehearsal import RehearsalRobot
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.rehearsal_settings import RehearsalSettings
from cbrl_ros.sim.sdf import load_world


class Deployed:
    def __init__(self, graph, robot, command):
        self.graph, self.robot, self.command = graph, robot, command
        self.children = []

    def process(self, node):
        self.children = psutil.Process(self.command.pid).children() or self.children
        return next(child for child in self.children if node in child.cmdline())

    def until_moving(self):
        self.robot.commands.clear()
        self.graph.until(lambda: self._ended() or any(c.wheels.any() for c in self.commands))
        assert not self._ended(), self.command.stdout.read()
        self.process("guard")

    def until_still(self, zeros):
        """Until that many zeros have come in a row."""
        self.robot.commands.clear()
        self.graph.until(lambda: self.zeros_at_end() >= zeros)

    def zeros_at_end(self):
        moving = [command.wheels.any() for command in self.commands]
        return [*reversed(moving), True].index(True)

    @property
    def commands(self):
        return list(self.robot.commands.copy())

    def ending(self):
        """The exit status and the output, once every process has closed it."""
        output, _ = self.command.communicate(timeout=PATIENCE_S)
        return self.command.returncode, output

    def _ended(self):
        return self.command.poll() is not None


@contextmanager
def deployed(out, *arguments, robot="khepera", world="corridor", command=("deploy",), **link):
    with open_graph() as graph:
        options = {"context": graph.options["context"], "namespace": graph.namespace}
        rehearsal = RehearsalRobot(
            load_profile(robot), load_world(world), RehearsalSettings(**link), 0, **options
        )
        done = Event()
        thread = Thread(target=rehearsal.run, args=(done.is_set,))
        thread.start()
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
            done.set()
            thread.join()
            rehearsal.destroy_node()

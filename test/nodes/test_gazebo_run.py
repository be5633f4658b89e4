"""`cbrl run` in real Gazebo: the bridge, its YAML and the nodes, as users start them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from cbrl_ros.sim.gazebo import installation, model
from cbrl_ros.sim.gazebo.installation import require_bindings

PATIENCE_S = 240
BASELINE = ("--policy", "braitenberg")


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the awaited condition never came about"
        time.sleep(0.02)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Run:
    def __init__(self, out, world, *options):
        self.out, self._log = out, out.with_suffix(".log")
        command = [sys.executable, "-m", "cbrl_ros", "run", world, "--sim", "gazebo", "--headless"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--out", out, *map(str, options)], stdout=log, stderr=log
            )
        self.motion = []  # (Gazebo's seconds, speed), for each period
        self._node = None

    @property
    def printed(self):
        return self._log.read_text()

    def watch(self):
        until(lambda: "GZ_PARTITION" in self.printed or self.process.poll() is not None)
        [self._partition] = re.findall(r"GZ_PARTITION=(\w+)", self.printed)
        bindings = require_bindings().bindings
        self._node = bindings.node(self._partition)
        self._node.subscribe(bindings.message("Odometry"), model.ODOMETRY, self._on_odometry)
        self.drives()
        self.children = psutil.Process(self.process.pid).children(recursive=True)
        return self

    def _on_odometry(self, message):
        stamp = message.header.stamp
        self.motion.append((stamp.sec + stamp.nsec / 1e9, abs(message.twist.linear.x)))

    def drives(self):
        """Waits for ten more periods in motion."""
        seen = len(self.motion)
        until(lambda: sum(speed > 0.05 for _, speed in self.motion[seen:]) >= 10)

    def child(self, word):
        return next(child for child in self.children if word in " ".join(child.cmdline()))

    def control(self, request):
        types = ["--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean"]
        command = ["gz", "service", "-s", "/world/cbrl/control", *types, "--timeout", "60000"]
        environment = os.environ | {"GZ_PARTITION": self._partition}
        assert b"true" in subprocess.check_output([*command, "--req", request], env=environment)

    def summary(self, status=0):
        assert self.process.wait(PATIENCE_S) == status, self.printed
        return json.loads((self.out / "summary.json").read_text())

    def close(self):
        if self._node:
            self._node.unsubscribe(model.ODOMETRY)
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def start(tmp_path):
    runs = []

    def start(*arguments):
        runs.append(Run(tmp_path / f"my rün {len(runs)}", *arguments))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


@pytest.mark.gazebo
def test_the_robot_learns_from_nothing_in_gazebo(start):
    run = start("corridor", "--learn-minutes", 2, "--drive-minutes", 0.5)
    summary = run.summary()
    [result] = summary["runs"]
    assert summary["sim"] == "gazebo"
    assert result["learning"]["minutes"] == pytest.approx(2, abs=0.05)
    assert result["driving"]["net_speed_mps"] >= 0.12
    assert result["driving"]["contacts"] + result["driving"]["guard_stops"] <= 1
    assert (run.out / "report.html").is_file()
    assert (run.out / "policy.npz").is_file()


@pytest.mark.gazebo
def test_a_paused_run_stands_while_another_drives_and_goes_on_after_a_reset(start):
    paused, other = (start("corridor", *BASELINE, "--drive-minutes", 600) for _ in range(2))
    paused.watch().control("pause: true")
    other.watch()
    before = len(paused.motion)
    other.drives()
    other.process.send_signal(signal.SIGINT)
    assert other.summary(status=130)["runs"][0]["driving"]["distance_m"] > 0.1
    assert not any(map(is_alive, other.children))

    paused.control("reset: {all: true}, pause: true")
    assert len(paused.motion) <= before + 1
    paused.control("pause: false")
    until(lambda: len(paused.motion) > before + 1)
    assert paused.motion[before + 1][0] < paused.motion[before - 1][0]
    paused.drives()

    paused.child("gz sim").kill()
    driving = paused.summary(status=1)["runs"][0]["driving"]
    assert "gazebo was killed by SIGKILL" in paused.printed
    assert not any(map(is_alive, paused.children))
    assert driving["contacts"] == 0


@pytest.mark.gazebo
def test_a_gazebo_that_does_not_wait_stops_the_robot_while_the_nodes_are_held_up(start):
    options = ("--no-gazebo-waits", "--real-time-factor", 0.7, "--drive-minutes", 600)
    run = start("corridor", *BASELINE, *options, "--separate-processes").watch()
    actor = run.child("host actor")
    actor.suspend()
    seen = len(run.motion)
    until(lambda: len(run.motion) > seen + 10 and run.motion[-1][1] < 1e-3)
    actor.resume()
    run.drives()

    run.process.kill()
    until(lambda: not any(map(is_alive, run.children)))


@pytest.fixture
def no_gazebo(monkeypatch):
    monkeypatch.setattr(installation.shutil, "which", lambda name, path: None)
    installation.find_gazebo.cache_clear()
    yield
    installation.find_gazebo.cache_clear()


@pytest.mark.ros
def test_asking_for_a_gazebo_that_is_absent_says_how_to_install_it(cbrl, no_gazebo, tmp_path):
    status, printed = cbrl("run", "corridor", "--sim", "gazebo", "--out", tmp_path / "out")
    assert status != 0
    [line] = printed.splitlines()
    assert "make gazebo" in line and "ros-gz" in line
    assert not (tmp_path / "out").exists()


@pytest.mark.ros
def test_auto_says_so_when_it_falls_back_to_the_built_in_simulator(cbrl, no_gazebo, tmp_path):
    options = ("--learn-minutes", 0, "--drive-minutes", 0.05, "--out", tmp_path)
    status, printed = cbrl("run", "corridor", "--sim", "auto", *options)
    assert status == 0
    assert "Gazebo is not installed" in printed
    assert json.loads((tmp_path / "summary.json").read_text())["sim"] == "builtin"

"""Many robots at once, without ROS, each watched by the guard's motion monitor.

Those that are `flawed` draw the flaws of --imperfect. Every second robot's odometry is not delayed
with its ranges.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.monitor.motion_monitor import Alarm, MotionMonitor
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.flaws import Flaws
from cbrl_ros.worlds.world import World, rectangle

BARE = ("open", "featureless", "round")
LONGEST_TICK_S = 0.05
CONTACT_COUNTS_S = 3.0  # an alarm so soon after a contact is a true one


class Raised(NamedTuple):
    time: float
    robot: int
    alarm: Alarm
    touched: bool


def bare_world(kind, profile):
    """'open', 'featureless' (a straight corridor) or 'round' (a room), sized for the robot."""
    sight = profile.radius + profile.sensor_reach
    width = {"open": 400.0, "featureless": profile.radius + 0.65 * profile.sensor_reach}.get(kind)
    if width:
        walls = [rectangle(0, side * (width + 0.5), 2002, 1) for side in (-1, 1)]
        walls += [rectangle(side * 1000, 0, 1, 2 * width) for side in (-1, 1)]
    else:
        turns = np.linspace(0, math.tau, 72, endpoint=False)
        far = 2.5 * sight + 0.05
        walls = [rectangle(far * np.cos(t), far * np.sin(t), 0.1, far / 10, t) for t in turns]
    return World(kind, tuple(walls))


class MonitoredRobots:
    """The learner drives, unless `driver` maps ranges to wheel speeds."""

    def __init__(self, profile, world, seeds, flawed=True, driver=None, resolution=0.0):
        self.profile, self._world, count = profile, world, len(seeds)
        is_bare = world.name in BARE
        stage = World("stage", (), np.array([[0, 9.0, 1], [0, -9, 1]]), np.zeros(3))
        self.simulator = DriveSimulator(stage if is_bare else world, profile, seeds, inertia=True)
        flaws = self.simulator.flaws
        for row in np.flatnonzero(np.broadcast_to(flawed, count)):
            flaws.replace(row, Flaws.of(profile, [seeds[row]], imperfect=True))
        self.simulator.world = world
        self._random = np.random.default_rng(list(seeds))
        self._ticks = math.ceil(profile.period / LONGEST_TICK_S - 1e-9)
        self._tick = profile.period / self._ticks
        self._sensor_delay = np.rint(flaws.sensor_delay[:, 0] / self._tick).astype(int)
        self._command_delay = np.rint(flaws.command_delay[:, 0] / self._tick).astype(int)
        self._odometry_delay = np.where(np.arange(count) % 2, self._sensor_delay, 0)
        # A scanner is one sensor, with one gain.
        self._gain = flaws.range_gains[:, : 1 if profile.range_type == "LaserScan" else None]
        self._noise, self._dropout = flaws.range_noise, flaws.range_dropout
        self._resolution, self._driver = resolution, driver
        if driver is None:
            agent = esn_agent("", profile, LearnerSettings(), seeds)
            self._critic, self._actor = agent.critic, agent.actor
        self._guard = Guard(profile, GuardSettings(), count)
        self.monitor = MotionMonitor(profile, self._guard.top_speed, count)
        self.time, self.fault, self._executed = 0.0, None, None
        self._touched_at = np.full(count, -math.inf)
        self._distances = self._measure()
        first = (np.zeros((count, 2)), self.simulator.odometry, self._distances)
        self._commands, self._poses, self._readings = (deque([a] * 16, 16) for a in first)

    def run(self, seconds):
        """Gives every alarm of every sample, as `Raised`."""
        raised = []
        for _ in range(round(seconds / self.profile.period)):
            self._control()
            for _ in range(self._ticks):
                raised += self._pass_tick()
        return raised

    def stage(self, fault):
        """'stall', 'slip', 'frozen' or 'lifted', from now on."""
        self.fault = fault
        if fault == "stall":
            self.simulator.motors.gain = self.simulator.motors.speeds[:] = 0.0
        elif fault in ("slip", "lifted"):
            self.simulator.traction = np.zeros(2)

    def _control(self):
        if self.fault != "frozen":
            self._distances = _delayed(self._readings, self._sensor_delay)
        for topic, part in enumerate(np.hsplit(self._distances, len(self.profile.range_topics))):
            self.monitor.add_message(topic, part)
        ranges = np.minimum(self._distances, self.profile.sensor_reach)
        if self._driver:
            self._executed = self._guard.step(ranges, self._driver(ranges))
            return
        pose = _delayed(self._poses, self._odometry_delay)
        output = self._critic.observe(ranges, pose, self._executed)
        wanted = self._actor.act(output, ranges)
        self._executed = self._guard.step(ranges, wanted, pose)

    def _pass_tick(self):
        simulator, commands = self.simulator, self._executed.commands
        self._commands.appendleft(commands)
        simulator.step(_delayed(self._commands, self._command_delay), self._tick)
        self.time += self._tick
        self._touched_at[simulator.touching] = self.time
        self._poses.appendleft(simulator.odometry)
        self._readings.appendleft(self._measure())
        pose = _delayed(self._poses, self._odometry_delay)
        alarms = self.monitor.update(self.time, commands, pose, self._distances)
        touched = self.time - self._touched_at < CONTACT_COUNTS_S
        return [
            Raised(self.time, robot, alarm, touched[robot])
            for alarm, robots in alarms.items()
            for robot in np.flatnonzero(robots)
        ]

    def _measure(self):
        profile, pose = self.profile, self.simulator.pose
        fan = np.radians(profile.sensor_width) * np.linspace(-0.5, 0.5, 5)
        rays = (profile.bearings[:, None] + (fan if profile.sensor_width else 0)).ravel()
        lengths = self._world.cast(pose[:, :2], pose[:, 2:] + rays)
        lengths -= profile.outline.exit(0j, np.exp(1j * rays))
        true = lengths.reshape(len(pose), profile.sensor_count, -1).min(axis=2)
        read = true * self._gain + self._noise * self._random.standard_normal(true.shape)
        if self._resolution:
            read = np.round(read / self._resolution) * self._resolution
        lost = (self._random.random(true.shape) < self._dropout) | (self.fault == "lifted")
        return np.where(lost | (read >= self.monitor.history.far), np.inf, np.maximum(read, 0))


def _delayed(values, ticks):
    return np.array(values)[ticks, np.arange(len(ticks))]

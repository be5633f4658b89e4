"""Gazebo from Python, with no ROS, behind the interface of the built-in simulator."""

import os
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from transforms3d.euler import quat2euler
from typing_extensions import Self

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.errors import UserError
from cbrl_ros.robot.kinematics import limit_wheels, twist_from_wheels
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo import model
from cbrl_ros.sim.gazebo.flaws import with_true_wheels
from cbrl_ros.sim.gazebo.installation import require_bindings
from cbrl_ros.sim.gazebo.readings import NO_READINGS, PATIENCE_S, Gatherer, GazeboReadings
from cbrl_ros.sim.gazebo.stage import set_stage
from cbrl_ros.sim.gazebo.world import WORLD
from cbrl_ros.sim.sdf import Scene
from cbrl_ros.worlds.floor import floor_of

# However the process that started Gazebo ends, Gazebo ends with it.
TIED_TO_PARENT = ("setpriv", "--pdeathsig", "KILL")


class GazeboSimulator:
    """One robot, so arrays have one row. Gazebo runs inside a `with` block, a step at a time."""

    def __init__(
        self,
        scene: Scene,
        profile: Profile,
        seed: int = 0,
        start: Floats | None = None,
        imperfect: bool = False,
    ) -> None:
        scene = scene.for_robot(profile, seed)
        self.world, self.profile = scene.world, profile
        self.floor = floor_of(scene.world, profile.radius)
        self._scene, self._built = scene, with_true_wheels(profile, seed, imperfect)
        self._start = self.floor.start_pose(seed) if start is None else start
        self._gazebo = require_bindings()
        self._message = self._gazebo.bindings.message
        self._gatherer = Gatherer(profile, seed, imperfect)
        self._arrivals: Queue[GazeboReadings] = Queue()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="cbrl-gazebo-")))
            self.stage = set_stage(
                *(self._gazebo, folder, self._scene, self._built, self._start),
                real_time_factor=0,
                lockstep=True,
            )
            command = [*TIED_TO_PARENT, *self.stage.command(self.stage.server_arguments)]
            self._server = stack.enter_context(
                subprocess.Popen(command, env=os.environ | self.stage.server_environment)
            )
            stack.callback(self._server.kill)
            self._connect(stack)
            self._readings = self._await_readings()
            # Until its first command arrives, Gazebo does not wait for one.
            while not self._drive.has_connections():
                self._readings = self._await_readings()
            self._rest()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    @property
    def pose(self) -> Floats:
        return self._readings.pose[None]

    @property
    def odometry(self) -> Floats:
        return self._readings.odometry[None]

    @property
    def touching(self) -> Flags:
        return np.array([self._readings.touching])

    def true_ranges(self) -> Floats:
        return self._readings.true_ranges[None]

    def sense(self) -> Floats:
        return self._gatherer.sense(self._readings)[None]

    def step(self, wheels: Floats) -> None:
        """Drives at wheel speeds (1, 2) for one control period."""
        # After a long wait Gazebo has moved on, with the wheels stopped.
        while not self._arrivals.empty():
            self._readings = self._arrivals.get()
        twist = self._message("Twist")()
        twist.header.stamp.sec, twist.header.stamp.nsec = divmod(self._readings.stamp_ns, 10**9)
        wheels = limit_wheels(self._gatherer.flaws.drive(wheels[0]), self.profile.max_wheel_speed)
        twist.linear.x, twist.angular.z = twist_from_wheels(wheels, self.profile.wheel_separation)
        self._drive.publish(twist)
        self._readings = self._await_readings()

    def place(self, pose: Floats) -> None:
        """Puts the robot down at (x, y, yaw). Its odometry does not notice."""
        self._rest()
        request = self._message("Pose")(name=model.MODEL)
        position, orientation = request.position, request.orientation
        position.x, position.y, position.z = *pose[:2], self._scene.floor_height
        orientation.w, orientation.z = np.cos(pose[2] / 2), np.sin(pose[2] / 2)
        service, reply = f"/world/{WORLD}/set_pose", self._message("Boolean")
        answered, _ = self._node.request(service, request, type(request), reply, 30_000)
        if not answered:
            raise UserError("Gazebo did not answer the request to move the robot.")
        self._rest()

    def _rest(self) -> None:
        for _ in range(2):
            self.step(np.zeros((1, 2)))

    def _connect(self, stack: ExitStack) -> None:
        self._node = self._gazebo.bindings.node(self.stage.partition)
        self._drive = self._node.advertise(model.DRIVE, self._message("Twist"))
        types = dict.fromkeys(model.range_topics(self.profile), "LaserScan")
        types |= {model.ODOMETRY: "Odometry", model.TRUE_POSE: "Odometry"}
        for topic, name in (types | {model.TOUCHING: "Boolean"}).items():
            self._node.subscribe(self._message(name), topic, partial(self._receive, topic))
            stack.callback(self._node.unsubscribe, topic)

    def _receive(self, topic: str, message: Any) -> None:
        if topic == model.TOUCHING:
            self._gatherer.touch()
            return
        if topic in (model.ODOMETRY, model.TRUE_POSE):
            position, q = message.pose.position, message.pose.orientation
            value = [position.x, position.y, quat2euler([q.w, q.x, q.y, q.z])[2]]
        else:
            value = list(message.ranges)
        stamp = message.header.stamp
        if readings := self._gatherer.add(topic, stamp.sec * 10**9 + stamp.nsec, value):
            self._arrivals.put(readings)

    def _await_readings(self) -> GazeboReadings:
        deadline = time.monotonic() + PATIENCE_S
        while self._server.poll() is None and time.monotonic() < deadline:
            with suppress(Empty):
                return self._arrivals.get(timeout=0.2)
        raise UserError(NO_READINGS)

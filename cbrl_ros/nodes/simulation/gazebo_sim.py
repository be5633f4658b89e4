"""The node `sim` in Gazebo: it turns the bridge's topics into those of the robot's own driver."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.settings import RobotChoice
from cbrl_ros.nodes.simulation.simulator import SimulatorNode
from cbrl_ros.robot.kinematics import twist_from_wheels
from cbrl_ros.robot.motion import pose_of
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.sim.gazebo import model
from cbrl_ros.sim.gazebo.readings import NO_READINGS, PATIENCE_S, Gatherer, GazeboReadings

QUEUE = 10
GAP_AT_RESET_NS = 2 * 10**9
# In control periods.
COMMAND_LASTS = 3
SETTLING = 3

STILL = np.zeros(2)


class GazeboSimNode(SimulatorNode):
    """The other nodes get one whole set of readings at a time, and always the newest.

    Gazebo may run ahead of them, stand still or start again. Their time only ever rises, and a
    gap in it tells the critic that two readings do not follow each other.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(Imperfection, **options)
        self._period_ns = model.PhysicsTiming.of(self.profile).period_ms * 10**6
        seed, imperfect = self.settings(RobotChoice).seed, self.settings(Imperfection).imperfect
        self._gatherer = Gatherer(self.profile, seed, imperfect)
        self._drive = self.create_publisher(TwistStamped, model.DRIVE, QUEUE)
        for topic in model.range_topics(self.profile):
            self.create_subscription(LaserScan, topic, partial(self._on_scan, topic), QUEUE)
        for topic in (model.ODOMETRY, model.TRUE_POSE):
            self.create_subscription(Odometry, topic, partial(self._on_pose, topic), QUEUE)
        self.create_subscription(Bool, model.TOUCHING, lambda _: self._gatherer.touch(), QUEUE)
        self._waiting: GazeboReadings | None = None
        self._nodes_are_ready = False
        self._settling = SETTLING
        self._gazebo_ns = self._published_ns = self._commanded_ns = self._offset_ns = 0
        self._giving_up = self.every(PATIENCE_S, _give_up)

    def begin(self) -> None:
        self._nodes_are_ready = True
        self._pass_on()

    def drive(self, wheels: Floats) -> None:
        if self._is_recent(self._published_ns):
            self._command(self._gatherer.flaws.drive(wheels), self._published_ns)
        self.begin()

    def _on_scan(self, topic: str, scan: LaserScan) -> None:
        self._gather(topic, scan, scan.ranges)

    def _on_pose(self, topic: str, odometry: Odometry) -> None:
        if topic == model.ODOMETRY:
            self._gazebo_ns = _stamp_ns(odometry)
            # A Gazebo that does not wait would drive on while the sensors or the nodes are silent.
            if not self._is_recent(self._commanded_ns):
                self._command(STILL, self._commanded_ns)
        self._gather(topic, odometry, pose_of(odometry))

    def _gather(self, topic: str, message: Any, value: Any) -> None:
        readings = self._gatherer.add(topic, _stamp_ns(message), value)
        if readings is None:
            return
        self._giving_up.cancel()
        if self._settling:
            # Gazebo starts to wait for commands once it has had one.
            self._settling -= bool(self._drive.get_subscription_count())
            self._command(STILL, readings.stamp_ns)
            return
        if self._waiting and self._waiting.touching:
            readings = replace(readings, touching=True)
        self._waiting = readings
        self._pass_on()

    def _pass_on(self) -> None:
        if not (self._nodes_are_ready and self._waiting):
            return
        readings, self._waiting, self._nodes_are_ready = self._waiting, None, False
        if readings.stamp_ns <= self._published_ns:
            self._offset_ns += self._published_ns + GAP_AT_RESET_NS
        self._published_ns = readings.stamp_ns
        self.publish(
            (readings.stamp_ns + self._offset_ns) / 1e9,
            self._gatherer.sense(readings),
            readings.odometry,
            readings.pose,
            readings.touching,
        )

    def _is_recent(self, stamp_ns: int) -> bool:
        return 0 <= self._gazebo_ns - stamp_ns < COMMAND_LASTS * self._period_ns

    def _command(self, wheels: Floats, stamp_ns: int) -> None:
        """The stamp is that of the readings which the command answers."""
        command = TwistStamped()
        command.header.stamp.sec, command.header.stamp.nanosec = divmod(stamp_ns, 10**9)
        speed, turn_rate = twist_from_wheels(wheels, self.profile.wheel_separation)
        command.twist.linear.x, command.twist.angular.z = float(speed), float(turn_rate)
        self._drive.publish(command)
        self._commanded_ns = stamp_ns


def _stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def _give_up() -> None:
    raise UserError(NO_READINGS)

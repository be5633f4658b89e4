"""The way out to the wheels, for the guard and for its watchdog."""

import math
import time

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.nodes.channel import Fault
from cbrl_ros.nodes.commands import COMMAND_QOS, CommandPublisher, command_message
from cbrl_ros.robot.profile import Profile

STILL: Floats = np.zeros(2)
LAST_ZEROS = 5  # a driver that listens with best effort may lose some
LAST_ZEROS_APART_S = 0.01
STOP_REPEATS = 2
COMMANDS_KEPT = 30
SEARCH_S = 0.2
RECHECK_S = 1.0


class Wheels:
    def __init__(self, node: Node, profile: Profile) -> None:
        self._profile = profile
        self._commands = CommandPublisher(node, profile)
        self._joints = node.create_publisher(Float64MultiArray, topics.WHEEL_SPEEDS, COMMAND_QOS)
        self._sent_at = self._searched_at = -math.inf
        self._problem = ""
        self._moving, self._stops_owed = False, 0
        self.recent: Floats = np.zeros((COMMANDS_KEPT, 2))  # oldest first

    @property
    def kind(self) -> str | None:
        return self._commands.kind

    @property
    def idle_time(self) -> float:
        return time.monotonic() - self._sent_at

    def send(self, wheels: Floats) -> None:
        self._commands.publish(wheels)
        self._joints.publish(command_message("wheel_speeds", wheels, self._profile))
        self._sent_at = time.monotonic()
        self.recent[:-1], self.recent[-1] = self.recent[1:], wheels
        was_moving, self._moving = self._moving, bool(wheels.any())
        if was_moving or self._moving:
            self._stops_owed = 0 if self._moving else STOP_REPEATS

    def repeat_stop(self) -> None:
        """Call it often. A stop then goes out several times, in case one is lost."""
        if self._stops_owed:
            self._stops_owed -= 1
            self.send(STILL)

    def fault(self) -> Fault | None:
        """Why commands would not reach the robot."""
        if time.monotonic() - self._searched_at > (SEARCH_S if self._problem else RECHECK_S):
            self._problem, self._searched_at = self._commands.problem(), time.monotonic()
        if not self._problem:
            return None
        return Fault("no listener", self._problem[0].lower() + self._problem[1:].rstrip("."))

    def stop_for_good(self) -> None:
        """Returns once the robot has zero, or is out of reach."""
        for _ in range(LAST_ZEROS):
            self.send(STILL)
            time.sleep(LAST_ZEROS_APART_S)
        if self._commands.publisher:
            self._commands.publisher.wait_for_all_acked(Duration(seconds=0.5))

"""Sends zero while the guard is dead or frozen. Many drivers have no timeout of their own."""

import time
from typing import Any

from std_msgs.msg import Empty

from cbrl_ros.control import topics
from cbrl_ros.nodes.base import BaseNode
from cbrl_ros.nodes.guard.wheels import STILL, Wheels
from cbrl_ros.nodes.settings import RobotChoice
from cbrl_ros.robot.profile import load_profile

WATCH_S = 0.2
SILENCE_S = 0.5


class WatchdogNode(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("watchdog", RobotChoice, **options)
        self._wheels = Wheels(self, load_profile(self.settings(RobotChoice).robot))
        self._heard = time.monotonic()
        self._guard_lives = False
        self.create_subscription(Empty, topics.HEARTBEAT, self._on_heartbeat, 1)
        self._ready = self.create_publisher(Empty, topics.WATCHDOG_READY, 1)
        self.every(WATCH_S, self._watch)

    def close(self) -> None:
        self._wheels.stop_for_good()

    def _on_heartbeat(self, _beat: Empty) -> None:
        self._heard, self._guard_lives = time.monotonic(), True

    def _watch(self) -> None:
        if not self._wheels.fault() and self._guard_lives:
            self._ready.publish(Empty())
        if time.monotonic() - self._heard > SILENCE_S:
            self._wheels.send(STILL)
            if self._guard_lives:
                self.get_logger().error("The guard has gone quiet; holding the robot still.")
            self._guard_lives = False

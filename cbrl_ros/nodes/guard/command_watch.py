"""Notices commands that reach the robot from another node, around the guard."""

import math
import time
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from cbrl_ros.nodes.channel import Fault
from cbrl_ros.nodes.commands import COMMAND_CLASSES
from cbrl_ros.nodes.guard.watchdog import SILENCE_S
from cbrl_ros.nodes.guard.wheels import Wheels
from cbrl_ros.robot.motion import wheels_of
from cbrl_ros.robot.profile import Profile

OWN_NODES = ("guard", "watchdog")
WATCHDOG_ECHO_S = 2.0


class CommandWatch:
    """A publisher that stays silent, as a joystick's does, is no fault. A message does not say who
    sent it, so one is another node's if the guard has sent none like it.
    """

    def __init__(self, node: Node, profile: Profile, wheels: Wheels) -> None:
        self._node, self._profile, self._wheels = node, profile, wheels
        self._topic = node.resolve_topic_name(profile.command_topic)
        self._subscription: Any = None
        self._others: list[str] = []
        self._checked_at = self._paused_at = -math.inf
        self._fault: Fault | None = None

    def check(self) -> Fault | None:
        """Call it several times a second. Gives a fault if such a command has come since."""
        self._note_pause()
        own = [f"{self._node.get_namespace().rstrip('/')}/{name}" for name in OWN_NODES]
        names = {
            f"{each.node_namespace.rstrip('/')}/{each.node_name}"
            for each in self._node.get_publishers_info_by_topic(self._topic)
        }
        self._others = sorted(names.difference(own)) or self._others
        kind = COMMAND_CLASSES.get(self._wheels.kind or "")
        if self._subscription and self._subscription.msg_type is not kind:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        if self._others and kind and not self._subscription:
            self._subscription = self._node.create_subscription(
                kind, self._topic, self._on_command, qos_profile_sensor_data
            )
        fault, self._fault = self._fault, None
        return fault

    def _note_pause(self) -> None:
        """While the guard is held up, its watchdog sends zero."""
        now = time.monotonic()
        if now - self._checked_at > SILENCE_S / 2:
            self._paused_at = now
        self._checked_at = now

    def _on_command(self, command: Any) -> None:
        self._note_pause()
        wheels = wheels_of(command, self._profile)
        if not wheels.any() and time.monotonic() - self._paused_at < WATCHDOG_ECHO_S:
            return
        if not np.isclose(wheels, self._wheels.recent).all(axis=1).any():
            names = " or ".join(self._others)
            self._fault = Fault(
                "other commander", f"{names} also sends commands on {self._topic}; end that"
            )

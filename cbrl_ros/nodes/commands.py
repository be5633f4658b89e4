"""Wheel speeds, (left, right) in m/s, as the commands that a robot takes."""

import math
import time
from array import array
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Float64MultiArray

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import twist_from_wheels
from cbrl_ros.robot.motion import COMMAND_TYPES
from cbrl_ros.robot.profile import Profile

COMMAND_CLASSES = {"twist": Twist, "twist_stamped": TwistStamped, "wheel_speeds": Float64MultiArray}
ONLOOKERS = ("recorder", "rosbag2_recorder", "_ros2cli_", "rqt_", "foxglove_bridge")
SEARCH_S = 0.2
TWISTS = ("twist", "twist_stamped")
# Reliable reaches both kinds of subscriber; a depth of one never resends an outdated command.
COMMAND_QOS = QoSProfile(depth=1)


def command_message(kind: str, wheels: Floats, profile: Profile, stamp: Any = None) -> Any:
    """Wheel speeds go out in rad/s, as a joint velocity controller takes them."""
    message = COMMAND_CLASSES[kind]()
    if kind == "wheel_speeds":
        message.data = array("d", (float(wheel) / profile.wheel_radius for wheel in wheels))
        return message
    twist = message
    if kind == "twist_stamped":
        message.header.stamp, message.header.frame_id = stamp, "base_link"
        twist = message.twist
    speed, turn_rate = twist_from_wheels(np.asarray(wheels, float), profile.wheel_separation)
    twist.linear.x, twist.angular.z = float(speed), float(turn_rate)
    return message


def robot_listeners(node: Node, topic: str) -> list[Any]:
    """The subscriptions to `topic`, less those of the guard and of tools that only look on."""
    listeners = node.get_subscriptions_info_by_topic(node.resolve_topic_name(topic))
    return [
        each
        for each in listeners
        if each.node_name != "guard" and not each.node_name.startswith(ONLOOKERS)
    ]


class CommandPublisher:
    """Sends commands in the profile's type or, with `auto`, in the one that the robot listens for.

    `kind` is None until that is known; until then nothing can be sent, and `problem` says why.
    """

    def __init__(self, node: Node, profile: Profile) -> None:
        self._node, self._profile = node, profile
        self.publisher: Any = None
        self.kind: str | None = None
        self._searched_at = -math.inf
        if profile.command_type != "auto":
            self._open(profile.command_type)

    def publish(self, wheels: Floats, stamp: Any = None) -> Any:
        """Gives the message sent, or None. The stamp is by default the node's present time."""
        if self._profile.command_type == "auto" and time.monotonic() > self._searched_at + SEARCH_S:
            self._search()
        if self.kind is None:
            return None
        if stamp is None and self.kind == "twist_stamped":
            stamp = self._node.get_clock().now().to_msg()
        message = command_message(self.kind, wheels, self._profile, stamp)
        self.publisher.publish(message)
        return message

    def problem(self) -> str:
        """Why commands would not reach the robot, with the fix; empty if they would."""
        kinds = self._search()
        if self.kind in kinds and self.publisher.get_subscription_count():
            return ""
        topic = self._node.resolve_topic_name(self._profile.command_topic)
        if self._profile.command_type == "auto" and set(TWISTS) <= set(kinds):
            return (
                f"Both Twist and TwistStamped are listened for on {topic}: set command_type in "
                "the profile to the one that the robot takes."
            )
        if kinds and self.kind not in kinds:
            return (
                f"The robot listens for {COMMAND_TYPES[kinds[0]]} on {topic}: set command_type "
                f"in the profile to {kinds[0]}."
            )
        return (
            f"Nothing takes commands on {topic}: start the robot's driver, or set command_topic "
            "in the profile."
        )

    def _search(self) -> list[str]:
        """The kinds that are listened for. With `auto`, it follows a driver that changes kind."""
        self._searched_at = time.monotonic()
        types = {
            each.topic_type for each in robot_listeners(self._node, self._profile.command_topic)
        }
        kinds = [kind for kind, name in COMMAND_TYPES.items() if name in types]
        twists = [kind for kind in kinds if kind in TWISTS]
        if self._profile.command_type == "auto" and len(twists) == 1 and twists != [self.kind]:
            self._open(twists[0])
        return kinds

    def _open(self, kind: str) -> None:
        if self.publisher is not None:
            self._node.destroy_publisher(self.publisher)
        self.kind = kind
        self.publisher = self._node.create_publisher(
            COMMAND_CLASSES[kind], self._profile.command_topic, COMMAND_QOS
        )

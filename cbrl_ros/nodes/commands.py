"""Wheel speeds, (left, right) in m/s, as the commands that a robot takes."""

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


def twists_listened_for(node: Node, topic: str) -> list[str]:
    """The kinds of Twist for which `topic` has a subscriber."""
    listeners = node.get_subscriptions_info_by_topic(node.resolve_topic_name(topic))
    types = {listener.topic_type for listener in listeners}
    return [kind for kind in ("twist", "twist_stamped") if COMMAND_TYPES[kind] in types]


class CommandPublisher:
    """Sends commands in the profile's type or, with `auto`, in the one that the robot listens for.

    `kind` is None until that is known; until then nothing can be sent, and `problem` says why.
    """

    def __init__(self, node: Node, profile: Profile) -> None:
        self._node, self._profile = node, profile
        self.publisher: Any = None
        self.kind: str | None = None
        if profile.command_type != "auto":
            self._open(profile.command_type)

    def connect(self) -> bool:
        """Whether something listens. Cheap once it does; call it often until then."""
        if self.publisher is not None and self.publisher.get_subscription_count():
            return True
        if self._profile.command_type == "auto":
            kinds = twists_listened_for(self._node, self._profile.command_topic)
            if len(kinds) == 1 and kinds[0] != self.kind:
                self._open(kinds[0])
        return False

    def publish(self, wheels: Floats, stamp: Any = None) -> Any:
        """Gives the message sent, or None. The stamp is by default the node's present time."""
        if self._profile.command_type == "auto":
            self.connect()
        if self.kind is None:
            return None
        if stamp is None and self.kind == "twist_stamped":
            stamp = self._node.get_clock().now().to_msg()
        message = command_message(self.kind, wheels, self._profile, stamp)
        self.publisher.publish(message)
        return message

    def problem(self) -> str:
        """Why commands would not reach the robot, with the mend; empty if they would."""
        if self.connect():
            return ""
        topic = self._node.resolve_topic_name(self._profile.command_topic)
        kinds = twists_listened_for(self._node, self._profile.command_topic)
        if self._profile.command_type == "auto" and len(kinds) == 2:
            return (
                f"Both Twist and TwistStamped are listened for on {topic}: set command_type in "
                "the profile to the one that the robot takes."
            )
        if kinds and self.kind not in kinds:
            return (
                f"The robot listens for {COMMAND_TYPES[kinds[0]]} on {topic}: set command_type "
                f"in the profile to {kinds[0]} or auto."
            )
        return (
            f"Nothing takes commands on {topic}: start the robot's driver, or set command_topic "
            "in the profile."
        )

    def _open(self, kind: str) -> None:
        if self.publisher is not None:
            self._node.destroy_publisher(self.publisher)
        self.kind = kind
        self.publisher = self._node.create_publisher(
            COMMAND_CLASSES[kind], self._profile.command_topic, COMMAND_QOS
        )

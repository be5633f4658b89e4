"""Bridges the YAML of ros_gz_bridge through Gazebo's Python bindings, where that is missing.

It knows the message types of config/gazebo_bridge.yaml, and no others.
"""

import os
from array import array
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.base import BaseNode
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.settings import Settings, setting
from cbrl_ros.sim.gazebo.bridge_table import SHIPPED_TABLE, read_bridge_table
from cbrl_ros.sim.gazebo.installation import require_bindings

QUEUE = 10

Copy = Callable[[Any, Any], None]


class BridgeSettings(Settings):
    config_file: str = setting("", "The bridge's YAML; by default config/gazebo_bridge.yaml.")


class GazeboBridgeNode(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("bridge", BridgeSettings, **options)
        bindings = require_bindings().bindings
        self._gazebo = bindings.node(os.getenv("GZ_PARTITION"))
        for row in read_bridge_table(
            Path(self.settings(BridgeSettings).config_file or SHIPPED_TABLE)
        ):
            topic, ros_type, direction = row["topic_name"], row["ros_type_name"], row["direction"]
            copy = CONVERSIONS.get((direction, ros_type, row["gz_type_name"]))
            if copy is None:
                raise UserError(f"Only ros_gz_bridge can bridge {ros_type} on {topic}.")
            ros_class = message_class(ros_type)
            gazebo_class = bindings.message(row["gz_type_name"].removeprefix("gz.msgs."))
            if direction == "GZ_TO_ROS":
                publisher = self.create_publisher(ros_class, topic, QUEUE)
                relay = partial(_relay, copy, ros_class(), publisher)
                self._gazebo.subscribe(gazebo_class, topic, relay)
            else:
                publisher = self._gazebo.advertise(topic, gazebo_class)
                relay = partial(_relay, copy, gazebo_class(), publisher)
                self.create_subscription(ros_class, topic, relay, QUEUE)

    def close(self) -> None:
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)


def _relay(copy: Copy, outgoing: Any, publisher: Any, incoming: Any) -> None:
    copy(incoming, outgoing)
    publisher.publish(outgoing)


def _copy_fields(source: Any, target: Any, *names: str) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def _copy_twist(source: Any, target: Any) -> None:
    _copy_fields(source.linear, target.linear, *"xyz")
    _copy_fields(source.angular, target.angular, *"xyz")


def _header_to_ros(gazebo: Any, ros: Any) -> None:
    ros.header.stamp.sec = gazebo.header.stamp.sec
    ros.header.stamp.nanosec = gazebo.header.stamp.nsec
    for entry in gazebo.header.data:
        if entry.key == "frame_id":
            ros.header.frame_id = entry.value[0].replace("::", "/")


def _scan_to_ros(gazebo: Any, ros: Any) -> None:
    _header_to_ros(gazebo, ros)
    _copy_fields(gazebo, ros, "angle_min", "angle_max", "range_min", "range_max")
    ros.angle_increment = gazebo.angle_step if gazebo.count > 1 else 0.0
    ros.ranges = array("f", gazebo.ranges)


def _odometry_to_ros(gazebo: Any, ros: Any) -> None:
    _header_to_ros(gazebo, ros)
    _copy_fields(gazebo.pose.position, ros.pose.pose.position, *"xyz")
    _copy_fields(gazebo.pose.orientation, ros.pose.pose.orientation, *"xyzw")
    _copy_twist(gazebo.twist, ros.twist.twist)


def _flag_to_ros(gazebo: Any, ros: Any) -> None:
    ros.data = gazebo.data


def _twist_to_gazebo(ros: Any, gazebo: Any) -> None:
    gazebo.header.stamp.sec = ros.header.stamp.sec
    gazebo.header.stamp.nsec = ros.header.stamp.nanosec
    _copy_twist(ros.twist, gazebo)


CONVERSIONS: dict[tuple[str, str, str], Copy] = {
    ("GZ_TO_ROS", "sensor_msgs/msg/LaserScan", "gz.msgs.LaserScan"): _scan_to_ros,
    ("GZ_TO_ROS", "nav_msgs/msg/Odometry", "gz.msgs.Odometry"): _odometry_to_ros,
    ("GZ_TO_ROS", "std_msgs/msg/Bool", "gz.msgs.Boolean"): _flag_to_ros,
    ("ROS_TO_GZ", "geometry_msgs/msg/TwistStamped", "gz.msgs.Twist"): _twist_to_gazebo,
}

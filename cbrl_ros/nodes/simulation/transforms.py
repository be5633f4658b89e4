"""A simulated robot's frames and its URDF, for RViz and other tools that use tf."""

import math
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from std_msgs.msg import String
from transforms3d.euler import euler2quat

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.base import LATCHED_QOS, time_message
from cbrl_ros.nodes.simulation.driver_messages import DriverMessages
from cbrl_ros.robot.profile import Profile

WORLD, ODOM, BASE = "world", "odom", "base_link"


class TransformPublisher:
    """world → odom → base_link → each sensor. The first makes up for the odometry's drift."""

    def __init__(self, node: Node, profile: Profile) -> None:
        from tf2_msgs.msg import TFMessage

        self._message = TFMessage
        self._moving = node.create_publisher(TFMessage, "/tf", 100)
        fixed = node.create_publisher(TFMessage, "/tf_static", LATCHED_QOS)
        fixed.publish(TFMessage(transforms=sensor_transforms(profile)))
        description = node.create_publisher(String, "robot_description", LATCHED_QOS)
        description.publish(String(data=robot_description(profile)))

    def publish(self, odometry: Floats, pose: Floats, stamp: Any) -> None:
        if self._moving.get_subscription_count():
            self._moving.publish(self._message(transforms=body_transforms(odometry, pose, stamp)))


def body_transforms(odometry: Floats, pose: Floats, stamp: Any) -> list[TransformStamped]:
    """`pose` is the true one."""
    yaw = pose[2] - odometry[2]
    origin = complex(*pose[:2]) - complex(*odometry[:2]) * np.exp(1j * yaw)
    return [
        _transform(WORLD, ODOM, (origin.real, origin.imag, 0), yaw, stamp),
        _transform(ODOM, BASE, (*odometry[:2], 0), odometry[2], stamp),
    ]


def sensor_transforms(profile: Profile) -> list[TransformStamped]:
    """Of the frames that the range messages name. Raw intensities have none."""
    if profile.reads_intensities:
        return []
    stamp, height = time_message(0), profile.sensor_height or profile.body_height / 2
    messages = DriverMessages(profile).messages(np.zeros(profile.sensor_count), stamp)
    frames = [message.header.frame_id for message in messages]
    if profile.range_type == "LaserScan":
        place, yaw = (*profile.scan_position, height), math.radians(profile.scan_yaw)
        return [_transform(BASE, frames[0], place, yaw, stamp, math.pi * profile.scan_upside_down)]
    places = profile.rim_points - profile.insets * np.exp(1j * profile.bearings)
    return [
        _transform(BASE, frame, (place.real, place.imag, height), bearing, stamp)
        for frame, place, bearing in zip(frames, places, profile.bearings, strict=True)
    ]


def robot_description(profile: Profile) -> str:
    """One link: the body, both wheels, and a mark at the front."""
    radius, wheel, top = profile.radius, profile.wheel_radius, profile.body_height
    side, tyre = profile.wheel_separation / 2, f'cylinder radius="{wheel}" length="{wheel / 2}"'
    body, middle, front = f'cylinder radius="{radius}" length="{top}"', (0.0, 0.0), radius
    if profile.footprint:  # URDF has no polygons, so it is the box round it
        low, high = np.min(profile.footprint, axis=0), np.max(profile.footprint, axis=0)
        body = 'box size="{} {} {}"'.format(*high - low, top)
        middle, front = tuple((low + high) / 2), high[0]
    parts = [
        ("body", body, (*middle, top / 2), 0, "0.2 0.55 0.9"),
        ("front", f'sphere radius="{radius / 6}"', (0.7 * front, 0, top), 0, "1 1 1"),
        ("left", tyre, (0, side, wheel), math.pi / 2, "0.1 0.1 0.1"),
        ("right", tyre, (0, -side, wheel), math.pi / 2, "0.1 0.1 0.1"),
    ]
    visuals = "".join(
        f"""
    <visual name="{name}">
      <origin xyz="{x} {y} {z}" rpy="{roll} 0 0"/>
      <geometry><{shape}/></geometry>
      <material name="{name}"><color rgba="{colour} 1"/></material>
    </visual>"""
        for name, shape, (x, y, z), roll, colour in parts
    )
    link = f'  <link name="{BASE}">{visuals}\n  </link>'
    return f"<robot name={quoteattr(profile.name)}>\n{link}\n</robot>\n"


def _transform(
    parent: str, child: str, place: Sequence[float], yaw: float, stamp: Any, roll: float = 0.0
) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.stamp, message.header.frame_id = stamp, parent
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y, shift.z = map(float, place)
    turn.w, turn.x, turn.y, turn.z = map(float, euler2quat(roll, 0, yaw))
    return message

"""Commands and odometry, read by field name, so that messages of rclpy and of a bag both serve."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import wheels_from_twist
from cbrl_ros.robot.profile import Profile

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
COMMAND_TYPES = {
    "twist": "geometry_msgs/msg/Twist",
    "twist_stamped": "geometry_msgs/msg/TwistStamped",
    "wheel_speeds": "std_msgs/msg/Float64MultiArray",
}


def wheels_of(command: Any, profile: Profile) -> Floats:
    """(left, right) in m/s, from any of the three types; NaN if an array lacks two speeds."""
    if hasattr(command, "data"):
        speeds = command.data if len(command.data) == 2 else (np.nan, np.nan)
        return np.array(speeds, float) * profile.wheel_radius
    twist = getattr(command, "twist", command)
    return wheels_from_twist(twist.linear.x, twist.angular.z, profile.wheel_separation)


def pose_of(odometry: Any) -> Floats:
    """(x, y, yaw)"""
    position, q = odometry.pose.pose.position, odometry.pose.pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return np.array([position.x, position.y, yaw])

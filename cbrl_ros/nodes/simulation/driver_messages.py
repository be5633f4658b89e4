"""From ranges as `Profile` defines them to the messages that the robot's driver would send."""

import math
from array import array
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.robot.hazards import SWITCH_TYPE, Hazard, HazardSource, hazard_sources
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import Intensities, range_message_type
from cbrl_ros.robot.scan import beam_bearings

SCAN_BEAMS = 360


def driver_qos(profile: Profile, depth: int = 5) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy[profile.range_reliability.upper()])


def odometry_message(pose: Floats, speed: Any, turn_rate: Any, stamp: Any) -> Odometry:
    message = Odometry()
    message.header.stamp, message.header.frame_id = stamp, "odom"
    message.child_frame_id = "base_link"
    place, twist = message.pose.pose, message.twist.twist
    place.position.x, place.position.y, yaw = pose.tolist()
    place.orientation.z, place.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    twist.linear.x, twist.angular.z = float(speed), float(turn_rate)
    return message


def hazard_publishers(node: Node, profile: Profile) -> list[tuple[HazardSource, Any]]:
    return [
        (
            source,
            node.create_publisher(
                message_class(source.type_name), source.topic, driver_qos(profile)
            ),
        )
        for source in hazard_sources(profile)
    ]


def hazard_message(source: HazardSource, present: set[Hazard]) -> Any:
    message = message_class(source.type_name)()
    if source.type_name == SWITCH_TYPE:
        message.data = True
        message.data = bool(source.read(message) & present)
    else:
        detection = message_class("irobot_create_msgs/msg/HazardDetection")
        message.detections = [detection(type=list(Hazard).index(each)) for each in present]
    return message


class DriverMessages:
    """`messages` gives one of class `message_class` for each of `profile.range_topics`.

    The same objects are filled anew by each call, so publish them before the next.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._insets = profile.insets
        self._max_range = profile.max_range
        self._nothing_seen = float(profile.nothing_seen[0])
        self._invalid = next(
            iter(profile.invalid_readings), -2.0 if "nan" in profile.nothing_seen else math.nan
        )
        self.message_class = message_class(range_message_type(profile))
        self._messages = [self._blank(topic) for topic in profile.range_topics]
        if profile.reads_intensities:
            self._intensities = Intensities(profile)

    def messages(self, ranges: Floats, stamp: Any) -> list[Any]:
        """`ranges` is [sensor], and `stamp` a builtin_interfaces Time."""
        ranges = np.asarray(ranges, dtype=float)
        if self._profile.range_type == "LaserScan":
            return [self.scan(self._beams_of(ranges), 0.0, math.tau / SCAN_BEAMS, stamp)]
        if self._profile.reads_intensities:
            return [self._raw(self._intensities.raw_of(ranges), stamp)]
        lengths = np.where(ranges >= self._profile.sensor_reach, math.inf, ranges + self._insets)
        for message, reading in zip(self._messages, self._readings(lengths).tolist(), strict=True):
            message.header.stamp = stamp
            message.range = reading
        return self._messages

    def scan(self, lengths: Floats, first: float, step: float, stamp: Any) -> Any:
        """A LaserScan of beams with these true lengths, from angle `first` in steps of `step`."""
        scan = self._messages[0]
        scan.header.stamp = stamp
        scan.angle_min, scan.angle_increment = float(first), float(step)
        scan.angle_max = float(first + step * (len(lengths) - 1))
        scan.ranges = array("f", self._readings(lengths).astype(np.float32).tobytes())
        return scan

    def _readings(self, lengths: Floats) -> Floats:
        profile = self._profile
        readings = np.where(
            lengths > self._max_range, self._nothing_seen, lengths / profile.range_scale
        )
        if profile.too_near != "measured":
            readings[lengths < profile.sensor_min_range] = {
                "-inf": -math.inf,
                "minimum": profile.sensor_min_range / profile.range_scale,
                "nothing_seen": self._nothing_seen,
            }[profile.too_near]
        readings[np.isnan(lengths)] = self._invalid
        return readings

    def _beams_of(self, ranges: Floats) -> Floats:
        """One echo in the middle of each sector, which is all that a sector's range tells."""
        profile = self._profile
        bearings = beam_bearings(profile, 0.0, math.tau / SCAN_BEAMS, SCAN_BEAMS)
        distances = np.abs(profile.rim_points) + np.nan_to_num(ranges)
        echoes = distances * np.exp(1j * profile.bearings) - complex(*profile.scan_position)
        beams = np.cos(np.angle(echoes)[:, None] - bearings).argmax(axis=1)
        lengths = np.full(SCAN_BEAMS, math.inf)
        lengths[beams] = np.abs(echoes)
        if profile.too_near == "nothing_seen":
            # The beams beside the echo would still meet a wall, at the minimum range.
            lengths = np.maximum(lengths, profile.sensor_min_range)
        half_width = math.radians(max(profile.sensor_width, 360 / SCAN_BEAMS)) / 2
        for bearing in profile.bearings[np.isnan(ranges)]:
            lengths[np.cos(bearings - bearing) >= math.cos(half_width)] = math.nan
        return lengths

    def _raw(self, raw: Floats, stamp: Any) -> Any:
        message = self._messages[0]
        if self._profile.range_type == "IrIntensityVector":
            message.header.stamp = stamp
            for reading, value in zip(message.readings, raw.tolist(), strict=True):
                reading.header.stamp = stamp
                reading.value = round(value)
            return message
        values = np.zeros(max(self._intensities.indices) + 1)
        values[self._intensities.indices] = raw
        typecode = message.data.typecode
        values = values if typecode in "fd" else np.rint(values).astype(int)
        message.data = array(typecode, values.astype(typecode).tobytes())
        return message

    def _blank(self, topic: str) -> Any:
        profile, message = self._profile, self.message_class()
        if profile.range_type == "Range":
            message.header.frame_id = topic.strip("/").replace("/", "_")
            message.radiation_type = message.INFRARED
            message.field_of_view = math.radians(profile.sensor_width)
            message.min_range, message.max_range = profile.sensor_min_range, self._max_range
        elif profile.range_type == "LaserScan":
            message.header.frame_id = "base_scan"
            message.scan_time = profile.sensor_period
            message.range_min, message.range_max = profile.sensor_min_range, self._max_range
        elif profile.range_type == "IrIntensityVector":
            message.header.frame_id = "base_link"
            reading_class = message_class("irobot_create_msgs/msg/IrIntensity")
            message.readings = [reading_class() for _ in profile.sensor_frames]
            for reading, frame in zip(message.readings, profile.sensor_frames, strict=True):
                reading.header.frame_id = frame
        return message

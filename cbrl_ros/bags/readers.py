"""The numbers that we take from a robot's ranges, odometry and commands.

A range topic's first column is its nearest reading as the sensor reported it. The others are
ranges as `Profile` defines them or, for an unknown robot, as reported, with inf for nothing seen.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.choice import Choice
from cbrl_ros.bags.messages import RANGE
from cbrl_ros.bags.series import Reader, Series
from cbrl_ros.robot.kinematics import twist_from_wheels
from cbrl_ros.robot.motion import pose_of, wheels_of
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import RangeSource, range_sources
from cbrl_ros.sampling import EvenSample

MOST_SCANS = 600
REPORTED = "reported_m"
MOTION = ("speed_mps", "turn_rate_radps")
POSE = ("x_m", "y_m", "yaw_rad")
SECTOR_BEARINGS = (0, 45, 90, 135, 180, -135, -90, -45)


class ScanSample(EvenSample[Any]):
    def __init__(self) -> None:
        super().__init__(MOST_SCANS)

    def watching(self, reader: Reader) -> Reader:
        def read(scan: Any) -> Sequence[float]:
            if row := reader.read(scan):
                self.offer(lambda: scan)
            return row

        return Reader(reader.columns, read)

    def timed(self, series: Series) -> list[tuple[float, Any]]:
        return list(zip(series.time[:: self.stride].tolist(), self.items, strict=False))


def robot_readers(choice: Choice) -> dict[Topic, Reader]:
    profile = choice.profile
    if profile:
        pairs = zip(choice.ranges, range_sources(profile), strict=True)
        readers = {topic: _known_ranges(topic, source, profile) for topic, source in pairs}
    else:
        readers = {topic: _unknown_ranges(topic) for topic in choice.ranges}
    if choice.odometry:
        readers[choice.odometry] = Reader(POSE + MOTION, _odometry)
    if choice.commands:
        readers[choice.commands] = command_reader(profile)
    return readers


def command_reader(profile: Profile | None) -> Reader:
    def read(command: Any) -> Sequence[Any]:
        if profile and hasattr(command, "data"):
            return twist_from_wheels(wheels_of(command, profile), profile.wheel_separation)
        twist = getattr(command, "twist", command)
        return twist.linear.x, twist.angular.z

    return Reader(MOTION, read)


def _odometry(odometry: Any) -> Sequence[float]:
    twist = odometry.twist.twist
    return *pose_of(odometry).tolist(), twist.linear.x, twist.angular.z


def _known_ranges(topic: Topic, source: RangeSource, profile: Profile) -> Reader:
    read: Callable[[Any], Any] = source.read
    reach, insets = profile.sensor_reach, profile.insets
    measured = profile.too_near == "measured"

    def of_range(message: Any) -> Sequence[float]:
        distance = read(message)
        return math.inf if math.isnan(distance) else _reading(message, measured), distance

    def of_scan(scan: Any) -> Sequence[float]:
        lengths = _beams(scan)
        outside = lengths >= profile.scan_ignore_within
        return lengths.min(where=outside, initial=math.inf), *read(scan).tolist()

    def of_intensities(message: Any) -> Sequence[float]:
        ranges = read(message)
        return (ranges + insets).min(where=ranges < reach, initial=math.inf), *ranges.tolist()

    if topic.type == RANGE:
        return Reader((REPORTED, topic.name), of_range)
    sensors = _sector_names(topic, profile.sensor_bearings)
    return Reader((REPORTED, *sensors), of_intensities if profile.reads_intensities else of_scan)


def _unknown_ranges(topic: Topic) -> Reader:
    """By REP 117, -inf is an obstacle nearer than the sensor can measure."""

    def of_range(message: Any) -> Sequence[float]:
        reading = _reading(message)
        return reading, message.min_range if message.range == -math.inf else reading

    def of_scan(scan: Any) -> Sequence[float]:
        lengths, count = _beams(scan), len(SECTOR_BEARINGS)
        if not math.isfinite(scan.angle_min + scan.angle_increment):
            return ()
        angles = scan.angle_min + scan.angle_increment * np.arange(len(lengths))
        sectors = (np.rint(angles * (count / math.tau)) % count).astype(int)
        nearest = np.full(count, math.inf)
        np.minimum.at(nearest, sectors, np.where(scan.ranges == -math.inf, scan.range_min, lengths))
        return lengths.min(initial=math.inf), *nearest.tolist()

    if topic.type == RANGE:
        return Reader((REPORTED, topic.name), of_range)
    return Reader((REPORTED, *_sector_names(topic, SECTOR_BEARINGS)), of_scan)


def _reading(message: Any, measures_below_minimum: bool = False) -> float:
    """inf where the message's own limits say that it is no measurement."""
    reading, shortest = message.range, 0 if measures_below_minimum else max(message.min_range, 0)
    return reading if shortest <= reading < (message.max_range or math.inf) else math.inf


def _beams(scan: Any) -> Any:
    """inf where a beam is no measurement, which many scanners mark with 0."""
    lengths = scan.ranges.astype(float)
    valid = (lengths > 0) & (lengths >= scan.range_min) & (lengths <= (scan.range_max or math.inf))
    return np.where(valid, lengths, math.inf)


def _sector_names(topic: Topic, bearings: Sequence[float]) -> list[str]:
    return [f"{topic.name}[{index}] {bearing:g}°" for index, bearing in enumerate(bearings)]

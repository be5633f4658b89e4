"""From a driver's messages to ranges as `Profile` defines them.

Messages are read by their field names alone, so those of rclpy and of a bag both serve.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.raw_readings import declared_limits
from cbrl_ros.robot.scan import ScanSectors

PACKAGE_OF_TYPE = {
    "Range": "sensor_msgs",
    "LaserScan": "sensor_msgs",
    "IrIntensityVector": "irobot_create_msgs",
}


class RangeSource(NamedTuple):
    """One topic: `ranges[source.sensors] = source.read(message)`.

    `measure` gives distances, which go on past the reach and are inf where nothing is seen.
    """

    topic: str
    sensors: int | slice
    measure: Callable[[Any], float | Floats]
    reach: float
    points: Callable[[], Any] = lambda: None  # each echo x + iy of the last scan measured

    def read(self, message: Any) -> float | Floats:
        return self.clip(self.measure(message))

    def clip(self, distances: float | Floats) -> float | Floats:
        if isinstance(distances, float):
            return min(distances, self.reach)  # keeps a NaN, which comes first
        return np.minimum(distances, self.reach)


def range_message_type(profile: Profile) -> str:
    """Such as 'sensor_msgs/msg/Range'."""
    return f"{PACKAGE_OF_TYPE.get(profile.range_type, 'std_msgs')}/msg/{profile.range_type}"


def range_sources(profile: Profile) -> list[RangeSource]:
    """One for each of `profile.range_topics`, in order. A malformed message reads as NaN."""
    if profile.range_type == "Range":
        return [
            RangeSource(topic, sensor, _range_reader(profile, sensor), profile.sensor_reach)
            for sensor, topic in enumerate(profile.range_topics)
        ]
    topic, reach = profile.range_topics[0], profile.sensor_reach
    if profile.reads_intensities:
        return [RangeSource(topic, slice(None), Intensities(profile).measure, reach)]
    scan = ScanSectors(profile)
    return [RangeSource(topic, slice(None), scan.measure, reach, lambda: scan.points)]


def stamp_seconds(message: Any) -> float | None:
    """None where the message has no header, or its driver leaves the stamp at zero."""
    if not hasattr(message, "header"):
        return None
    stamp = message.header.stamp
    return float(stamp.sec + stamp.nanosec * 1e-9) or None


def _range_reader(profile: Profile, sensor: int) -> Callable[[Any], float]:
    inset, scale = float(profile.insets[sensor]), profile.range_scale
    marks = {float(np.float32(mark)): math.inf for mark in profile.nothing_seen}
    marks |= {float(np.float32(mark)): math.nan for mark in profile.invalid_readings}
    nan_means = math.inf if "nan" in profile.nothing_seen else math.nan
    measures_below_minimum = profile.too_near == "measured"

    def read(message: Any) -> float:
        reading = float(message.range)
        if math.isnan(reading):
            return nan_means
        if reading in marks:
            return marks[reading]
        if reading < 0:
            return 0.0 if reading == -math.inf else math.nan
        reading, (low, high) = reading * scale, declared_limits(message, scale)
        if reading <= low and not measures_below_minimum:
            return 0.0
        if reading >= high:
            return math.inf
        return max(reading - inset, 0.0)

    return read


class Intensities:
    """Raw values, through the profile's calibration table."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._insets = profile.insets
        self._distances, raw = np.array(sorted(profile.calibration)).T
        # np.interp needs a table that rises.
        self._sign = np.sign(raw[-1] - raw[0])
        self._rising = self._sign * raw
        self.indices = list(profile.sensor_indices or range(profile.sensor_count))

    def raw(self, message: Any) -> Floats:
        """Each sensor's raw value, or NaN where the message lacks it."""
        if self._profile.range_type == "IrIntensityVector":
            # The robot and its simulator list the readings in different orders.
            values = {r.header.frame_id.rpartition("/")[2]: r.value for r in message.readings}
            return np.array([values.get(f, math.nan) for f in self._profile.sensor_frames], float)
        data = message.data
        return np.array([data[i] if i < len(data) else math.nan for i in self.indices], float)

    def measure(self, message: Any) -> Floats:
        raw, profile = self.raw(message), self._profile
        rising = self._sign * raw
        distances = np.interp(rising, self._rising, self._distances)
        distances[rising <= self._rising[0]] = 0.0
        distances[rising >= self._rising[-1]] = math.inf
        distances[(raw < 0) | (raw == math.inf)] = math.nan
        for mark in profile.nothing_seen:
            if isinstance(mark, float):
                distances[raw == np.float32(mark)] = math.inf
        for mark in profile.invalid_readings:
            distances[raw == np.float32(mark)] = math.nan
        return np.asarray(np.maximum(distances - self._insets, 0.0))

    def raw_of(self, ranges: Floats) -> Floats:
        """The inverse of `measure`, with -1 for an invalid range."""
        distances = np.where(ranges >= self._profile.sensor_reach, math.inf, ranges + self._insets)
        raw = self._sign * np.interp(distances, self._distances, self._rising)
        return np.where(np.isnan(ranges), -1.0, raw)

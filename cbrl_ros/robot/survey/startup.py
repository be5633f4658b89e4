"""The first seconds of a deployment: slow, until the ranges have been set beside the motion."""

import cmath
import math
from collections import deque
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.readings import likely_scale, scale_finding
from cbrl_ros.robot.survey.scan_mount import ScanMount

SLOW_SHARE = 0.5  # of the speed limit
SLOW_S, LONGEST_S = 3.0, 60.0  # of driving
SURE_TRAVEL, SURE_VOTES = 0.055, 3
YAW_TOLERANCE = 40.0  # degrees; a late scan of a turning robot seems turned by up to half of it
SHORT, LONG = 0.4, 2.5  # what a scan's shift may be, in moves by the odometry
AHEAD = math.cos(math.radians(40))
TURN_EFFECT = 0.6  # the most that a turn may move an echo, in moves
MOST_VOTES = 8


class StartupCheck:
    """Give `add` every range message. `contradiction` is why the robot must not drive."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        is_scan = profile.range_type == "LaserScan"
        self._comparison = ScanComparison(profile) if is_scan else SensorComparison(profile)
        self._recent: deque[Any] = deque(maxlen=3 * len(profile.range_topics))
        self._driven = 0.0
        self.contradiction = ""

    @property
    def speed_share(self) -> float:
        return 1.0 if self._comparison.agrees or self._driven > SLOW_S else SLOW_SHARE

    def add(self, topic: int, message: Any, distances: Floats, pose: Floats | None) -> None:
        """`pose` is None while the robot is held, or has no odometry."""
        profile, comparison = self._profile, self._comparison
        if self.contradiction or comparison.is_done or self._driven > LONGEST_S:
            return
        self._recent.append(message)
        if topic == 0 and not (profile.reads_intensities or comparison.agrees):
            for finding in scale_finding(likely_scale(self._recent, profile), profile):
                self.contradiction = str(finding)
        if pose is None:
            comparison.interrupt()
            return
        self._driven += profile.sensor_period * (topic == 0)
        self.contradiction = self.contradiction or comparison.add(topic, message, distances, pose)


class ScanComparison:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._mount = profile, ScanMount(profile, driving=True)
        self._doubted = self.agrees = self.is_done = False

    def interrupt(self) -> None:
        self._mount.interrupt()

    def add(self, _topic: int, scan: Any, _distances: Floats, pose: Floats) -> str:
        """Two pairs of scans in a row must tell the same."""
        mount, profile = self._mount, self._profile
        if not mount.follow(scan, pose):
            return ""
        (c, _, travel), votes = mount.fit(), abs(mount.mirror_votes)
        mirrored, size = mount.mirrored != profile.scan_upside_down, abs(c) * profile.range_scale
        if mirrored:
            return str(next(mount.findings())) if votes >= SURE_VOTES else ""
        # Scans that stay the same are for the slip check.
        if travel < SURE_TRAVEL or size < SHORT:
            return ""
        keys = ("scan_yaw", "range_scale") if size > LONG else ("scan_yaw",)
        wrong = [each for each in mount.findings(YAW_TOLERANCE) if each.changes.keys() & keys]
        doubted, self._doubted, self.agrees = self._doubted, bool(wrong), not wrong
        self.is_done = self.agrees and votes >= SURE_VOTES
        return str(wrong[0]) if wrong and doubted else ""


class SensorComparison:
    """What lies ahead must come nearer as the robot drives straight on. One sensor may be fooled
    by a wall at a slant or by something that moves away, so two must see the opposite.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        facing = np.cos(profile.bearings)
        self._sign = np.sign(facing) * (np.abs(facing) > AHEAD)
        self._step = max(0.12 * profile.sensor_reach, 5 * profile.range_noise)
        self._right, self._wrong = np.zeros((2, profile.sensor_count), int)
        self._marks: dict[int, tuple[Floats, Floats]] = {}
        self.agrees = self.is_done = False

    def interrupt(self) -> None:
        self._marks.clear()

    def add(self, topic: int, _message: Any, distances: Floats, pose: Floats) -> str:
        start, before = self._marks.setdefault(topic, (pose, distances))
        ahead = (complex(*(pose - start)[:2]) * cmath.exp(-1j * start[2])).real
        if abs(ahead) < self._step:
            return ""
        self._marks[topic] = pose, distances
        sensors = np.arange(len(distances)) + topic
        turn = abs(math.remainder(pose[2] - start[2], math.tau))
        seen = np.isfinite(before + distances)
        before, distances = np.where(seen, before, 0), np.where(seen, distances, 0)
        straight = turn * (distances + self._profile.radius) < TURN_EFFECT * abs(ahead)
        rates = straight * self._sign[sensors] * (distances - before) / ahead
        self._right[sensors] += np.abs(rates + 1.1) < 0.5
        self._wrong[sensors] += np.abs(rates - 1.1) < 0.5
        right, wrong = self._right.sum(), self._wrong.sum()
        self.agrees = bool(right > 2 * wrong + 1)
        self.is_done = self.agrees and right >= MOST_VOTES
        if np.count_nonzero(self._wrong) < 2 or wrong < 4 * right + 5:
            return ""
        return (
            "What the sensors see ahead moves away as the robot drives on, so sensor_bearings is "
            "wrong: cbrl check --nudge finds the right ones."
        )

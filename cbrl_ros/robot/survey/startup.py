"""The first seconds of a deployment: slow, until the ranges have been set beside the motion."""

import cmath
import math
from collections import deque
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.readings import unit_findings
from cbrl_ros.robot.survey.scan_mount import ScanMount

SLOW_SHARE = 0.5  # of the speed limit
ABOVE_DEAD_BAND = 3.0
SLOW_S, LONGEST_S = 3.0, 60.0  # of driving
SURE_TRAVEL, SURE_VOTES = 0.055, 3
YAW_TOLERANCE = 40.0  # degrees; a late scan of a turning robot seems turned by up to half of it
SHORT, LONG = 0.4, 2.5  # what a scan's shift may be, in moves by the odometry
MOUNTINGS = ("backward", "mirrored", "backward and mirrored")
PARALLEL = math.radians(15)
ECHOES_KEPT = 100
SURE_CONFLICTS, ODDS = 5, 4.0  # working robots reach odds of about 1


class StartupCheck:
    """Give `add` every range message. `contradiction` is why the robot must not drive."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        is_scan = profile.range_type == "LaserScan"
        self._comparison = ScanComparison(profile) if is_scan else SensorComparison(profile)
        self._recent: deque[Any] = deque(maxlen=3 * len(profile.range_topics))
        self._driven = 0.0
        # A wheel that stands in its dead band looks stalled.
        least = ABOVE_DEAD_BAND * profile.dead_band / profile.driving_speed
        self._slow_share = min(max(SLOW_SHARE, least), 1.0)
        self.contradiction = ""

    @property
    def speed_share(self) -> float:
        return 1.0 if self._comparison.agrees or self._driven > SLOW_S else self._slow_share

    def add(self, topic: int, message: Any, distances: Floats, pose: Floats | None) -> None:
        """`pose` is None while the robot is held, or has no odometry."""
        profile, comparison = self._profile, self._comparison
        if self.contradiction or comparison.is_done or self._driven > LONGEST_S:
            return
        self._recent.append(message)
        if topic == 0 and not (profile.reads_intensities or comparison.agrees):
            for finding in unit_findings(self._recent, profile):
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
    """Two echoes from nearly one line through the room must lie at nearly one place on it.

    That is counted for the sensors as stated, and as they would be if turned or mirrored. One
    sensor may be fooled by something that moves, so two must be in conflict.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile, self._rim = profile, profile.rim_points
        self._looks = np.exp(1j * profile.bearings)
        self._step = max(0.12 * profile.sensor_reach, 5 * profile.range_noise)
        self._votes, self._conflicts = np.zeros((2, 1 + len(MOUNTINGS), profile.sensor_count))
        self._sensors: deque[int] = deque(maxlen=ECHOES_KEPT)
        self._rays: deque[Any] = deque(maxlen=ECHOES_KEPT)  # (start and end, mountings)
        self._last: dict[int, Floats] = {}
        self.agrees = self.is_done = False

    def interrupt(self) -> None:
        self._sensors.clear()
        self._rays.clear()

    def add(self, topic: int, _message: Any, distances: Floats, pose: Floats) -> str:
        x, y, turn = pose - self._last.get(topic, math.inf)
        if math.hypot(x, y) < self._step / 3 and abs(turn) < PARALLEL / 2:
            return ""
        self._last[topic] = pose.copy()
        for sensor, distance in enumerate(distances, topic):
            if 0 < distance < math.inf:
                self._vote(sensor, distance, pose)
        (stated, *others), votes = self._conflicts.sum(axis=1), self._votes.sum(axis=1)
        self.agrees = bool(others[0] > 2 * stated + 2)
        self.is_done = bool(min(others) > 2 * stated + SURE_CONFLICTS)
        rates = (self._conflicts.sum(axis=1) + 1) / (votes + 1)
        best = int(rates.argmin())
        is_sure = stated >= SURE_CONFLICTS and rates[0] > ODDS * rates[best]
        if not is_sure or np.count_nonzero(self._conflicts[0]) < 2:
            return ""
        return (
            f"The ranges contradict the motion, as if the sensors were {MOUNTINGS[best - 1]}, so "
            "sensor_bearings is wrong: cbrl check --nudge finds the right ones."
        )

    def _vote(self, sensor: int, distance: float, pose: Floats) -> None:
        ray = self._rim[sensor] + self._looks[sensor] * np.array([0, distance])
        mounted = np.stack([ray, -ray, ray.conj(), -ray.conj()], axis=1)
        start, end = complex(*pose[:2]) + mounted * cmath.exp(1j * pose[2])
        if self._rays:
            # In a frame whose x runs along this ray.
            turned = distance / (end - start)
            starts, ends = np.array(self._rays).transpose(1, 0, 2)
            moved, missed = np.abs(((starts - start) * turned).real), (ends - end) * turned
            aside, is_other = np.abs(missed.imag), np.array(self._sensors)[:, None] != sensor
            near = np.maximum(0.7 * moved * (moved > self._step), 0.15 * distance * is_other)
            paired = (aside < near) & (np.abs(np.angle((ends - starts) * turned)) < PARALLEL)
            allowed = aside + 0.3 * moved + 0.2 * distance * is_other + self._step / 2
            conflicts = (paired & (np.abs(missed.real) > allowed)).sum(axis=0)
            self._votes[:, sensor] += paired.any(axis=0)
            self._conflicts[:, sensor] += 2 * conflicts > paired.sum(axis=0)
        self._sensors.append(sensor)
        self._rays.append((start, end))

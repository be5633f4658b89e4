"""Gazebo's separate messages, gathered by their stamps into one set for each control period."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo import model
from cbrl_ros.sim.gazebo.flaws import StagedFlaws

MAX_WAITING = 100
PATIENCE_S = 120.0
CRASH_HINT = (
    "Gazebo's own messages are above. If they name Ogre, OpenGL or EGL, it cannot render its range "
    "sensors: install libegl-mesa0 and libgl1-mesa-dri, which need no GPU."
)
NO_READINGS = f"Gazebo sent no readings. {CRASH_HINT}"


@dataclass(frozen=True)
class GazeboReadings:
    stamp_ns: int
    true_ranges: Floats  # from the rim, with no noise; inf past the sensors' reach
    odometry: Floats
    pose: Floats
    touching: bool  # at any moment since the set before


class Gatherer:
    """Messages may come late, in any order across topics, or not at all."""

    def __init__(self, profile: Profile, seed: int, imperfect: bool = False) -> None:
        self._sensors, self._setbacks = model.range_topics(profile), model.setbacks(profile)
        self._beams = (0, model.scanner_beams(profile)[1]) if model.has_scanner(profile) else ...
        self.flaws = StagedFlaws(profile, seed, imperfect)
        self._waiting: dict[int, dict[str, Any]] = {}
        self._touched = False

    def touch(self) -> None:
        self._touched = True

    def add(self, topic: str, stamp_ns: int, value: Any) -> GazeboReadings | None:
        """`value` is a pose (x, y, yaw), or a sensor's rays. Gives the set that it completes."""
        parts = self._waiting.setdefault(stamp_ns, {})
        parts[topic] = value
        # By arrival and not by stamp, because a reset turns the clock back.
        arrivals = list(self._waiting)
        is_complete = len(parts) == len(self._sensors) + 2
        for stamp in arrivals[: arrivals.index(stamp_ns) + 1 if is_complete else -MAX_WAITING]:
            del self._waiting[stamp]
        return self._readings(stamp_ns, parts) if is_complete else None

    def sense(self, readings: GazeboReadings) -> Floats:
        return self.flaws.sense(readings.true_ranges)

    def _readings(self, stamp_ns: int, parts: dict[str, Any]) -> GazeboReadings:
        rays = np.array([parts[topic] for topic in self._sensors])[self._beams]
        true_ranges = (rays - self._setbacks).min(axis=1)
        touching, self._touched = self._touched, False
        odometry, pose = np.array(parts[model.ODOMETRY]), np.array(parts[model.TRUE_POSE])
        return GazeboReadings(stamp_ns, true_ranges, odometry, pose, touching)

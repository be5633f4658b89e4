"""Turns a robot's metres and seconds into the learner's numbers near ±1, and back."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.profile import Profile

TURN_SHARE = 0.4  # of the top wheel speed, added to one wheel and taken from the other
POSE_SPAN = 8.0  # sensor reaches


class Scaling:
    """An action is (speed, turn): speed -1 stands still and 1 is the top; turn 1 is hard left."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def nearness(self, ranges: Floats) -> Floats:
        return 1 - ranges / self._profile.sensor_reach

    def penalty(self, ranges: Floats) -> Floats:
        """The paper's utility U = Σ min(0, d - threshold), in thresholds."""
        penalty: Floats = np.minimum(ranges / self._profile.penalty_distance - 1, 0).sum(axis=-1)
        return penalty

    def place(self, pose: Floats) -> Floats:
        x, y, yaw = pose.T
        span = POSE_SPAN * self._profile.sensor_reach
        return np.stack([x / span, y / span, np.cos(yaw), np.sin(yaw)], axis=1)

    def wheels(self, actions: Floats) -> Floats:
        speed, turn = (1 + actions[:, 0]) / 2, TURN_SHARE * actions[:, 1]
        shares = limit_wheels(np.stack([speed - turn, speed + turn], axis=1), 1.0)
        return shares * self._profile.driving_speed

    def actions(self, wheels: Floats) -> Floats:
        left, right = wheels.T / self._profile.driving_speed
        return np.stack([left + right - 1, (right - left) / (2 * TURN_SHARE)], axis=1)


def mirror_order(profile: Profile) -> list[int] | None:
    """For each sensor, the one opposite it across the robot's axis; None if one has no twin."""
    directions = np.exp(1j * profile.bearings)
    mismatch = np.abs(directions[:, None] - directions.conj())
    # Of two sensors that point the same way, each is taken as the other's twin.
    order = profile.sensor_count - 1 - mismatch.round(6)[:, ::-1].argmin(axis=1)
    for sensor in range(profile.sensor_count):
        twins = np.flatnonzero(mismatch[sensor] < np.radians(2))
        alike = np.flatnonzero(np.abs(directions - directions[sensor]) < np.radians(2))
        if len(twins) != len(alike):
            return None
        order[sensor] = twins[::-1][list(alike).index(sensor)]
    return [int(twin) for twin in order]

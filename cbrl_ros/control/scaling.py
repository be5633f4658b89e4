"""Turns a robot's metres and seconds into the learner's numbers near ±1, and back."""

import numpy as np

from cbrl_ros.arrays import Floats, pairs
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.kinematics import EVEN, limit_wheels, traction
from cbrl_ros.robot.profile import Profile

POSE_SPAN = 8.0  # sensor reaches
# The settings mean what they say for a robot with these proportions, which are the khepera's.
STRIDE = 0.12  # sensor reaches covered in a control step at top speed
AGILITY = 0.315 / 0.088  # sight, from the centre, in wheel separations
SENSORS_AHEAD = 6
WORST_PENALTY = 6.4  # with an obstacle against every sensor that faces forward
SIDE_ATTENTION, REAR_ATTENTION = 0.4, 0.1
NEARNESS_OFFSET = 0.13
PENALTY_SPAN = 1.37  # a sensor's penalty is -1 this many (reach - penalty distance) further in
TURN_COST = 1.4  # of a full turn, in costs of slowing to half speed


class Scaling:
    """An action is (speed, turn): speed -1 stands still and 1 is the top; turn 1 is hard left."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._top_speed = profile, profile.driving_speed
        facing = np.cos(profile.bearings)
        self.pace = self._top_speed * profile.period / profile.sensor_reach / STRIDE
        density = max(1, (facing > -0.1).sum()) / SENSORS_AHEAD
        agility = (profile.sensor_reach + profile.radius) / profile.wheel_separation
        self._turn_share = AGILITY / agility
        # The robot drives forward, so what lies ahead gets most of the reservoir.
        ahead = SIDE_ATTENTION + (1 - SIDE_ATTENTION) * facing
        self.attention: Floats = np.maximum(ahead, REAR_ATTENTION) / np.sqrt(density)
        # A wall beside the robot is passed, not met: fearing it makes the robot shy of gaps.
        in_the_way = np.clip(np.sqrt(2) * facing, 1e-3, 1)
        self._concern = WORST_PENALTY * in_the_way / in_the_way.sum()

    def discount(self, per_stride: float) -> float:
        return float(per_stride**self.pace)

    def nearness(self, ranges: Floats) -> Floats:
        return 1 - ranges / self._profile.sensor_reach

    def reward(self, ranges: Floats, actions: Floats, settings: LearnerSettings) -> Floats:
        """The paper's utility for the sensors that face forward, with a wider threshold, less
        small costs for slowing and turning.
        """
        far = self._profile.sensor_reach
        near = min(self._profile.penalty_distance, 0.9 * far)
        threshold = near + settings.margin * (far - near)
        each = ((ranges - threshold) / (PENALTY_SPAN * (far - near))).clip(-1, 0)
        utility = (each * self._concern).sum(axis=-1)
        dawdling = settings.dawdling_cost * (1 - actions[:, 0] + TURN_COST * actions[:, 1] ** 2)
        reward: Floats = self.pace * (utility - dawdling)
        return reward

    def penalty(self, ranges: Floats) -> Floats:
        """The paper's utility U = Σ min(0, d - threshold), in thresholds."""
        penalty: Floats = np.minimum(ranges / self._profile.penalty_distance - 1, 0).sum(axis=-1)
        return penalty

    def place(self, pose: Floats) -> Floats:
        x, y, yaw = pose.T
        span = POSE_SPAN * self._profile.sensor_reach
        return np.stack([x / span, y / span, np.cos(yaw), np.sin(yaw)], axis=1)

    def wheels(self, actions: Floats, balance: Floats = EVEN) -> Floats:
        """The stronger wheel is held back as far as the weaker one lags."""
        speed, turn = (1 + actions[:, 0]) / 2, self._turn_share * actions[:, 1]
        shares = limit_wheels(pairs(speed - turn, speed + turn), 1.0)
        return shares * self._top_speed * traction(-balance)

    def actions(self, wheels: Floats, balance: Floats = EVEN) -> Floats:
        left, right = (wheels / traction(-balance)).T / self._top_speed
        return pairs(left + right - 1, (right - left) / (2 * self._turn_share))

    def turn_by_balance(self, actions: Floats) -> Floats:
        """The turn that a balance of 1 adds unasked, at the speed of `actions`."""
        return (1 + actions[:, 0]) / (4 * self._turn_share)


def mirror_order(profile: Profile) -> list[int] | None:
    """For each sensor, the one opposite it across the robot's axis; None if one has no twin."""
    directions = np.exp(1j * profile.bearings)
    mismatch = np.abs(directions[:, None] - directions.conj())
    order = []
    for sensor in range(profile.sensor_count):
        twins = np.flatnonzero(mismatch[sensor] < np.radians(2))
        alike = np.flatnonzero(np.abs(directions - directions[sensor]) < np.radians(2))
        if len(twins) != len(alike):
            return None
        # Of two sensors that point the same way, each is taken as the other's twin.
        order.append(int(twins[::-1][alike.searchsorted(sensor)]))
    return order

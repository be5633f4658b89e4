"""Driving to a goal: what the robot observes, what an action means, and what earns a reward.

All is in the odometry's frame, and needs nothing that a real robot lacks. Lengths are counted in
sensor reaches, so that the same numbers serve robots of any size.
"""

from enum import IntEnum

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.profile import Profile

ACTION_SIZE = 2
TURN_SHARE = 0.5  # of the driving speed, added to one wheel and taken from the other
NEAR = 1.5  # sensor reaches; a goal this far away has the nearness 1/e
PATIENCE = 30.0  # an attempt may last as long as a straight drive of this many sensor reaches

ARRIVAL_REWARD = 1.0
STOP_REWARD = -3.0
STEP_REWARD = -0.02
NEAR_REWARD = -0.5  # at a range of zero
PROGRESS_REWARD = 0.6  # for each sensor reach


class Ending(IntEnum):
    """How an attempt ended."""

    NONE = 0
    REACHED = 1
    MISSED = 2  # there by odometry, but not in truth
    GUARD_STOP = 3
    CONTACT = 4
    TIMEOUT = 5
    GIVEN_UP = 6  # for a new goal, or because the robot was held


class Reaching:
    """Arrays have a row for each robot. Poses are (x, y, yaw) and goals (x, y), in metres."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.observation_size = profile.sensor_count + 5
        self.tolerance = max(profile.radius, profile.driving_speed * profile.period)
        self.true_tolerance = 2 * self.tolerance  # leaves room for the odometry's drift
        self._stride = profile.driving_speed * profile.period / profile.sensor_reach

    def steps_allowed(self, distance: Floats) -> Floats:
        """For a goal that is `distance` away at first."""
        reaches = np.maximum(PATIENCE, 4 * distance / self._profile.sensor_reach)
        steps: Floats = np.ceil(reaches / self._stride)
        return steps

    def observe(self, ranges: Floats, pose: Floats, goal: Floats, wheels: Floats) -> Floats:
        """Each sensor's nearness, the goal's nearness, the cosine and sine of its bearing, and the
        action that the wheels now carry out. All lie in [-1, 1].
        """
        reach, (x, y) = self._profile.sensor_reach, (goal - pose[:, :2]).T
        bearing = np.arctan2(y, x) - pose[:, 2]
        observation = np.empty((len(pose), self.observation_size), np.float32)
        observation[:, :-5] = 1 - ranges / reach
        observation[:, -5] = np.exp(-np.hypot(x, y) / (NEAR * reach))
        observation[:, -4], observation[:, -3] = np.cos(bearing), np.sin(bearing)
        left, right = wheels.T / self._profile.driving_speed
        observation[:, -2], observation[:, -1] = left + right - 1, (right - left) / (2 * TURN_SHARE)
        return observation.clip(-1, 1, out=observation)

    def wheels(self, action: Floats) -> Floats:
        """An action is (speed, turn): speed -1 stands and 1 is the top; turn 1 is hard left."""
        shares = (1 + action[:, :1]) / 2 + action[:, 1:] * [-TURN_SHARE, TURN_SHARE]
        return limit_wheels(shares, 1.0) * self._profile.driving_speed

    def reward(self, gained: Floats, ranges: Floats, arrived: Flags, stopped: Flags) -> Floats:
        """`gained` is how many metres nearer the goal the step has brought the robot."""
        profile = self._profile
        too_near = np.maximum(1 - ranges.min(axis=1) / profile.penalty_distance, 0)
        on_the_way = PROGRESS_REWARD * gained / profile.sensor_reach + NEAR_REWARD * too_near**2
        reward: Floats = on_the_way + STEP_REWARD + ARRIVAL_REWARD * arrived + STOP_REWARD * stopped
        return reward


def distance_to(goal: Floats, pose: Floats) -> Floats:
    return np.hypot(*(goal - pose[:, :2]).T)


def carried(point: Floats, source: Floats, target: Floats) -> Floats:
    """`point` in another frame, given the robot's pose in the first frame and in that one."""
    offset = (point - source[..., :2]) @ [1, 1j] * np.exp(1j * (target[..., 2] - source[..., 2]))
    moved: Floats = target[..., :2] + np.stack([offset.real, offset.imag], axis=-1)
    return moved


def head_straight(observation: Floats) -> Floats:
    """The floor to beat: turn to the goal and drive, blind to what lies between."""
    cos, sin = observation[..., -4], observation[..., -3]
    turn = np.clip(1.5 * np.arctan2(sin, cos), -1, 1)
    return np.stack([2 * np.maximum(cos, 0) ** 4 - 1, turn], axis=-1)

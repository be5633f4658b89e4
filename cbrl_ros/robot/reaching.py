"""Driving to a goal: what the robot observes, what an action means, and what earns a reward.

All is in the odometry's frame, and needs nothing that a real robot lacks. Lengths are counted in
sensor reaches, so that the same numbers serve robots of any size.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    ODOMETRY_JUMP = 7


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

    def true_endings(self, endings: ArrayLike, miss: ArrayLike, touched: ArrayLike) -> NDArray:
        """Corrects the robot's own view by what a simulator knows. `miss` is in metres."""
        missed = np.equal(endings, Ending.REACHED) & np.greater_equal(miss, self.true_tolerance)
        return np.where(touched, Ending.CONTACT, np.where(missed, Ending.MISSED, endings))


class AttemptRules(Reaching):
    """Follows each robot's present attempt: `aim` begins one, and `judge` closes each step."""

    def __init__(self, profile: Profile, robots: int = 1) -> None:
        super().__init__(profile)
        self.goal: Floats = np.full((robots, 2), np.nan)
        self._distance: Floats = np.zeros(robots)
        self._steps_left: Floats = np.zeros(robots)

    @property
    def out_of_time(self) -> Flags:
        return self._steps_left <= 0

    def aim(self, goal: Floats, pose: Floats, robots: Flags | slice = slice(None)) -> None:
        self.goal[robots] = goal
        self._distance[robots] = distance_to(self.goal, pose)[robots]
        self._steps_left[robots] = self.steps_allowed(self._distance[robots])

    def judge(self, ranges: Floats, pose: Floats, stopped: Flags) -> tuple[Floats, NDArray]:
        """The step's reward and `Ending`, as far as the robot itself can tell."""
        before, self._distance = self._distance, distance_to(self.goal, pose)
        self._steps_left -= 1
        arrived = (self._distance < self.tolerance) & ~stopped
        endings = self.out_of_time * Ending.TIMEOUT.value
        endings[arrived], endings[stopped] = Ending.REACHED, Ending.GUARD_STOP
        return self.reward(before - self._distance, ranges, arrived, stopped), endings


def is_terminal(endings: NDArray) -> Flags:
    """Whether no reward can follow. The other endings only cut an attempt short."""
    terminal: Flags = (endings >= Ending.REACHED.value) & (endings <= Ending.CONTACT.value)
    return terminal


def distance_to(goal: Floats, pose: Floats) -> Floats:
    return np.hypot(*(goal - pose[:, :2]).T)


def carried(point: Floats, source: Floats, target: Floats) -> Floats:
    """`point` in another frame, given the robot's pose in the first frame and in that one."""
    offset = (point - source[..., :2]) @ [1, 1j] * np.exp(1j * (target[..., 2] - source[..., 2]))
    moved: Floats = target[..., :2] + np.stack([offset.real, offset.imag], axis=-1)
    return moved


def head_straight(observation: Floats) -> Floats:
    """Turns to the goal and drives, blind to what lies between."""
    cos, sin = observation[..., -4], observation[..., -3]
    turn = np.clip(1.5 * np.arctan2(sin, cos), -1, 1)
    return np.stack([2 * np.maximum(cos, 0) ** 4 - 1, turn], axis=-1)

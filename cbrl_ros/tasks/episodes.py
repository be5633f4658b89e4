"""The episodes of a robot, judged by what the robot itself can know."""

from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cbrl_ros.arrays import Flags, Floats


class Ending(IntEnum):
    """How an episode ended."""

    NONE = 0
    REACHED = 1
    MISSED = 2  # there by odometry, but not in truth
    GUARD_STOP = 3
    CONTACT = 4
    TIMEOUT = 5
    GIVEN_UP = 6  # for a new goal, or because the robot was held
    ODOMETRY_JUMP = 7
    CANCELLED = 8


class RobotState(NamedTuple):
    """Arrays with a row for each robot. Places are in metres, by odometry."""

    ranges: Floats  # from the rim; the profile's sensor_reach where nothing is seen
    pose: Floats  # x, y, yaw
    wheels: Floats  # left and right in m/s, as they were driven in the last step
    stopped: Flags  # that step ended in a guard stop or a known contact
    overridden: Flags  # the guard chose those wheel speeds, and not the agent
    goal: Floats  # x, y; NaN where there is none
    aim: Floats | None = None  # x, y: the route's next point, if there is a route
    extra_steps: Floats | float = 0.0  # that the last step has earned the episode
    passing: Flags | bool = False  # on a path, which it must follow before it may arrive
    delay: Floats | float = 0.0  # s from the readings to the wheels, as the guard has measured it

    @property
    def next_point(self) -> Floats:
        return self.goal if self.aim is None else self.aim


class EpisodeRules(Protocol):
    def reward(self, before: RobotState, after: RobotState) -> Floats: ...
    def endings(self, state: RobotState) -> NDArray: ...
    def steps_allowed(self, state: RobotState) -> Floats: ...


class Episodes:
    """Follows each robot's present episode: `begin` starts one, and `judge` closes each step."""

    def __init__(self, rules: EpisodeRules, robots: int = 1) -> None:
        self._rules, self.steps_left = rules, np.zeros(robots)

    def begin(self, state: RobotState, robots: Flags | slice = slice(None)) -> None:
        self.steps_left[robots] = self._rules.steps_allowed(state)[robots]

    def judge(self, before: RobotState, after: RobotState) -> tuple[Floats, NDArray]:
        """The step's reward and `Ending`."""
        self.steps_left += after.extra_steps - 1
        endings = self._rules.endings(after)
        endings[(endings == 0) & (self.steps_left <= 0)] = Ending.TIMEOUT
        return np.broadcast_to(self._rules.reward(before, after), endings.shape), endings


def is_terminal(endings: NDArray) -> Flags:
    """Whether no reward can follow. The other endings only cut an episode short."""
    terminal: Flags = (endings >= Ending.REACHED.value) & (endings <= Ending.CONTACT.value)
    return terminal


def true_endings(endings: ArrayLike, astray: ArrayLike, touched: ArrayLike) -> NDArray:
    """Corrects the robot's own view by what a simulator knows."""
    missed = np.equal(endings, Ending.REACHED) & astray
    contact = np.greater(endings, 0) & touched
    return np.where(contact, Ending.CONTACT, np.where(missed, Ending.MISSED, endings))

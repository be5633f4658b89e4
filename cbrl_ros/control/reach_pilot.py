"""One robot's way to its goals, a control step at a time, learning as it goes if asked."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.reaching import Ending, Reaching, distance_to

if TYPE_CHECKING:
    from cbrl_ros.control.task_agents import TaskAgents

GOAL_POSE = "goal_pose"  # PoseStamped
REACH_STEP = "actor/step"  # ReachStep, then the ranges
NEXT_GOAL = "scorer/goal"  # x and y by odometry
WORLD_FRAME = "world"
LONGEST_HOLD_S = 1.0
NO_GOAL = np.full(2, math.nan)


class ReachStep(NamedTuple):
    """How the step that ends at `stamp` went. Places are by odometry."""

    stamp: float
    elapsed: float  # steps in which the guard has let the actor drive
    learning: float
    driving: float  # whether this was one
    x: float
    y: float
    yaw: float
    goal_x: float  # NaN if there was no goal
    goal_y: float
    reward: float
    ending: float  # an Ending
    idle: float  # whether there is no goal now


class Sensed(NamedTuple):
    """One row each."""

    ranges: Floats
    pose: Floats
    wheels: Floats


class Pilot:
    """Call `close_step`, then `aim` if there is a new goal, then `wheels`. With no goal it stands.

    `agents` drives in place of `controller`, and can learn. With `persists`, a guard stop ends
    the attempt but not the goal.
    """

    def __init__(
        self,
        profile: Profile,
        controller: Callable[[Floats], Floats],
        agents: "TaskAgents | None" = None,
        persists: bool = True,
    ) -> None:
        self._rules, self._period = Reaching(profile), profile.period
        self._controller, self._agents, self._persists = controller, agents, persists
        self.goal = NO_GOAL
        self.learned_steps = 0
        self._steps_left = self._distance = self._held_s = 0.0
        self._acted = self._agents_have_seen = False

    @property
    def idle(self) -> bool:
        return self.goal is NO_GOAL

    def aim(self, goal: Floats, pose: Floats) -> None:
        self.goal, self._held_s = goal, 0.0
        self._steps_left = float(self._rules.steps_allowed(distance_to(goal, pose))[0])

    def close_step(
        self, now: Sensed, *, driven: bool, stopped: bool, learn: bool, give_up: bool
    ) -> tuple[float, Ending]:
        """The reward and the ending. `learn` only if the last wheels held for one whole period."""
        acted, self._acted, self._agents_have_seen = self._acted, False, False
        if self.idle:
            return 0.0, Ending.NONE
        self._steps_left -= 1
        # A goal must not wait for the robot to be armed or handed back, and then surprise people.
        self._held_s = 0.0 if driven else self._held_s + self._period
        distance = float(distance_to(self.goal, now.pose)[0])
        arrived = distance < self._rules.tolerance and not stopped
        endings = {
            Ending.GUARD_STOP: stopped,
            Ending.REACHED: arrived,
            Ending.TIMEOUT: self._steps_left <= 0,
            Ending.GIVEN_UP: give_up or self._held_s > LONGEST_HOLD_S,
        }
        ending = next((ending for ending, holds in endings.items() if holds), Ending.NONE)
        reward = 0.0
        if acted and np.isfinite(now.ranges).all():
            gained, flags = np.array([self._distance - distance]), np.array([[arrived], [stopped]])
            rewards = self._rules.reward(gained, now.ranges, *flags)
            reward = float(rewards[0])
            if learn and self._agents:
                seen, terminated = self._observe(now), flags[0] | flags[1]
                self._agents.learn(rewards, seen, terminated, ~terminated & bool(ending), seen)
                self._agents_have_seen = not ending
                self.learned_steps += 1
        endings[Ending.GUARD_STOP] &= not self._persists
        if any(endings.values()):
            self.goal = NO_GOAL
        return reward, ending

    def wheels(self, now: Sensed) -> Floats:
        """Left and right, in m/s."""
        # One NaN would stay in the reservoir for good.
        if self.idle or not np.isfinite(now.ranges).all():
            return np.zeros(2)
        self._acted, self._distance = True, float(distance_to(self.goal, now.pose)[0])
        if self._agents is None:
            action = self._controller(self._observe(now)[0])[None]
        else:
            if not self._agents_have_seen:
                self._agents.start(self._observe(now))
            action = self._agents.act()
        wheels: Floats = self._rules.wheels(action)[0]
        return wheels

    def _observe(self, now: Sensed) -> Floats:
        return self._rules.observe(now.ranges, now.pose, self.goal[None], now.wheels)

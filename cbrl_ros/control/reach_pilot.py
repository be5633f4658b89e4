"""One robot's way to its goals, a control step at a time, learning as it goes if asked."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.reaching import AttemptRules, Ending, is_terminal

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
    ending: float  # an Ending; a jump in the odometry is told even if there was no goal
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
        self._rules, self._period = AttemptRules(profile), profile.period
        self._controller, self._agents, self._persists = controller, agents, persists
        self.goal = NO_GOAL
        self.learned_steps = 0
        self._held_s = 0.0
        self._acted = self._agents_have_seen = False

    @property
    def idle(self) -> bool:
        return self.goal is NO_GOAL

    def aim(self, goal: Floats, pose: Floats) -> None:
        self.goal, self._held_s = goal, 0.0
        self._rules.aim(goal, pose)

    def close_step(
        self, now: Sensed, *, driven: bool, stopped: bool, learn: bool, give_up: bool, jumped: bool
    ) -> tuple[float, Ending]:
        """The reward and the ending. `learn` only if the last wheels held for one whole period."""
        acted, self._acted, self._agents_have_seen = self._acted, False, False
        if jumped or self.idle:
            self.goal = NO_GOAL
            return 0.0, Ending.ODOMETRY_JUMP if jumped else Ending.NONE
        # A goal must not wait for the robot to be armed or handed back, and then surprise people.
        self._held_s = 0.0 if driven else self._held_s + self._period
        give_up |= self._held_s > LONGEST_HOLD_S
        rewards, endings = self._rules.judge(now.ranges, now.pose, np.array([stopped]))
        ending = Ending(endings[0] or give_up * Ending.GIVEN_UP)
        valid = acted and np.isfinite(now.ranges).all()
        if valid and learn and self._agents:
            seen, terminated = self._observe(now), is_terminal(endings)
            self._agents.learn(rewards, seen, terminated, ~terminated & bool(ending), seen)
            self._agents_have_seen = not ending
            self.learned_steps += 1
        tries_on = stopped and self._persists and not (give_up or self._rules.out_of_time[0])
        if ending and not tries_on:
            self.goal = NO_GOAL
        return float(rewards[0]) if valid else 0.0, ending

    def wheels(self, now: Sensed) -> Floats:
        """Left and right, in m/s."""
        # One NaN would stay in the reservoir for good.
        if self.idle or not np.isfinite(now.ranges).all():
            return np.zeros(2)
        self._acted = True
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

"""Any agent drives one robot in a task, a control step at a time, and may learn as it goes."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.agent import Agent
from cbrl_ros.navigation.background import plan_now
from cbrl_ros.navigation.navigator import NO_POINTS, Planner
from cbrl_ros.sim.environment import Outcome
from cbrl_ros.tasks.episodes import Ending, Episodes, RobotState, is_terminal
from cbrl_ros.tasks.routes import Routes

LONGEST_HOLD_S = 1.0
NO_GOAL = np.full(2, np.nan)
THE_ROBOT = np.ones(1, bool)
HEADING_TOLERANCE = 0.2  # radians; the last turn aims at half of it
TURN_GAIN = 0.25  # of the angle that is left, in each step
TURN_SPEEDS = 0.15, 0.5  # of the driving speed; the first is past a dead band


class Pilot:
    """Call `close_step`, then `aim` if there is a new goal, then `wheels`.

    In a task with goals, it stands while it has none. With `persists`, a guard stop ends the
    attempt but not the goal. The states that it is given need no goal. Set `located` to the
    robot's pose by a localiser, if there is one, and `goal` follows its corrections.
    """

    def __init__(self, agent: Agent, persists: bool = True, planner: Planner = plan_now) -> None:
        self._agent, self._task, self._persists = agent, agent.task, persists
        self._episodes = Episodes(self._task)
        plans = getattr(self._task, "plans_route", False)
        self._routes = Routes(self._task.profile, 1, plans, planner=planner)
        self.navigator = self._routes.navigators[0]
        self.located: Floats | None = None
        self.goal = NO_GOAL
        self._heading, self._turning = math.nan, False
        self.learned_steps = 0
        self._held_s = 0.0
        self._before: RobotState | None = None
        self._action: Floats | None = None

    @property
    def idle(self) -> bool:
        return self._before is None and self._task.has_goals

    def aim(
        self, goal: Floats, now: RobotState, heading: float = math.nan, path: Any = NO_POINTS
    ) -> None:
        """`goal` and `heading` are by odometry; `path` is in the frame of `located`, if any."""
        self.goal, self._held_s, self._turning = goal, 0.0, False
        self._heading = heading + self._pose(now)[0, 2] - now.pose[0, 2]
        self._before = self._routes.begin(
            now._replace(goal=goal[None]), THE_ROBOT, self.located, path
        )
        self._episodes.begin(self._before)

    def forget_obstacles(self, now: RobotState) -> None:
        """Their places have lost their meaning."""
        self._routes.move(THE_ROBOT, now, self.located)

    def close_step(
        self,
        now: RobotState,
        *,
        driven: bool = True,
        learn: bool = False,
        give_up: bool = False,
        jumped: bool = False,
        cancel: bool = False,
        action: Floats | None = None,
    ) -> tuple[float, Ending]:
        """The reward and the ending. `learn` only if the last wheels held for one whole period.

        `action` is what was carried out, where somebody else drove.
        """
        acted, self._action, before = self._action, None, self._before
        if jumped or cancel:
            self._end()
            if jumped:
                self.forget_obstacles(now)
            return 0.0, Ending.ODOMETRY_JUMP if jumped else Ending.CANCELLED
        now = self._routes.follow(now, self.located)
        if before is None:
            return 0.0, Ending.NONE
        self._before, self.goal = now, now.goal[0]
        # A goal must not wait for the robot to be armed or handed back, and then surprise people.
        self._held_s = 0.0 if driven else self._held_s + self._task.profile.period
        give_up |= self._held_s > LONGEST_HOLD_S
        rewards, endings = self._episodes.judge(before, now)
        ending = Ending(self._after_turning(Ending(endings[0]), now) or give_up * Ending.GIVEN_UP)
        valid = acted is not None and self._is_known(now)
        if acted is not None and valid and learn:
            seen, terminated = self._task.observe(now), is_terminal(endings)
            outcome = Outcome(rewards, seen, terminated, ~terminated & bool(ending), seen)
            self._agent.update(acted if action is None else action, outcome)
            self.learned_steps += 1
        if ending or not driven:
            self._agent.interrupt()
        if ending:
            may_go_on = self._persists and not give_up and self._episodes.steps_left[0] > 0
            if not (ending == Ending.GUARD_STOP and may_go_on):
                self._end()
        return float(rewards[0]) if valid else 0.0, ending

    def wheels(self, now: RobotState, learning: bool = False) -> Floats:
        """Left and right, in m/s."""
        if self._before is None and not self._task.has_goals:
            self.aim(NO_GOAL, now)
        if self._before is not None:
            now = now._replace(goal=self._before.goal, aim=self._before.aim)
        if self.idle or not self._is_known(now):
            self._agent.interrupt()
            return np.zeros(2)
        if self._turning:
            self._agent.interrupt()
            return self._turn(now)
        self._agent.learning = learning
        self._action = self._agent.act_in(now)
        wheels: Floats = self._task.wheels(self._action)[0]
        return wheels

    def _end(self) -> None:
        self.goal, self._before = NO_GOAL, None
        self.navigator.head_for(complex(math.nan))

    def _is_known(self, now: RobotState) -> bool:
        """One NaN would stay in a reservoir for good. The aim is one until there is a route."""
        return bool(
            np.isfinite(now.ranges).all() and (now.aim is None or np.isfinite(now.aim).all())
        )

    def _pose(self, now: RobotState) -> Floats:
        return now.pose if self.located is None else self.located

    def _after_turning(self, ending: Ending, now: RobotState) -> Ending:
        """A goal with a heading is reached only once the robot stands facing that way."""
        if math.isnan(self._heading):
            return ending
        stays = self._turning and math.dist(self.goal, now.pose[0, :2]) < self._task.true_tolerance
        self._turning = ending == Ending.REACHED or (stays and not ending)
        if not self._turning:
            return ending
        error = math.remainder(self._heading - self._pose(now)[0, 2], math.tau)
        if abs(error) < HEADING_TOLERANCE and not now.wheels.any():
            return Ending.REACHED
        return Ending.TIMEOUT if self._episodes.steps_left[0] <= 0 else Ending.NONE

    def _turn(self, now: RobotState) -> Floats:
        """On the spot, by a hand-written rule, whichever agent has driven here."""
        profile, yaw = self._task.profile, self._routes.predicted(self._pose(now), now.delay)[0, 2]
        error = math.remainder(self._heading - yaw, math.tau)
        if abs(error) < HEADING_TOLERANCE / 2:
            return np.zeros(2)
        per_radian = profile.wheel_separation / 2 / profile.period
        least, most = (share * profile.driving_speed for share in TURN_SPEEDS)
        least = min(least, 0.75 * HEADING_TOLERANCE * per_radian)
        speed = np.clip(TURN_GAIN * abs(error) * per_radian, least, most)
        return math.copysign(speed, error) * np.array([-1.0, 1.0])

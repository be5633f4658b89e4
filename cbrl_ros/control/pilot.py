"""Any agent drives one robot in a task, a control step at a time, and may learn as it goes."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.agent import Agent
from cbrl_ros.sim.environment import Outcome
from cbrl_ros.tasks.episodes import Ending, Episodes, RobotState, is_terminal

LONGEST_HOLD_S = 1.0
NO_GOAL = np.full(2, np.nan)


class Pilot:
    """Call `close_step`, then `aim` if there is a new goal, then `wheels`.

    In a task with goals, it stands while it has none. With `persists`, a guard stop ends the
    attempt but not the goal. The states that it is given need no goal.
    """

    def __init__(self, agent: Agent, persists: bool = True) -> None:
        self._agent, self._task, self._persists = agent, agent.task, persists
        self._episodes = Episodes(self._task)
        self.goal = NO_GOAL
        self.learned_steps = 0
        self._held_s = 0.0
        self._before: RobotState | None = None
        self._action: Floats | None = None

    @property
    def idle(self) -> bool:
        return self._before is None and self._task.has_goals

    def aim(self, goal: Floats, now: RobotState) -> None:
        self.goal, self._held_s = goal, 0.0
        self._before = now._replace(goal=goal[None])
        self._episodes.begin(self._before)

    def close_step(
        self,
        now: RobotState,
        *,
        driven: bool = True,
        learn: bool = False,
        give_up: bool = False,
        jumped: bool = False,
        action: Floats | None = None,
    ) -> tuple[float, Ending]:
        """The reward and the ending. `learn` only if the last wheels held for one whole period.

        `action` is what was carried out, where somebody else drove.
        """
        acted, self._action, before = self._action, None, self._before
        if jumped or before is None:
            self._end()
            return 0.0, Ending.ODOMETRY_JUMP if jumped else Ending.NONE
        self._before = now = now._replace(goal=self.goal[None])
        # A goal must not wait for the robot to be armed or handed back, and then surprise people.
        self._held_s = 0.0 if driven else self._held_s + self._task.profile.period
        give_up |= self._held_s > LONGEST_HOLD_S
        rewards, endings = self._episodes.judge(before, now)
        ending = Ending(endings[0] or give_up * Ending.GIVEN_UP)
        valid = acted is not None and np.isfinite(now.ranges).all()
        if acted is not None and valid and learn:
            seen, terminated = self._task.observe(now), is_terminal(endings)
            outcome = Outcome(rewards, seen, terminated, ~terminated & bool(ending), seen)
            self._agent.update(acted if action is None else action, outcome)
            self.learned_steps += 1
        if ending:
            self._agent.interrupt()
            may_go_on = self._persists and not give_up and self._episodes.steps_left[0] > 0
            if not (ending == Ending.GUARD_STOP and may_go_on):
                self._end()
        return float(rewards[0]) if valid else 0.0, ending

    def wheels(self, now: RobotState, learning: bool = False) -> Floats:
        """Left and right, in m/s."""
        if self._before is None and not self._task.has_goals:
            self.aim(NO_GOAL, now)
        # One NaN would stay in a reservoir for good.
        if self.idle or not np.isfinite(now.ranges).all():
            self._agent.interrupt()
            return np.zeros(2)
        self._agent.learning = learning
        self._action = self._agent.act(self._task.observe(now._replace(goal=self.goal[None])))
        wheels: Floats = self._task.wheels(self._action)[0]
        return wheels

    def _end(self) -> None:
        self.goal, self._before = NO_GOAL, None

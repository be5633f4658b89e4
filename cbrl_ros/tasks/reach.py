"""Drive to goals among obstacles. Lengths count in sensor ranges, to serve robots of any size."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.progress import Advance
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.tasks.attempts import Attempt, score_attempts
from cbrl_ros.tasks.episodes import Ending, RobotState
from cbrl_ros.tasks.history import ActionHistory, StepHistory
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.tasks.task import FIRST_UNSEEN_SEED, Player, Scores

TIME_ALLOWED = 30.0  # an attempt may last as long as a straight drive of this many sensor ranges
ARRIVAL_REWARD = 1.0
STOP_REWARD = -3.0
STEP_REWARD = -0.02
NEAR_REWARD = -0.5  # at a range of zero
PROGRESS_REWARD = 0.6  # for each sensor range
SPREADS = (0.5, 1, 1, 2, 2)  # of what is observed after the ranges
GOALS_A_ROBOT, MAX_ROBOTS = 10, 100


class Reach(RobotTask):
    """An attempt ends at the goal, at a guard stop or a contact, or when its time is up."""

    name = "reach"
    default_world = "arena"
    score_name = "success"
    has_goals = True
    episodes = 200
    evaluation_seed = FIRST_UNSEEN_SEED
    turn_share = 0.5
    goal_scale = 1.5  # sensor ranges; a goal this far away has the nearness 1/e
    stored_numbers = ("turn_share", "goal_scale")

    @property
    def scaling(self) -> Scaling:
        usual = super().scaling
        return replace(usual, spread=np.append(usual.spread[:-5], np.array(SPREADS, np.float32)))

    def observe(self, state: RobotState) -> Floats:
        """Each sensor's nearness, the goal's nearness, the cosine and sine of its bearing, and the
        action that the wheels carry out. All lie in [-1, 1].
        """
        sight, (x, y) = self.profile.sensor_reach, (state.goal - state.pose[:, :2]).T
        bearing = np.arctan2(y, x) - state.pose[:, 2]
        observation = np.empty((len(x), self.profile.sensor_count + 5), np.float32)
        observation[:, :-5] = 1 - state.ranges / sight
        observation[:, -5] = np.exp(-np.hypot(x, y) / (self.goal_scale * sight))
        observation[:, -4], observation[:, -3] = np.cos(bearing), np.sin(bearing)
        observation[:, -2:] = self.action_of(state.wheels)
        return observation.clip(-1, 1, out=observation)

    def reward(self, before: RobotState, after: RobotState) -> Floats:
        profile, gained = self.profile, _distance(before) - _distance(after)
        too_near = np.maximum(1 - after.ranges.min(axis=1) / profile.penalty_distance, 0)
        on_the_way = PROGRESS_REWARD * gained / profile.sensor_reach + NEAR_REWARD * too_near**2
        at_the_end = ARRIVAL_REWARD * self._arrived(after) + STOP_REWARD * after.stopped
        reward: Floats = on_the_way + STEP_REWARD + at_the_end
        return reward

    def endings(self, state: RobotState) -> NDArray:
        return np.where(state.stopped, Ending.GUARD_STOP.value, self._arrived(state))

    def steps_allowed(self, state: RobotState) -> Floats:
        profile = self.profile
        stride = profile.driving_speed * profile.period / profile.sensor_reach
        steps: Floats = np.ceil(
            np.maximum(TIME_ALLOWED, 4 * _distance(state) / profile.sensor_reach) / stride
        )
        return steps

    def goal_sources(self, simulator: Any, seeds: Sequence[int]) -> list[RandomGoals]:
        batch = getattr(simulator, "worlds", None)
        places = (batch.worlds, batch.floors) if batch else ([simulator.world], [simulator.floor])
        rows = zip(*places, seeds, strict=True)
        return [RandomGoals(world, floor, self.profile, seed) for world, floor, seed in rows]

    def history(self, environment: Any, rows: int, steps: int) -> StepHistory:
        return ActionHistory(environment, np.empty((steps, rows, 2), np.float32))

    def score(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> list[Scores]:
        each = self.attempt(agent, episodes, first_seed)
        return [score_attempts(attempts, self.profile.period) for attempts in each]

    def attempt(
        self,
        agent: Player,
        goals: int,
        first_seed: int,
        simulator: Any = None,
        advance: Advance = lambda _: None,
    ) -> list[list[Attempt]]:
        """So many `goals` for each of the agent's seeds, shared among robots that drive at once.
        A limit on time would count too few of the slow failures.
        """
        count = 1 if simulator else robots_for(goals)
        seeds = range(first_seed, first_seed + count)
        robots, copies = self.begin([*seeds] * len(agent.seeds), simulator), agent.frozen(seeds)
        robots.changes_world = False
        left = np.tile(
            [len(range(robot, goals, count)) for robot in range(count)], len(agent.seeds)
        )
        attempts: list[list[Attempt]] = [[] for _ in left]
        places, begins = [robots.simulator.pose[:, :2].copy()], np.zeros(len(left), int)
        while left.any():
            aims = robots.true_goal.copy()
            copies.step(robots)
            places.append(robots.simulator.pose[:, :2].copy())
            for row in (robots.endings * left).nonzero()[0]:
                path = np.array([place[row] for place in places[begins[row] :]])
                attempts[row].append(Attempt(aims[row], path, Ending(robots.endings[row])))
                begins[row] = len(places) - 1
                left[row] -= 1
                advance(1)
        return [[*chain(*attempts[at : at + count])] for at in range(0, len(left), count)]

    def _arrived(self, state: RobotState) -> Flags:
        return (_distance(state) < self.tolerance) & ~state.stopped


def robots_for(goals: int) -> int:
    return min(MAX_ROBOTS, -(-goals // GOALS_A_ROBOT))


def _distance(state: RobotState) -> Floats:
    return np.hypot(*(state.goal - state.pose[:, :2]).T)

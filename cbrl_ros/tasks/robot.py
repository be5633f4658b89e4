"""Tasks for the robot. They go by what a real robot has: ranges, odometry and its commands."""

import warnings
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import Notice
from cbrl_ros.files import checksums
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.kinematics import action_of_wheels, wheels_of_action
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.settings import split_settings
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.sim.scoring import mean_scores, score_phase
from cbrl_ros.tasks.episodes import RobotState
from cbrl_ros.tasks.history import StepHistory
from cbrl_ros.tasks.routes import Routes
from cbrl_ros.tasks.simulated_robots import SimulatedRobots, TraceHistory
from cbrl_ros.tasks.task import Player, Scores, Task
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.notices import world_notices
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World

DEFAULT_ROBOT = "khepera"
EPISODE_MINUTES, TEST_MINUTES = 1.0, 2.0
RANGE_SPREAD = 1 / 3


class RobotTask(Task):
    """Subclass this and write `reward`; `observe` and `endings` have defaults.

    An action is (speed, turn), each in [-1, 1], and always passes through the guard. Without
    `robot`, the task takes the agent's. `settings` are those of the guard, the world and the
    simulator's faults, such as `speed_limit=0.5` or `start="1,0,90"`.
    """

    default_world = "corridor"
    turn_share = 1.0  # of the driving speed: what a full turn moves from one wheel to the other
    stored_numbers: tuple[str, ...] = ("turn_share",)
    evaluation_seed = 0
    has_goals = False
    score_name = "mean_reward"

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __init__(
        self,
        world: str | Path | World | None = None,
        robot: str | Path | Profile | None = None,
        **settings: Any,
    ) -> None:
        groups = split_settings(settings, [GuardSettings, Faults, WorldSettings])
        self.guard, self.faults, self.world_settings = groups
        self._given_world, self._has_robot = world or self.default_world, robot is not None
        self.profile = load_profile(DEFAULT_ROBOT if robot is None else robot)

    @abstractmethod
    def reward(self, before: RobotState, after: RobotState) -> Floats:
        """For the step from `before` to `after`."""

    def observe(self, state: RobotState) -> Floats:
        """Each sensor's nearness, the action that the wheels carry out, and whether the guard
        chose it. All lie in [-1, 1].
        """
        nearness = 1 - state.ranges / self.profile.sensor_reach
        parts = [nearness, self.action_of(state.wheels), state.overridden[:, None]]
        return np.concatenate(parts, axis=1, dtype=np.float32).clip(-1, 1)

    def endings(self, state: RobotState) -> NDArray:
        """An `Ending` for each robot. By default only time ends an episode."""
        return np.zeros(len(state.pose), int)

    def steps_allowed(self, state: RobotState) -> Floats:
        """For episodes that begin in `state`."""
        return np.full(len(state.pose), float(self.profile.steps_in(EPISODE_MINUTES)))

    def wheels(self, action: Floats) -> Floats:
        """Speed -1 stands and 1 is the top; turn 1 is hard left."""
        return wheels_of_action(action.clip(-1, 1), self.turn_share, self.profile.driving_speed)

    def action_of(self, wheels: Floats) -> Floats:
        return action_of_wheels(wheels, self.turn_share, self.profile.driving_speed)

    @property
    def tolerance(self) -> float:
        """A goal is reached within this distance by odometry."""
        return max(self.profile.radius, self.profile.driving_speed * self.profile.period)

    @property
    def true_tolerance(self) -> float:
        """And truly within this, which leaves room for the odometry's drift."""
        return 2 * self.tolerance

    @cached_property
    def world(self) -> World:
        return load_world(self._given_world, self.profile, self.world_settings)

    @property
    def observation_size(self) -> int:  # type: ignore[override]
        ranges, no = np.full((1, self.profile.sensor_count), self.profile.sensor_reach), [False]
        resting = RobotState(
            ranges, *map(np.array, ([[0.0] * 3], [[0.0] * 2], no, no, [[1.0] * 2]))
        )
        return int(self.observe(resting).shape[1])

    @property
    def scaling(self) -> Scaling:
        spread = np.ones(self.observation_size, np.float32)
        spread[: self.profile.sensor_count] = RANGE_SPREAD
        ones = np.ones(self.action_size, np.float32)
        return Scaling(np.zeros_like(spread), spread, -ones, ones)

    @property
    def rest_action(self) -> Floats:
        return np.array([-1.0, 0.0])

    def begin(self, seeds: Sequence[int], simulator: Any = None) -> SimulatedRobots:
        """In the built-in simulator, unless another is given."""
        simulator = simulator or FaultySimulator(self.world, self.profile, seeds, self.faults)
        return SimulatedRobots(self, simulator, self.goal_sources(simulator, seeds))

    def goal_sources(self, simulator: Any, seeds: Sequence[int]) -> Sequence[Any]:
        """For each simulated robot, what draws its goals; nothing in a task without goals."""
        return ()

    def routes(self, simulator: Any) -> Routes | None:
        """What leads the simulated robots to their goals."""
        return None

    def history(self, environment: Any, rows: int, steps: int) -> StepHistory:
        return TraceHistory(environment, steps)

    def score(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> list[Scores]:
        """Means over robots that each drive for two minutes."""
        seeds = range(first_seed, first_seed + episodes)
        robots, copies = self.begin([*seeds] * len(agent.seeds)), agent.frozen(seeds)
        length = self.profile.steps_in(TEST_MINUTES)
        history = TraceHistory(robots, length)
        for step in range(length):
            history.add(step, copies.step(robots))
        scores = [
            score_phase(history.trace[:, row], self.profile.period, floor)
            for row, floor in enumerate(robots.simulator.worlds.floors)
        ]
        return [mean_scores(scores[at : at + episodes]) for at in range(0, len(scores), episodes)]

    def description(self) -> dict[str, Any]:
        return super().description() | {name: getattr(self, name) for name in self.stored_numbers}

    def identity(self) -> list[object]:
        groups = (self.profile, self.guard, self.faults, self.world_settings)
        given = [group.model_dump(exclude_defaults=True) for group in groups]
        return [self.description(), self.world.name, checksums(self.world.files), *given]

    def adapted(self, profile: Profile | None, description: Mapping[str, Any]) -> Self:
        task = copy(self)
        if profile and not self._has_robot:
            vars(task).pop("world", None)
            task.profile = profile
        if description.get("name") == self.name:
            vars(task).update({k: description[k] for k in self.stored_numbers if k in description})
        return task

    def check(self) -> None:
        """Refuses a world that does not suit the robot, and tells what a user must know of it."""
        self.begin([0])
        for notice in self.notices():
            warnings.warn(notice, Notice, stacklevel=2)

    def notices(self) -> list[str]:
        return world_notices(self.world, self.profile)

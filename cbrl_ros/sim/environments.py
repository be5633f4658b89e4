"""The project's tasks as Gymnasium environments. cbrl_ros.envs registers them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.reaching import Ending, Reaching
from cbrl_ros.sim import goal_task
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.goal_task import GoalTask, Outcome
from cbrl_ros.sim.reach_task import ReachTask
from cbrl_ros.sim.sdf import load_world


class _Goal:
    """A kind of task: its observations, how to begin it, and where an episode was a success."""

    observation_space = Box(0, 1, (goal_task.OBSERVATION_SIZE,))

    def begin(self, seeds: Sequence[int], options: dict[str, Any]) -> Any:
        return GoalTask(seeds)

    def successes(self, task: Any, outcome: Outcome) -> Any:
        return outcome.terminated


class _MovingGoalTask(GoalTask):
    def __init__(self, seeds: Sequence[int], steps_to_change: int) -> None:
        super().__init__(seeds, goal_task.FIRST_GOAL)
        self._steps_to_change = steps_to_change

    def step(self, action: Floats) -> Outcome:
        if self._steps_to_change == 0:
            self.goal[:] = goal_task.SECOND_GOAL
        self._steps_to_change -= 1
        return super().step(action)


class _GoalChange(_Goal):
    """Steps count from a reset with a seed. Its option `steps` holds the goal of that step."""

    def __init__(self, change_at: int = 20_000) -> None:
        self._change_at = change_at

    def begin(self, seeds: Sequence[int], options: dict[str, Any]) -> Any:
        if "steps" not in options:
            return _MovingGoalTask(seeds, self._change_at)
        moved = options["steps"] > self._change_at
        return GoalTask(seeds, goal_task.SECOND_GOAL if moved else goal_task.FIRST_GOAL)


class _Reach(_Goal):
    def __init__(self, world: str = "arena", robot: str = "khepera") -> None:
        self._world, self._profile = load_world(world), load_profile(robot)
        self.observation_space = Box(-1, 1, (Reaching(self._profile).observation_size,))

    def begin(self, seeds: Sequence[int], options: dict[str, Any]) -> Any:
        return ReachTask(DriveSimulator(self._world, self._profile, seeds), seeds)

    def successes(self, task: Any, outcome: Outcome) -> Any:
        return task.endings == Ending.REACHED


class _Single(gymnasium.Env):
    """A reset with a seed begins anew. One without goes on to the next episode."""

    kind: ClassVar[type[_Goal]]

    def __init__(self, **arguments: Any) -> None:
        self._kind = self.kind(**arguments)
        self.observation_space, self.action_space = self._kind.observation_space, Box(-1, 1, (2,))
        self.task: Any = None
        self._restarted = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self.task is None:
            self.task = self._kind.begin([_seed(seed, self.np_random)], options or {})
        elif not self._restarted:
            self.task.restart(np.ones(1, bool))
        self._restarted = False
        return self.task.observe()[0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        outcome = self.task.step(np.asarray(action, float)[None])
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        self._restarted = terminated or truncated
        info = {"is_success": bool(self._kind.successes(self.task, outcome)[0])}
        return outcome.final_observation[0], float(outcome.reward[0]), terminated, truncated, info


class _Vector(VectorEnv):
    """All copies step as one array. An episode that ends starts again in the same step."""

    kind: ClassVar[type[_Goal]]
    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, num_envs: int = 1, **arguments: Any) -> None:
        self._kind, self.num_envs = self.kind(**arguments), num_envs
        self.single_observation_space = self._kind.observation_space
        self.single_action_space = Box(-1, 1, (2,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.task: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self.task is None:
            first = _seed(seed, self.np_random)
            self.task = self._kind.begin(range(first, first + self.num_envs), options or {})
        else:
            self.task.restart(np.ones(self.num_envs, bool))
        return self.task.observe(), {}

    def step(self, actions: Floats) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        outcome = self.task.step(np.asarray(actions, float))
        ended, info = outcome.terminated | outcome.truncated, {}
        if ended.any():
            final = {"is_success": self._kind.successes(self.task, outcome), "_is_success": ended}
            info = {"final_obs": outcome.final_observation, "final_info": final}
            info |= {"_final_obs": ended, "_final_info": ended}
        return outcome.observation, outcome.reward, outcome.terminated, outcome.truncated, info


def _seed(given: int | None, random: np.random.Generator) -> int:
    return int(random.integers(2**31)) if given is None else given


class GoalEnv(_Single):
    kind = _Goal


class GoalChangeEnv(_Single):
    kind = _GoalChange


class ReachEnv(_Single):
    kind = _Reach


class GoalVectorEnv(_Vector):
    kind = _Goal


class GoalChangeVectorEnv(_Vector):
    kind = _GoalChange


class ReachVectorEnv(_Vector):
    kind = _Reach

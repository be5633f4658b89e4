"""A task of ours as a Gymnasium environment. cbrl_ros.envs registers them."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cbrl_ros.arrays import Floats, checked_array
from cbrl_ros.errors import UserError
from cbrl_ros.sim.goal_task import GoalTask
from cbrl_ros.tasks.catalogue import make
from cbrl_ros.tasks.goal import Goal


class _Copies:
    """What the single and the vector form share. `task` holds the running copies."""

    def _describe(self, name: str, render_mode: str | None, arguments: dict[str, Any]) -> None:
        if render_mode is not None:
            raise UserError("The tasks of cbrl_ros do not render; leave render_mode out.")
        self._rules = make(name, **arguments)
        least = 0 if isinstance(self._rules, Goal) else -1
        self._spaces = Box(least, 1, (self._rules.observation_size,)), Box(-1, 1, (2,))
        self.task: Any = None

    def _begin(self, seeds: Sequence[int], options: dict[str, Any] | None) -> None:
        """The goal task's option `steps` holds the goal where it is after that many."""
        if isinstance(self._rules, Goal) and "steps" in (options or {}):
            self.task = GoalTask(seeds, self._rules.goal_at((options or {})["steps"]))
        else:
            self.task = self._rules.begin(seeds)

    def _successes(self, terminated: Any) -> Any:
        return terminated if isinstance(self._rules, Goal) else self.task.succeeded


class TaskEnv(_Copies, gymnasium.Env):
    """A reset with a seed begins anew. One without goes on to the next episode."""

    def __init__(self, name: str, render_mode: str | None = None, **arguments: Any) -> None:
        self._describe(name, render_mode, arguments)
        self.observation_space, self.action_space = self._spaces
        self._restarted = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self.task is None:
            self._begin([_seed(seed, self.np_random)], options)
        elif not self._restarted:
            self.task.restart(np.ones(1, bool))
        self._restarted = False
        return self.task.observe()[0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        outcome = self.task.step(checked_array(action, (2,), "The action")[None].astype(float))
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        self._restarted = terminated or truncated
        info = {"is_success": bool(self._successes(outcome.terminated)[0])}
        return outcome.final_observation[0], float(outcome.reward[0]), terminated, truncated, info


class TaskVectorEnv(_Copies, VectorEnv):
    """All copies step as one array. In a step that only resets a copy, that copy rests."""

    def __init__(
        self,
        name: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        self._describe(name, render_mode, arguments)
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        if self.metadata["autoreset_mode"] == AutoresetMode.DISABLED:
            raise UserError("To reset by hand, give make_vec vectorization_mode='sync'.")
        self.num_envs, self._longest = num_envs, max_episode_steps or np.inf
        self.single_observation_space, self.single_action_space = self._spaces
        self.observation_space, self.action_space = (batch_space(s, num_envs) for s in self._spaces)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps, self._resting = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        if seed is not None or self.task is None:
            first = _seed(seed, self.np_random)
            self._begin(range(first, first + self.num_envs), options)
        else:
            self.task.restart(~self._resting)
        return self.task.observe(), {}

    def step(self, actions: Floats) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions, resting = checked_array(actions, (self.num_envs, 2), "The actions"), self._resting
        outcome = self.task.step(np.where(resting[:, None], self._rules.rest_action, actions))
        self._steps += ~resting
        late = self._steps >= self._longest
        terminated, truncated = outcome.terminated & ~resting, (outcome.truncated | late) & ~resting
        ended = terminated | truncated
        info = {"is_success": self._successes(terminated) & ended, "_is_success": ended}
        self._steps[ended] = 0
        observation = outcome.observation
        if (anew := (late | resting) & ~(outcome.terminated | outcome.truncated)).any():
            self.task.restart(anew)
            observation = self.task.observe()
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._resting = ended
            observation = np.where(ended[:, None], outcome.final_observation, observation)
        else:
            info = {"final_obs": outcome.final_observation, "final_info": info}
            info |= {"_final_obs": ended, "_final_info": ended}
        reward = np.where(resting, 0, outcome.reward)
        return observation, reward, terminated, truncated, info if ended.any() else {}


def _seed(given: int | None, random: np.random.Generator) -> int:
    return int(random.integers(2**31)) if given is None else given

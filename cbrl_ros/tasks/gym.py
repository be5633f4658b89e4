"""Any Gymnasium task with continuous actions: checked, flattened, measured and tested."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from math import isfinite
from typing import Any
from uuid import uuid4

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, TimeLimit

from cbrl_ros import envs
from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.sim.environment import Environment, Outcome
from cbrl_ros.tasks.history import ActionHistory, StepHistory
from cbrl_ros.tasks.task import FIRST_UNSEEN_SEED, Player, Scores, Task

MakeEnv = Callable[[], gymnasium.Env]
MAX_OBSERVATION, MAX_ACTION = 2000, 200
LONGEST_EPISODE = 10_000  # for a task that is registered with no limit
UNBOUNDED = 1e6
PICTURES = "rgb_array"
SURVEY_STEPS = 1000


class Gym(Task):
    """`env` is an id, or a function that makes the environment."""

    episodes = 20
    least_spread = 1 / 32  # of the distance between an observation's bounds

    def __init__(self, env: str | MakeEnv) -> None:
        self._env, self.name = env, name_of(env)
        with closing(open_env(env)) as sample:
            self._observations: Any = sample.observation_space
            self._actions: Any = sample.action_space
            self._repeatable = not (sample.spec and sample.spec.nondeterministic)
            modes = [sample.render_mode] if callable(env) else sample.metadata.get("render_modes")
            self._renders = PICTURES in (modes or ())
        self.observation_size = spaces.flatdim(self._observations)
        self.action_size = spaces.flatdim(self._actions)

    @cached_property
    def _measured(self) -> Scaling:
        """Measured under random actions. No agent learns from these steps."""
        actions = self._actions
        actions.seed(FIRST_UNSEEN_SEED)
        with closing(self.begin([FIRST_UNSEEN_SEED])) as copy:
            steps = [copy.step(actions.sample().reshape(1, -1)) for _ in range(SURVEY_STEPS)]
        seen = np.concatenate([step.observation for step in steps])
        reward = float(np.sqrt(np.mean([step.reward**2 for step in steps])))
        return Scaling(
            seen.mean(axis=0), seen.std(axis=0), actions.low, actions.high, max(1.0, reward)
        )

    @property
    def scaling(self) -> Scaling:
        width = self._observations.high.astype(float) - self._observations.low
        least = np.where(width < UNBOUNDED, self.least_spread * width, 0)
        spread = np.maximum(self._measured.spread, least)
        return replace(self._measured, spread=np.where(spread > 1e-9, spread, 1.0))

    def begin(self, seeds: Sequence[int]) -> "GymCopies":
        return GymCopies(self._env, seeds)

    def history(self, environment: Any, rows: int, steps: int) -> StepHistory:
        room = np.empty((steps, rows, self.action_size), self._actions.dtype)
        return ActionHistory(environment, room, self._repeatable)

    def score(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> list[Scores]:
        means = self.returns(agent, episodes, first_seed, steps).mean(axis=1)
        return [{"mean_return": mean} for mean in means.tolist()]

    def returns(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> Floats:
        """(seeds, episodes). Every seed of the agent meets the same episodes."""
        totals = np.zeros((len(agent.seeds), episodes))
        options = {"steps": steps} if self.name.endswith(envs.GOAL_CHANGE) else None
        with closing(self.begin([first_seed] * len(totals))) as copies:
            for seed in range(first_seed, first_seed + episodes):
                firsts = [env.reset(seed=seed, options=options)[0] for env in copies.envs]
                seen, frozen = np.array(firsts, float), agent.frozen([seed])
                playing = dict(enumerate(copies.envs))
                while playing:
                    actions = frozen.act(seen).reshape(-1, *self._actions.shape)
                    for row, own in list(playing.items()):
                        seen[row], reward, *endings, _ = own.step(actions[row])
                        totals[row, seed - first_seed] += float(reward)
                        if any(endings):
                            del playing[row]
        _check_finite(totals.sum())
        return totals

    def open_rendering(self) -> gymnasium.Env | None:
        """A copy whose `render` gives pictures, if the task has one."""
        return open_env(self._env, render_mode=PICTURES) if self._renders else None

    def identity(self) -> list[object]:
        """A function of the user's may have changed since a kill, so its work is never resumed."""
        measured = self._repeatable and self.scaling.spread.tolist()
        return [self.name, measured, callable(self._env) and uuid4().hex]


def open_env(env: str | MakeEnv, **arguments: Any) -> gymnasium.Env:
    """With flat observations. An unsuitable task is refused. `arguments` go with an id."""
    if isinstance(env, str) and (env.count(":") > 1 or env.startswith((":", "."))):
        raise UserError(f"'{env}' is no task's id; give ENV_ID or MODULE:ENV_ID.")
    try:
        made = (
            env() if callable(env) else gymnasium.make(env, disable_env_checker=True, **arguments)
        )
    except (gymnasium.error.Error, ImportError) as error:
        raise UserError(f"Cannot make the task: {error}") from None
    if problem := _problem(made):
        made.close()
        raise UserError(f"No agent here can learn {name_of(env)}: {problem}")
    if not (made.spec and made.spec.max_episode_steps):
        made = TimeLimit(made, LONGEST_EPISODE)
    space = made.observation_space
    is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
    return made if is_flat else FlattenObservation(made)


def name_of(env: str | MakeEnv) -> str:
    return env if isinstance(env, str) else "your own task"


def _problem(env: gymnasium.Env) -> str:
    actions, observations = env.action_space, env.observation_space
    if not (isinstance(actions, spaces.Box) and np.issubdtype(actions.dtype, np.floating)):
        return (
            f"its actions are {actions}, not continuous; choose a task whose actions are a Box "
            "of floats, such as Pendulum-v1."
        )
    if not (np.abs([actions.low, actions.high]) < UNBOUNDED).all():
        return "its actions have no bounds; give its action space some."
    if actions.low.size > MAX_ACTION:
        return f"it has {actions.low.size} actions, and the limit is {MAX_ACTION}."
    if not observations.is_np_flattenable:
        return "its observations have no fixed size; wrap it so that they have one."
    if (size := spaces.flatdim(observations)) > MAX_OBSERVATION:
        return (
            f"it observes {size} numbers, and the limit is {MAX_OBSERVATION}; choose a version "
            "that gives its state and not a picture."
        )
    return ""


class GymCopies(Environment):
    """One environment for each seed, with actions as flat rows."""

    def __init__(self, env: str | MakeEnv, seeds: Sequence[int]) -> None:
        self.envs = [open_env(env) for _ in seeds]
        self._shape = self.envs[0].action_space.shape
        firsts = [env.reset(seed=seed)[0] for env, seed in zip(self.envs, seeds, strict=True)]
        self._observation = np.array(firsts, float)

    def observe(self) -> Floats:
        return self._observation

    def step(self, action: Floats) -> Outcome:
        final, reward = np.empty_like(self._observation), np.empty(len(action))
        terminated, truncated = np.empty((2, len(action)), bool)
        for row, env in enumerate(self.envs):
            answer = env.step(action[row].reshape(self._shape))
            final[row], reward[row], terminated[row], truncated[row], _ = answer
        self._observation = final.copy()
        if np.count_nonzero(ended := terminated | truncated):
            self.restart(ended)
        _check_finite(np.vdot(final, self._observation) + np.vdot(reward, reward))
        return Outcome(reward, self._observation, terminated, truncated & ~terminated, final)

    def restart(self, rows: Flags) -> None:
        for row in np.flatnonzero(rows).tolist():
            self._observation[row] = self.envs[row].reset()[0]

    def close(self) -> None:
        for env in self.envs:
            env.close()


def _check_finite(total: float) -> None:
    if not isfinite(total):
        raise UserError("The task gave an observation or a reward that is not a finite number.")

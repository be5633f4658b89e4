"""Any Gymnasium task as the learner meets it: checked, flattened, measured and tested."""

from collections.abc import Callable, Sequence
from contextlib import closing

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, TimeLimit

from cbrl_ros import envs
from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.tasks.settings import FIRST_TEST_SEED, FIRST_UNSEEN_SEED
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.sim.goal_task import Outcome

MakeEnv = Callable[[], gymnasium.Env]
MAX_OBSERVATION, MAX_ACTION = 2000, 200
LONGEST_EPISODE = 10_000  # for a task that is registered with no limit
UNBOUNDED = 1e6
SURVEY_STEPS = 1000
LEAST_SPREAD = 1 / 8  # of the distance between an observation's bounds


def open_env(env: str | MakeEnv) -> gymnasium.Env:
    """With flat observations. An unsuitable task is refused."""
    if isinstance(env, str) and (env.count(":") > 1 or env.startswith((":", "."))):
        raise UserError(f"'{env}' is no task's id; give ENV_ID or MODULE:ENV_ID.")
    try:
        made = gymnasium.make(env, disable_env_checker=True) if isinstance(env, str) else env()
    except (gymnasium.error.Error, ImportError) as error:
        raise UserError(f"Cannot make the task: {error}") from None
    if problem := _problem(made):
        made.close()
        raise UserError(f"TD3 cannot learn {name_of(env)}: {problem}")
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


class GymTask:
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
        for row in np.flatnonzero(terminated | truncated).tolist():
            self._observation[row] = self.envs[row].reset()[0]
        _check_finite(final.sum() + reward.sum() + self._observation.sum())
        return Outcome(reward, self._observation, terminated, truncated & ~terminated, final)

    def close(self) -> None:
        for env in self.envs:
            env.close()


def survey(env: str | MakeEnv) -> Scaling:
    """Measures the task's scales under random actions. No agent learns from these steps."""
    with closing(GymTask(env, [FIRST_UNSEEN_SEED])) as task:
        observations, actions = task.envs[0].observation_space, task.envs[0].action_space
        assert isinstance(observations, spaces.Box) and isinstance(actions, spaces.Box)
        actions.seed(FIRST_UNSEEN_SEED)
        steps = [task.step(actions.sample().reshape(1, -1)) for _ in range(SURVEY_STEPS)]
    seen = np.concatenate([step.observation for step in steps])
    width = observations.high.astype(float) - observations.low
    spread = np.maximum(seen.std(axis=0), np.where(width < UNBOUNDED, LEAST_SPREAD * width, 0))
    reward = float(np.sqrt(np.mean([step.reward**2 for step in steps])))
    return Scaling(
        seen.mean(axis=0),
        np.where(spread > 1e-9, spread, 1.0),
        actions.low,
        actions.high,
        max(1.0, reward),
    )


def mean_returns(
    env: str | MakeEnv,
    new_actors: Callable[[], Callable[[Floats], Floats]],
    agents: int,
    episodes: int,
    steps: int,
) -> Floats:
    """Every agent, after `steps` of training, meets the same episodes."""
    totals = np.zeros(agents)
    with closing(GymTask(env, [FIRST_TEST_SEED] * agents)) as task:
        shape = task.envs[0].action_space.shape
        options = {"steps": steps} if name_of(env).endswith(envs.GOAL_CHANGE) else None
        for seed in range(FIRST_TEST_SEED, FIRST_TEST_SEED + episodes):
            seen = np.array([e.reset(seed=seed, options=options)[0] for e in task.envs], float)
            act, playing = new_actors(), dict(enumerate(task.envs))
            while playing:
                actions = act(seen)
                for row, own in list(playing.items()):
                    seen[row], reward, *endings, _ = own.step(actions[row].reshape(shape))
                    totals[row] += float(reward)
                    if any(endings):
                        del playing[row]
    _check_finite(totals.sum())
    return totals / episodes


def _check_finite(total: float) -> None:
    if not np.isfinite(total):
        raise UserError("The task gave an observation or a reward that is not a finite number.")

"""What a task needs an agent to remember."""

from contextlib import closing

import numpy as np
from threadpoolctl import threadpool_limits

from cbrl_ros.learning.td3.memory import Memory, measure_memory
from cbrl_ros.tasks.task import FIRST_UNSEEN_SEED, Task

SURVEY_STEPS = 3000


def needed_memory(task: Task, most: int) -> Memory | None:
    """Measured under random actions. No agent learns from these steps."""
    scaling, source = task.scaling, np.random.default_rng(FIRST_UNSEEN_SEED)
    assert scaling
    actions = source.uniform(-1, 1, (SURVEY_STEPS, task.action_size))
    seen, reward = np.empty((SURVEY_STEPS, task.observation_size)), np.empty(SURVEY_STEPS)
    ended = np.empty(SURVEY_STEPS, bool)
    with closing(task.begin([FIRST_UNSEEN_SEED])) as environment, threadpool_limits(1):
        for step, action in enumerate(scaling.action(actions)):
            seen[step] = environment.observe()[0]
            outcome = environment.step(action[None])
            reward[step], ended[step] = outcome.reward[0], outcome.terminated[0]
            ended[step] |= outcome.truncated[0]
        return measure_memory(scaling.observation(seen), actions, reward, ended, most)

"""Tasks with hidden state or delay: `cd benchmarks; cbrl gym gym_hidden:PendulumNoSpeed-v0`."""

from collections import deque

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation


def showing(env_id: str, shown: list[int], render_mode: str | None = None) -> gymnasium.Env:
    env = gymnasium.make(env_id, render_mode=render_mode, disable_env_checker=True)
    space = Box(env.observation_space.low[shown], env.observation_space.high[shown])
    return TransformObservation(env, lambda seen: seen[shown], space)


class Delayed(gymnasium.Wrapper):
    """Each action takes effect so many steps late."""

    def __init__(self, env: gymnasium.Env, steps: int) -> None:
        super().__init__(env)
        self.steps = steps

    def reset(self, **arguments):
        self.waiting = deque(np.zeros((self.steps, *self.action_space.shape), np.float32))
        return super().reset(**arguments)

    def step(self, action):
        self.waiting.append(np.array(action))
        return super().step(self.waiting.popleft())


def delayed(env_id: str, steps: int, render_mode: str | None = None) -> gymnasium.Env:
    return Delayed(gymnasium.make(env_id, render_mode=render_mode, disable_env_checker=True), steps)


for name, env_id, make, arguments in [
    ("PendulumNoSpeed", "Pendulum-v1", showing, {"shown": [0, 1]}),
    ("PendulumDelayed", "Pendulum-v1", delayed, {"steps": 4}),
    ("MountainCarNoSpeed", "MountainCarContinuous-v0", showing, {"shown": [0]}),
    ("LunarLanderNoSpeed", "LunarLanderContinuous-v3", showing, {"shown": [0, 1, 4, 6, 7]}),
]:
    gymnasium.register(
        f"{name}-v0",
        make,
        max_episode_steps=gymnasium.spec(env_id).max_episode_steps,
        kwargs={"env_id": env_id, **arguments},
    )

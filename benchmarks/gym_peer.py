"""One run of Stable-Baselines3's TD3, for gym_table.py: `gym_peer.py ENV_ID SEED STEPS`.

The settings are those of the RL Baselines3 Zoo, and its defaults where it has no entry. Prints the
tests as JSON.
"""

import json
import sys
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import TD3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise

import cbrl_ros
from cbrl_ros.envs import REACH
from cbrl_ros.tasks.task import FIRST_TEST_SEED

TESTS, EPISODES, LAST_EPISODES, GOALS_AN_EPISODE = 10, 5, 20, 10
ZOO = {
    "Pendulum-v1": {"gamma": 0.98, "buffer_size": 200_000, "learning_starts": 10_000},
    "Reacher-v5": {"learning_starts": 10_000},
}


def test_score(model: TD3, env_id: str, episodes: int) -> float:
    """The mean return, or for the robot the share of goals that it reaches."""

    def act(observation: np.ndarray) -> np.ndarray:
        return model.predict(observation, deterministic=True)[0]

    if env_id == REACH:
        peer = type("Peer", (cbrl_ros.Agent,), {"act": lambda _, seen: act(seen)})()
        return cbrl_ros.evaluate(peer, cbrl_ros.make("reach"), GOALS_AN_EPISODE * episodes)[
            "success"
        ]
    env, total = gymnasium.make(env_id), 0.0
    for episode in range(episodes):
        observation, over = env.reset(seed=FIRST_TEST_SEED + episode)[0], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, over = total + float(reward), terminated or truncated
    return total / episodes


class Tests(BaseCallback):
    """The clocks stand still during a test."""

    def __init__(self, env_id: str, steps: int) -> None:
        super().__init__()
        self.env_id, self.steps, self.rows = env_id, steps, []
        self.spent, self.since = np.zeros(2), clocks()

    def _on_step(self) -> bool:
        if self.num_timesteps % (self.steps // TESTS) == 0:
            self.spent += clocks() - self.since
            episodes = LAST_EPISODES if self.num_timesteps == self.steps else EPISODES
            score = test_score(self.model, self.env_id, episodes)
            self.rows.append([self.num_timesteps, score, *self.spent])
            self.since = clocks()
        return True


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def main(env_id: str, seed: int, steps: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    env = gymnasium.make(env_id)
    zeros = np.zeros(env.action_space.shape)
    noise = NormalActionNoise(zeros, zeros + 0.1)
    if env_id == "MountainCarContinuous-v0":
        noise = OrnsteinUhlenbeckActionNoise(zeros, zeros + 0.5)
    model = TD3("MlpPolicy", env, action_noise=noise, seed=seed, **ZOO.get(env_id, {}))
    tests = Tests(env_id, steps)
    model.learn(steps, callback=tests)
    columns = np.transpose(tests.rows).tolist()
    print(json.dumps(dict(zip(("steps", "returns", "wall_s", "cpu_s"), columns, strict=True))))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))

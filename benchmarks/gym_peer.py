"""One run of a peer, for gym_table.py: `gym_peer.py PEER ENV_ID SEED STEPS EPISODES`.

The settings are those of the RL Baselines3 Zoo for the task, or for the task that it is made from,
and the defaults where the Zoo has no entry. Prints the score and the times as JSON.
"""

import json
import sys
import time
from functools import partial

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers import FlattenObservation, FrameStackObservation
from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import cbrl_ros.envs
from cbrl_ros.tasks.task import FIRST_TEST_SEED

FRAMES, GOALS = 4, 200
TD3_ZOO = {
    "Pendulum": {"gamma": 0.98, "buffer_size": 200_000, "learning_starts": 10_000},
    "LunarLander": {"gamma": 0.98, "buffer_size": 200_000, "learning_starts": 10_000},
    "Reacher": {"learning_starts": 10_000},
}
LSTM = {"ortho_init": False, "activation_fn": torch.nn.ReLU, "lstm_hidden_size": 64}
LSTM |= {"enable_critic_lstm": True, "net_arch": {"pi": [64], "vf": [64]}}
RECURRENT_ZOO = {
    "Pendulum": {"n_envs": 4, "n_steps": 1024, "gae_lambda": 0.95, "gamma": 0.9, "n_epochs": 10}
    | {"learning_rate": 1e-3, "use_sde": True, "sde_sample_freq": 4, "policy_kwargs": LSTM},
    "MountainCar": {"n_envs": 8, "n_steps": 1024, "batch_size": 256, "gamma": 0.9999}
    | {"learning_rate": 7.77e-5, "ent_coef": 0.00429, "clip_range": 0.1, "gae_lambda": 0.9}
    | {"max_grad_norm": 5, "vf_coef": 0.19, "use_sde": True, "sde_sample_freq": 8}
    | {
        "policy_kwargs": LSTM
        | {"log_std_init": 0.0, "lstm_hidden_size": 32, "activation_fn": torch.nn.Tanh}
    },
    "LunarLander": {"n_envs": 32, "n_steps": 512, "batch_size": 128, "gae_lambda": 0.98}
    | {"gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01, "policy_kwargs": LSTM},
}


def entry(zoo: dict[str, dict], env_id: str) -> dict:
    return dict(next((values for name, values in zoo.items() if name in env_id), {}))


def make(peer: str, env_id: str) -> gymnasium.Env:
    env = gymnasium.make(env_id, disable_env_checker=True)
    return FlattenObservation(FrameStackObservation(env, FRAMES)) if peer == "stacked" else env


def build(peer: str, env_id: str, seed: int):
    if peer == "recurrent":
        from sb3_contrib import RecurrentPPO

        settings = entry(RECURRENT_ZOO, env_id)
        copies = DummyVecEnv([partial(make, peer, env_id)] * settings.pop("n_envs"))
        copies = VecNormalize(copies, gamma=settings["gamma"])
        return RecurrentPPO("MlpLstmPolicy", copies, seed=seed, **settings)
    if peer == "sbx":
        from sbx import TD3
    else:
        from stable_baselines3 import TD3

    env = make(peer, env_id)
    zeros = np.zeros(env.action_space.shape)
    noise = NormalActionNoise(zeros, zeros + 0.1)
    if "MountainCar" in env_id and peer != "sbx":  # SBX takes only normal noise
        noise = OrnsteinUhlenbeckActionNoise(zeros, zeros + 0.5)
    return TD3("MlpPolicy", env, action_noise=noise, seed=seed, **entry(TD3_ZOO, env_id))


def mean_return(model, env: gymnasium.Env, episodes: int) -> float:
    """On the episodes of the last test of `cbrl gym`."""
    total, normalizer = 0.0, model.get_vec_normalize_env()
    for episode in range(episodes):
        seen, state, over = env.reset(seed=FIRST_TEST_SEED + episode)[0], None, False
        while not over:
            seen = normalizer.normalize_obs(seen) if normalizer else seen
            action, state = model.predict(seen, state, deterministic=True)
            seen, reward, terminated, truncated, _ = env.step(action)
            total, over = total + float(reward), terminated or truncated
    return total / episodes


def percent_of_goals(model) -> float:
    def act(_, seen: np.ndarray) -> np.ndarray:
        return model.predict(seen, deterministic=True)[0]

    peer = type("Peer", (cbrl_ros.Agent,), {"act": act})()
    return 100 * cbrl_ros.evaluate(peer, cbrl_ros.make("reach"), GOALS)["success"]


def main(peer: str, env_id: str, seed: int, steps: int, episodes: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    model = build(peer, env_id, seed)
    wall, cpu = time.perf_counter(), time.process_time()
    model.learn(steps)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    if env_id == "cbrl_ros/Reach-v0":
        score = percent_of_goals(model)
    else:
        score = mean_return(model, make(peer, env_id), episodes)
    print(json.dumps({"score": score, "wall_s": wall, "cpu_s": cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))

"""A peer's run, for gym_table.py: `gym_peer.py PEER ENV_ID SEED STEPS SECONDS`.

Training stops after STEPS, or once the process has used SECONDS of CPU time. rejax has the settings
of its own repository, and trains seeds 0 to SEED at once. The others have those of the RL
Baselines3 Zoo for the task, or for the task that it is made from. Prints JSON; the time includes
the imports, but not the test.
"""

import json
import sys
import time
from functools import partial

import gymnasium
import numpy as np
from gymnasium.wrappers import FlattenObservation, FrameStackObservation

FRAMES, EPISODES = 4, 20
TD3_ZOO = {
    "Pendulum": {"gamma": 0.98, "buffer_size": 200_000, "learning_starts": 10_000},
    "LunarLander": {"gamma": 0.98, "buffer_size": 200_000, "learning_starts": 10_000},
    "Reacher": {"learning_starts": 10_000},
}
LSTM = {"ortho_init": False, "lstm_hidden_size": 64}
LSTM |= {"enable_critic_lstm": True, "net_arch": {"pi": [64], "vf": [64]}}
RECURRENT_ZOO = {
    "Pendulum": {"n_envs": 4, "n_steps": 1024, "gae_lambda": 0.95, "gamma": 0.9, "n_epochs": 10}
    | {"learning_rate": 1e-3, "use_sde": True, "sde_sample_freq": 4},
    "MountainCar": {"n_envs": 8, "n_steps": 1024, "batch_size": 256, "gamma": 0.9999}
    | {"learning_rate": 7.77e-5, "ent_coef": 0.00429, "clip_range": 0.1, "gae_lambda": 0.9}
    | {"max_grad_norm": 5, "vf_coef": 0.19, "use_sde": True, "sde_sample_freq": 8},
    "LunarLander": {"n_envs": 32, "n_steps": 512, "batch_size": 128, "gae_lambda": 0.98}
    | {"gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01},
}
RELU = {"activation": "relu"}
REJAX = {
    "Pendulum": {"learning_rate": 1e-3, "gamma": 0.99, "polyak": 0.95, "max_grad_norm": 100}
    | {"exploration_noise": 0.3, "normalize_observations": True},
    "MountainCar": {"learning_rate": 2e-3, "gamma": 0.98, "polyak": 0.995, "max_grad_norm": 10}
    | {"exploration_noise": 0.2, "actor_kwargs": {**RELU}, "critic_kwargs": {**RELU}},
}


def entry(zoo: dict[str, dict], env_id: str) -> dict:
    return dict(next((values for name, values in zoo.items() if name in env_id), {}))


def make(peer: str, env_id: str) -> gymnasium.Env:
    env = gymnasium.make(env_id, disable_env_checker=True)
    return FlattenObservation(FrameStackObservation(env, FRAMES)) if peer == "stacked" else env


def build(peer: str, env_id: str, seed: int):
    import torch
    from stable_baselines3 import TD3
    from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if peer == "recurrent":
        from sb3_contrib import RecurrentPPO

        settings, own = entry(RECURRENT_ZOO, env_id), {"activation_fn": torch.nn.ReLU}
        if "MountainCar" in env_id:
            own = {"log_std_init": 0.0, "lstm_hidden_size": 32}
        copies = DummyVecEnv([partial(make, peer, env_id)] * settings.pop("n_envs"))
        copies = VecNormalize(copies, gamma=settings["gamma"])
        return RecurrentPPO(
            "MlpLstmPolicy", copies, seed=seed, policy_kwargs=LSTM | own, **settings
        )
    if peer == "sbx":
        from sbx import TD3

    env = make(peer, env_id)
    zeros = np.zeros(env.action_space.shape)
    noise = NormalActionNoise(zeros, zeros + 0.1)
    if "MountainCar" in env_id:
        noise = OrnsteinUhlenbeckActionNoise(zeros, zeros + 0.5)
    return TD3("MlpPolicy", env, action_noise=noise, seed=seed, **entry(TD3_ZOO, env_id))


def train_baseline(peer: str, env_id: str, seed: int, steps: int, seconds: int):
    """Gives the steps done, and each seed's function from observations and a state to both."""
    model = build(peer, env_id, seed)
    model.learn(steps, lambda *_: time.process_time() < seconds)
    normalizer = model.get_vec_normalize_env()

    def act(seen, state):
        seen = normalizer.normalize_obs(seen) if normalizer else seen
        return model.predict(seen, state, deterministic=True)

    return model.num_timesteps, [act]


def train_rejax(_: str, env_id: str, last_seed: int, steps: int, __: int):
    """In gymnax's compiled copy of the task."""
    import jax
    from rejax import TD3

    settings = entry(REJAX, env_id) | {"buffer_size": 10_000, "fill_buffer": 1000}
    settings |= {"batch_size": 100, "total_timesteps": steps, "eval_freq": steps}
    td3 = TD3.create(env=env_id, skip_initial_evaluation=True, **settings)
    td3 = td3.replace(eval_callback=lambda *_: 0.0)
    keys = jax.random.split(jax.random.PRNGKey(0), last_seed + 1)
    train = jax.vmap(td3.train) if last_seed else lambda keys: td3.train(keys[0])
    states, _ = jax.block_until_ready(jax.jit(train)(keys))

    @jax.jit
    def act(seed, seen, _):
        own = jax.tree.map(lambda part: part[seed], states) if last_seed else states
        return jax.vmap(td3.make_act(own), (0, None))(seen, None)[:, None], None

    return steps, [partial(act, seed) for seed in range(last_seed + 1)]


def mean_return(act, envs: list[gymnasium.Env]) -> float:
    """On the episodes of the last test of `cbrl gym`."""
    from cbrl_ros.tasks.task import FIRST_TEST_SEED

    seen = np.array([env.reset(seed=FIRST_TEST_SEED + k)[0] for k, env in enumerate(envs)])
    total, state, playing = 0.0, None, dict(enumerate(envs))
    while playing:
        actions, state = act(seen, state)
        actions = np.asarray(actions)
        for row, env in list(playing.items()):
            seen[row], reward, *endings, _ = env.step(actions[row])
            total += float(reward)
            if any(endings):
                del playing[row]
    return total / len(envs)


def main(peer: str, env_id: str, *numbers: int) -> None:
    steps, actors = (train_rejax if peer == "rejax" else train_baseline)(peer, env_id, *numbers)
    cpu_s = time.process_time()
    envs = [make(peer, env_id) for _ in range(EPISODES)]
    scores = [mean_return(act, envs) for act in actors]
    print(json.dumps({"steps": steps, "scores": scores, "cpu_s": cpu_s}))


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))

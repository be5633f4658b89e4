"""One run of a peer's TD3, for td3_speed.py: `td3_peers.py rejax|sb3 SEEDS STEPS`.

Both have the paper's sizes, with the MLP actor. Neither is tested or writes a report.
"""

import sys

import numpy as np

ACTOR, CRITIC, BATCH = [256], [32, 32], 64


def run_rejax(seeds: int, steps: int) -> None:
    """On its own Pendulum, which is compiled in and has fewer inputs than the goal task."""
    import jax
    from flax import linen
    from rejax import TD3

    td3 = TD3.create(
        env="Pendulum-v1",
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
        num_envs=1,
        buffer_size=BATCH,
        fill_buffer=BATCH,
        batch_size=BATCH,
        gamma=0.95,
        polyak=0.95,
        exploration_noise=0.1,
    )
    td3 = td3.replace(
        actor=td3.actor.clone(hidden_layer_sizes=tuple(ACTOR), activation=linen.tanh),
        critic=td3.critic.clone(hidden_layer_sizes=tuple(CRITIC), activation=linen.relu),
        eval_callback=lambda *_: 0.0,
    )

    def train(key):
        state, _ = td3.train(key)
        return state.global_step, state.actor_ts.params

    keys = jax.random.split(jax.random.PRNGKey(0), seeds)
    # vmap was nearly twice as quick as lax.map, and no quicker in blocks of ten seeds.
    done, _ = jax.block_until_ready(jax.jit(jax.vmap(train))(keys))
    assert done.min() >= steps


def run_sb3(seeds: int, steps: int) -> None:
    import gymnasium
    import torch
    from stable_baselines3 import TD3
    from stable_baselines3.common.noise import NormalActionNoise

    from cbrl_ros.sim.goal_task import ACTION_SIZE, OBSERVATION_SIZE, GoalTask

    class Goal(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(0, 1, (OBSERVATION_SIZE,))
        action_space = gymnasium.spaces.Box(-1, 1, (ACTION_SIZE,))

        def __init__(self, seed):
            self.task = GoalTask([seed])

        def reset(self, *, seed=None, options=None):
            return self.task.observe()[0], {}

        def step(self, action):
            reward, _, terminated, truncated, seen = self.task.step(action[None])
            return seen[0], reward[0], terminated[0], truncated[0], {}

    torch.set_num_threads(1)
    for seed in range(seeds):
        TD3(
            "MlpPolicy",
            Goal(seed),
            learning_rate=3e-4,
            buffer_size=BATCH,
            learning_starts=BATCH,
            batch_size=BATCH,
            tau=0.05,
            gamma=0.95,
            action_noise=NormalActionNoise(np.zeros(ACTION_SIZE), np.full(ACTION_SIZE, 0.1)),
            policy_kwargs={"net_arch": {"pi": ACTOR, "qf": CRITIC}},
            seed=seed,
            device="cpu",
        ).learn(steps)


if __name__ == "__main__":
    {"rejax": run_rejax, "sb3": run_sb3}[sys.argv[1]](int(sys.argv[2]), int(sys.argv[3]))

"""Largest Lyapunov exponents, per step, of the reservoir alone and of the closed loop."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.lyapunov import largest_exponent
from cbrl_ros.learning.td3.layers import Layer
from cbrl_ros.learning.td3.learner import Learner
from cbrl_ros.sim.goal_task import (
    EPISODE_STEPS,
    OBSERVATION_SIZE,
    TRAINING_STARTS,
    at_goal,
    move,
    observe,
)

GAP = 1e-3  # far above the rounding of float32, far below the bend of tanh
SETTLE = 50


def reservoir_exponent(layer: Layer, agents: int) -> Floats:
    """Of the reservoir with no input."""
    silence = np.zeros((agents, 2, OBSERVATION_SIZE), np.float32)
    start = np.random.default_rng(0).uniform(-1, 1, layer.size).astype(np.float32)
    return largest_exponent(
        lambda pair: layer.step(pair, silence, 0), np.tile(start, (agents, 1)), 1000, 200, GAP
    )


def closed_loop_exponent(learner: Learner, goal: Floats) -> Floats:
    """Of position and reservoir together, with learning paused; the mean over the four corners.

    An orbit must not end. So where an episode does, both neighbours are carried back to the
    corner by the same shift, and their reservoirs run on.
    """
    agents, corners = len(learner.seeds), len(TRAINING_STARTS)
    policy = learner.policy(episodes=2 * corners)
    age = np.zeros((agents, corners), int)

    def step(pair: Floats) -> Floats:
        rows = pair.reshape(agents, 2 * corners, -1)
        policy.state[:] = rows[..., 2:]
        rows[..., :2], _ = move(rows[..., :2], policy(observe(rows[..., :2], goal)))
        rows[..., 2:] = policy.state
        position = pair[:, :, 0, :2]
        ended = at_goal(position, goal) | (age + 1 >= EPISODE_STEPS)
        age[:] = np.where(ended, 0, age + 1)
        pair[..., :2] += (ended[..., None] * (TRAINING_STARTS - position))[:, :, None]
        return pair

    start = np.zeros((agents, corners, 2 + learner.layer.size), np.float32)
    start[..., :2] = TRAINING_STARTS
    return largest_exponent(step, start, EPISODE_STEPS, SETTLE, GAP).mean(axis=1)

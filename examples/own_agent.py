"""A reservoir and an actor of your own, on Pendulum: python examples/own_agent.py [STEPS]"""

import sys

import numpy as np
from torch import nn

from cbrl_ros.experiments.tasks.gym import train_gym
from cbrl_ros.learning.td3.layers import Reservoir
from cbrl_ros.learning.td3.networks import ModuleNetwork


class LeakyReservoir:
    """x ← x + leak (tanh(x W + u V) - x), with the usual W and V."""

    leak = 0.8

    def __init__(self, settings, seeds, inputs, g):
        self.size = settings.actor_units
        self.plain = Reservoir.drawn(settings, seeds, inputs, g)

    def step(self, state, observation, tick):
        return state + self.leak * (self.plain.step(state, observation, tick) - state)


def two_layer_actor():
    # It reads 128 reservoir units, Pendulum's 3 observations and a constant.
    return nn.Sequential(nn.Linear(128 + 3 + 1, 32), nn.ReLU(), nn.Linear(32, 1), nn.Tanh())


steps = int(sys.argv[1]) if sys.argv[1:] else 10_000
for name, own in {
    "standard": {},
    "leaky reservoir": {"layer": LeakyReservoir},
    "two-layer actor": {"network": ModuleNetwork(two_layer_actor)},
}.items():
    runs = train_gym("Pendulum-v1", seeds=[0, 1], steps=steps, tests=1, episodes=5, **own)
    print(f"{name}: mean return {np.mean([run.score for run in runs]):.1f}")

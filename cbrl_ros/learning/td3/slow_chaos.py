"""Chaos that holds a direction for some steps, as a search for a distant reward needs."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.td3.draws import Purpose, generator

LEAST_UNITS = 64
TIME_CONSTANT = 16  # steps
KEPT = 1 - 1 / TIME_CONSTANT  # k


class SlowChaos:
    """z ← tanh(g Q z),  c ← k c + √(1 - k²) z

    The reservoir z has no input, which could damp it. Q is orthogonal: then even a small reservoir
    is chaotic, and its mean is zero. The output c follows one unit of z for each action.
    """

    def __init__(self, seeds: Sequence[int], action_size: int, g: Sequence[float]) -> None:
        units = max(LEAST_UNITS, action_size)
        self._recurrent = np.empty((len(seeds), units, units), np.float32)
        self.state = np.zeros((len(seeds), 1, units + action_size), np.float32)
        self._reservoir = self.state[..., :units]
        self.output: Floats = self.state[:, 0, units:]
        for agent, seed in enumerate(seeds):
            source = generator(seed, Purpose.SLOW_CHAOS)
            q, r = np.linalg.qr(source.normal(size=(units, units)))
            self._recurrent[agent] = g[agent] * q * np.sign(r.diagonal())  # or Q is biased
            self._reservoir[agent] = source.uniform(-1, 1, units)

    def step(self) -> None:
        np.tanh(self._reservoir @ self._recurrent, out=self._reservoir)
        self.output *= KEPT
        self.output += (1 - KEPT**2) ** 0.5 * self._reservoir[:, 0, : self.output.shape[1]]

"""A population's weights for one network, with their target copy and their optimiser."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cbrl_ros.learning.td3.compiler import Operation
from cbrl_ros.learning.td3.draws import Purpose, generator
from cbrl_ros.learning.td3.kernels import Kernel, formula
from cbrl_ros.learning.td3.networks import Network

ROW_MULTIPLE = 32  # stored weights are padded to it
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


class Parameters:
    def __init__(
        self, network: Network, seeds: Sequence[int], purpose: Purpose, rate: float, device: str
    ) -> None:
        rows = np.stack([network.initial_weights(generator(seed, purpose)) for seed in seeds])
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % ROW_MULTIPLE)))
        self.weights = torch.tensor(rows, dtype=torch.float32, device=device)
        self.target = self.weights.clone()
        self.gradient = torch.zeros_like(self.weights)
        self._mean = torch.zeros_like(self.weights)
        self._square = torch.zeros_like(self.weights)
        self._updates, self._factors = np.zeros((), np.float32), np.zeros(3, np.float32)
        self.rate, self.decay = rate, 0.0

    def count_update(self) -> None:
        """Comes before each run of `descent`."""
        self._updates[()] = t = float(self._updates) + 1
        self._factors[:] = self.rate / (1 - BETA_1**t), 1 / (1 - BETA_2**t), self.decay

    def descent(self) -> list[Kernel]:
        """One step of Adam."""
        on_host = torch.from_numpy(self._factors)
        factors, changed = on_host.to(self.weights.device), [self.weights, self._mean, self._square]
        step = Operation(_adam, [*changed, self.gradient, *factors], changed)
        return [step] if factors is on_host else [partial(factors.copy_, on_host), step]

    def target_move(self, share: float) -> Kernel:
        return formula(lambda old, new: old + share * (new - old), self.target, self.weights)

    def tensors(self) -> dict[str, Tensor]:
        return {
            "weights": self.weights,
            "target": self.target,
            "mean": self._mean,
            "square": self._square,
            "updates": torch.from_numpy(self._updates),
        }


def _adam(w: Any, m: Any, v: Any, g: Any, rate: Any, correction: Any, decay: Any) -> Any:
    """Weights w, their gradient g, and its running mean m and mean square v."""
    g = g + decay * w
    m, v = m + (1 - BETA_1) * (g - m), v + (1 - BETA_2) * (g * g - v)
    return w - rate * m / ((correction * v).sqrt() + EPSILON), m, v

"""A population's weights for one network, with their target copy and their optimiser."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cbrl_ros.learning.td3.draws import Purpose, generator
from cbrl_ros.learning.td3.kernels import elementwise, works
from cbrl_ros.learning.td3.networks import Network

# Vector code rounds the leftover end of a tensor differently; with whole vectors there is none.
ROW_MULTIPLE = 32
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
        self._updates = self.weights.new_zeros(())
        one = self.weights.new_ones(())
        self._count_update = elementwise("add", self._updates, one, out=self._updates)
        self.rate = rate
        self.decay = 0.0
        w, g, m, v = self.weights.new_ones(4, 1)
        self._fused = works(lambda: self._fused_adam(w, g, m, v, one))

    def descend(self) -> None:
        """One step of Adam, without the costly bookkeeping of torch.optim."""
        self._count_update()
        adam = self._fused_adam if self._fused else self._plain_adam
        adam(self.weights, self.gradient, self._mean, self._square, self._updates)

    def _plain_adam(self, w: Tensor, g: Tensor, m: Tensor, v: Tensor, t: Tensor) -> None:
        """Weights w, gradient g, its running mean m and mean square v, and the step count t."""
        g = g + self.decay * w
        m.lerp_(g, 1 - BETA_1)
        v.lerp_(g * g, 1 - BETA_2)
        w -= self.rate * m / (1 - BETA_1**t) / ((v / (1 - BETA_2**t)).sqrt() + EPSILON)

    def _fused_adam(self, w: Tensor, g: Tensor, m: Tensor, v: Tensor, t: Tensor) -> None:
        torch._fused_adam_(
            *([w], [g], [m], [v], [], [t]),
            lr=self.rate,
            beta1=BETA_1,
            beta2=BETA_2,
            weight_decay=self.decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )

    def move_target(self, share: float) -> None:
        self.target.lerp_(self.weights, share)

    def tensors(self) -> dict[str, Tensor]:
        return {
            "weights": self.weights,
            "target": self.target,
            "mean": self._mean,
            "square": self._square,
            "updates": self._updates,
        }

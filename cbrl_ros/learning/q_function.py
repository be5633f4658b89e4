"""The critic's value as a function of the next action, which the actor climbs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbrl_ros.arrays import Floats


@dataclass(frozen=True)
class QFunction:
    """J(a) = w·tanh(d + a W_a) + c, so that ∂J/∂a = W_a (w (1 - x²)), with x = tanh(d + a W_a)."""

    drive: Floats  # d: (seeds, neurons)
    motor: Floats  # W_a: (seeds, actions, neurons)
    readout: Floats  # w, then c: (seeds, neurons + 1)

    def at(self, actions: Floats) -> tuple[Floats, Floats]:
        """The value (seeds,) and its gradient (seeds, actions) at `actions` (seeds, actions)."""
        state = np.tanh(self.drive + (actions[:, None].astype(self.drive.dtype) @ self.motor)[:, 0])
        weighted = self._weights * state
        slope = self._weights - weighted * state
        return weighted.sum(axis=1) + self.readout[:, -1], (self.motor @ slope[..., None])[..., 0]

    @cached_property
    def _weights(self) -> Floats:
        return self.readout[:, :-1].astype(self.drive.dtype)

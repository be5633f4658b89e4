"""Between a task's own units and the numbers near ±1 that the learner works with."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats

MOST_SPREADS = 10.0


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    spread: Floats
    lowest_action: Floats
    highest_action: Floats
    reward_unit: float = 1.0

    @property
    def inputs(self) -> int:
        return len(self.centre) + 1

    def observation(self, observation: Floats) -> Floats:
        """Ends with a constant 1. Without it, the actor could only be an odd function."""
        scaled = np.empty((*observation.shape[:-1], self.inputs), np.float32)
        spreads = (observation - self.centre) / self.spread
        scaled[..., :-1] = np.minimum(np.maximum(spreads, -MOST_SPREADS), MOST_SPREADS)
        scaled[..., -1] = 1
        return scaled

    def action(self, action: Floats) -> Floats:
        """Flat, and in the type of the bounds."""
        low, high = self.lowest_action.ravel(), self.highest_action.ravel()
        return np.minimum(low + (high - low) * (action + 1) / 2, high).astype(low.dtype)

"""The slow chaotic steering that keeps a robot from repeating one lap."""

from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats


class Wander:
    """Smoothed chaos. It is small just after a penalty was predicted, whose cause may now be out
    of sight, and large after a long run of them, so that a cramped lap is left.
    """

    def __init__(self, count: int) -> None:
        self.drift, self._alarm, self._mean_urgency = np.zeros((3, count))

    def turn(self, chaos: Floats, value: Floats, gains: Any) -> Floats:
        """`gains` are the actor's; EsnTuning explains them."""
        self.drift += (chaos - self.drift) / gains.drift_steps
        urgency = np.fmax(-value - gains.tolerance, 0)
        self._mean_urgency += (urgency - self._mean_urgency) / gains.drift_steps**1.5
        self._alarm = np.fmax(gains.discount**gains.time_scale * self._alarm, -value)
        size = gains.wander * np.minimum(self._mean_urgency / gains.full_urgency, 1)
        turn: Floats = size * self.drift / (1 + gains.wander_damping * self._alarm**2)
        return turn

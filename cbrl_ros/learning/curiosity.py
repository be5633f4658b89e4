"""How much to explore: less as predictions come true, more when they keep failing."""

import numpy as np

from cbrl_ros.arrays import Floats

TOLERANCE = 0.15  # of the worst outcome: a smaller disappointment is no surprise
TROUBLE_STEPS = 50
RISE = 0.09
LEAST = 1e-9


class Curiosity:
    """trouble ← trouble (1 - 1/T) + s,  level ← level (1 - 1/fading) + rise s trouble

    s, the surprise, is how much worse than foreseen a step went. The product lets one surprise
    pass, while a run of them soon raises the level to 1.
    """

    def __init__(self, level: Floats, fading_steps: float) -> None:
        self.level = level
        self._trouble = np.zeros_like(level)
        self._fading = 1 - 1 / fading_steps

    def update(self, td_error: Floats) -> None:
        """`td_error` is a share of the worst outcome. NaN is no surprise."""
        surprise = np.minimum(np.fmax(-td_error - TOLERANCE, 0), 1)
        self._trouble = self._trouble * (1 - 1 / TROUBLE_STEPS) + surprise
        self.level = (self.level * self._fading + RISE * surprise * self._trouble).clip(LEAST, 1)

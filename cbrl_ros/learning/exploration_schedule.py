"""How much to explore: less as predictions come true, more when they keep failing."""

import numpy as np

from cbrl_ros.arrays import Floats

TOLERANCE = 0.15  # of the worst outcome: a smaller disappointment is no surprise
SURPRISE_STEPS = 50
RISE = 0.09
LEAST = 1e-9


class ExplorationSchedule:
    """recent ← recent (1 - 1/T) + s,  level ← level (1 - 1/decay) + rise s recent

    s, the surprise, is how much worse than predicted a step went. The product lets one surprise
    pass, while a run of them soon raises the level to 1.
    """

    def __init__(self, level: Floats, decay_steps: float) -> None:
        self.level = level
        self._recent = np.zeros_like(level)
        self._decay = 1 - 1 / decay_steps

    def update(self, td_error: Floats) -> None:
        """`td_error` is a share of the worst outcome. NaN is no surprise."""
        surprise = np.minimum(np.fmax(-td_error - TOLERANCE, 0), 1)
        self._recent = self._recent * (1 - 1 / SURPRISE_STEPS) + surprise
        self.level = (self.level * self._decay + RISE * surprise * self._recent).clip(LEAST, 1)

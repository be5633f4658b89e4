"""The values of the last steps, which can be read at any age."""

import math

import numpy as np

from cbrl_ros.arrays import Floats


class DelayLine:
    """The values (robots, size) of the last periods."""

    def __init__(self, first: Floats, periods: float) -> None:
        self.past = first[None].repeat(math.ceil(periods) + 2, axis=0)
        self._robots = np.arange(len(first))

    def push(self, values: Floats) -> None:
        self.past = np.concatenate([values[None], self.past[:-1]])

    def around(self, periods: Floats) -> tuple[Floats, Floats, Floats]:
        """For an age (robots, 1): the value after it, that before, and the share of the latter."""
        whole = (periods[:, 0] + 1e-9).astype(int)
        share = np.maximum(periods - whole[:, None], 0)
        return self.past[whole, self._robots], self.past[whole + 1, self._robots], share

    def at(self, periods: Floats) -> Floats:
        newer, older, share = self.around(periods)
        return newer + share * (older - newer)

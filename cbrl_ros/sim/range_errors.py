"""What poor sensors make of true ranges."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.noise import normal_stream, uniform_stream
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.flaws import Flaws


class RangeErrors:
    def __init__(self, profile: Profile, seeds: Sequence[int], flaws: Flaws) -> None:
        self._reach, self._flaws = profile.sensor_reach, flaws
        self._noise = normal_stream(seeds, 1, profile.sensor_count)
        self._luck = uniform_stream(seeds, 6, profile.sensor_count)

    def __call__(self, ranges: Floats) -> Floats:
        """Rounded to the float32 that a ROS message holds."""
        flaws = self._flaws
        noisy = ranges * flaws.range_gains + flaws.range_noise * next(self._noise)
        if flaws.range_dropout.any():
            noisy[next(self._luck) < flaws.range_dropout] = np.inf
        return np.clip(noisy.astype(np.float32).astype(float), 0, self._reach)

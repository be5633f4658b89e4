"""A sensor that sends the same reading again and again, under new stamps."""

import math

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.profile import Profile

SHORTEST_S = 0.5
CHANCE = 1e-8  # that a working sensor repeats so often
FEWEST_CHANGES = 10
NEAREST = 0.1  # of the reach; a driver may give one value for anything nearer


class FrozenCheck:
    """A repeat counts only on a moving robot whose sensors are too noisy to repeat by themselves.

    Coarse or noiseless sensors soon show that they do, and are left to the slip check.
    """

    def __init__(self, profile: Profile, count: int) -> None:
        topics = len(profile.range_topics)
        self._nearest = NEAREST * profile.sensor_reach
        # Nor need a lone sensor's value for 'far away' be the one that the profile names.
        self._farthest = profile.sensor_reach if profile.range_type == "Range" else math.inf
        self._fewest = max(3, math.ceil(SHORTEST_S / profile.sensor_period))
        self._last = np.full((topics, count, profile.sensor_count // topics), np.nan)
        self._run = np.zeros((topics, count), dtype=int)
        self._frozen = np.zeros((topics, count), dtype=bool)
        self._changes, self._repeats = np.zeros((2, count))
        self._noisy = np.ones(count, dtype=bool)

    @property
    def frozen(self) -> Flags:
        return np.asarray(self._frozen.any(axis=0))

    def add(self, topic: int, distances: Floats, moving: Flags) -> None:
        """One message for each robot: (robots, sensors on that topic)."""
        echoes = ((distances > self._nearest) & (distances < self._farthest)).sum(axis=1)
        same = (distances == self._last[topic]).all(axis=1) & (echoes > 0)
        run, frozen = self._run[topic], self._frozen[topic]
        by_itself = run * (~frozen & ~(same & moving))
        self._noisy &= by_itself < 2
        self._repeats += by_itself * np.maximum(echoes, 1)
        self._changes += echoes * (~same & ~np.isnan(self._last[topic]).all(axis=1))
        run = np.where(same, np.where(moving, run, np.minimum(run, 1)) + 1, 0)
        chance = ((self._repeats + 1) / (self._repeats + self._changes + 2)) ** (run * echoes)
        sure = self._noisy & (self._changes >= FEWEST_CHANGES) & (chance < CHANCE)
        self._frozen[topic] = same & (frozen | (sure & (run >= self._fewest)))
        self._run[topic], self._last[topic] = run, distances

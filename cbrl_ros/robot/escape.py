"""One attempt to get free: stand, reverse, turn on the spot, and stand again to see the result."""

import math

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile

STAND_S = 0.3
LONGEST_REVERSE_S, LONGEST_TURN_S = 0.8, 1.4
TURN = math.radians(120)


class Escape:
    def __init__(self, profile: Profile, speed: float, room_behind: float, turn: float) -> None:
        """`room_behind` is in metres, and `turn` is 1 for left or -1 for right."""
        self.turn, self.elapsed = turn, 0.0
        durations = (
            STAND_S,
            min(LONGEST_REVERSE_S, room_behind / speed),
            min(LONGEST_TURN_S, TURN * profile.wheel_separation / (2 * speed)),
            STAND_S,
        )
        self._ends = np.cumsum(durations)
        self._wheels = speed * np.array([(0, 0), (-1, -1), (-turn, turn), (0, 0), (0, 0)])

    @property
    def finished(self) -> bool:
        return bool(self.elapsed >= self._ends[-1])

    @property
    def wheels(self) -> Floats:
        wheels: Floats = self._wheels[self._ends.searchsorted(self.elapsed + 1e-3, side="right")]
        return wheels

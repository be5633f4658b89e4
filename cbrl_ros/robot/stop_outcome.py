"""How a stop for an obstacle ended. A late reading tells that only some time after the stop."""

import math

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile

WATCHED_S = 0.8
TOUCH_SHARE = 0.35  # of the guard's margin: a wall between two sensors reads more than zero
SHORT = "stopped short of an obstacle"
TOO_LATE = "stopped too late, and may have touched an obstacle"
UNKNOWN = "stopped for an obstacle"


class StopOutcome:
    def __init__(self, profile: Profile, margin: float) -> None:
        self._touching = profile.blind_distance + max(2 * profile.range_noise, TOUCH_SHARE * margin)
        self._steps = math.ceil(WATCHED_S / profile.period)
        self._left, self._touched = 0, False

    def step(self, ranges: Floats, stopped: bool, bumped: bool = False) -> str:
        """Call it in each control step. Gives the outcome of a stop once, when it is known."""
        earlier = self.interrupt() if stopped else ""
        if stopped:
            self._left, self._touched = self._steps + 1, False
        if not self._left:
            return ""
        self._touched |= bumped or not ranges.min() > self._touching
        self._left -= 1
        return earlier if self._left else TOO_LATE if self._touched else SHORT

    def interrupt(self) -> str:
        """The stop that is being watched cannot be followed to its end."""
        watching, self._left = self._left, 0
        return "" if not watching else TOO_LATE if self._touched else UNKNOWN

"""When a control step begins, for sensors that keep their own time."""

import math
from collections.abc import Sequence

# All in control periods.
EARLY = 0.25
SAME_STEP = 0.5
PATIENCE = 0.3
FOLLOWING = 0.2


class Cadence:
    """One step for each period of the stamps, begun as soon as all of its readings are in.

    Faster sensors are thinned out. A lost or late reading is waited for only briefly.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._due = self._last = -math.inf
        self.deadline: float | None = None

    def begins(self, stamps: Sequence[float], now: float) -> float | None:
        """The stamp of the step that begins now, if one does. `stamps` has each topic's latest."""
        newest, oldest, period = max(stamps), min(stamps), self._period
        if oldest == -math.inf:
            self.deadline = None
            return None
        if newest < self._last:
            self._due = self._last = -math.inf
        if newest < self._due - EARLY * period:
            return None
        if self.deadline is None:
            self.deadline = now + PATIENCE * period
        on_time = newest < self._due + SAME_STEP * period
        due = self._due if on_time else newest
        if oldest < due - SAME_STEP * period and now < self.deadline:
            return None
        self._due = due + FOLLOWING * (newest - due) + period
        self._last, self.deadline = newest, None
        return newest

"""One topic as it really arrives: on whose clock, how late, and how reliably."""

import math
from collections import deque
from typing import NamedTuple

from cbrl_ros.nodes.settings import Safety

FUTURE_S = 1.0  # /clock may trail the readings, but not by more than this
OTHER_CLOCK_S = 3600.0  # stamps that are further off count from something else, such as the boot
DRIFT = 1e-3  # by which two clocks may run apart
MESSAGES_KEPT = 50
MOST_JITTER_S = 0.5
SPARE_S = 0.03
LOSS_REMEMBERED_S = 30.0


class Fault(NamedTuple):
    """`kind` stays the same for as long as the cause does, so that it is reported only once."""

    kind: str
    text: str


class Channel:
    """Times are on the ROS clock.

    `stamp` is when the last reading was made, as far as that is known. `time` is when it would
    have arrived by the quickest way so far, which needs no agreement between clocks.
    """

    def __init__(self, topic: str, period: float) -> None:
        self.topic, self.period = topic, period
        self.stamp = self.time = self.arrived = -math.inf
        self.heard = -math.inf  # the last message, even one that was refused
        self.delay = 0.0
        self.valid, self.fresh = True, False
        self.jitter = 0.0
        self.received, self.lost, self.total_delay = 0, 0, 0.0
        self._offset: float | None = None  # the least from a stamp to its arrival
        self._own_stamp = self._lost_at = -math.inf
        self._lateness: deque[float] = deque(maxlen=MESSAGES_KEPT)

    @property
    def transit(self) -> float | None:
        """The least time from a stamp to its arrival, with the difference between the clocks."""
        return self._offset

    def accept(self, stamp: float | None, now: float) -> bool:
        """Refuses a message that is repeated, overtaken or from the future."""
        self.heard, before = now, self.time
        if stamp is None:
            self.stamp = self.time = now
            self.delay, late = 0.0, abs(now - before - self.period)
        elif self._place(stamp, now):
            late = now - self.time
        else:
            return False
        if 1.5 * self.period < self.time - before < 2.5 * self.period:
            self._lost_at = now
        self.received, self.total_delay = self.received + 1, self.total_delay + self.delay
        if self.received > 1 and stamp is not None:
            self.lost += max(round((self.time - before) / self.period) - 1, 0)
        if late < MOST_JITTER_S:
            self._lateness.append(late)
            # One late message in ten is no habit of the link.
            self.jitter = 1.5 * sorted(self._lateness)[(len(self._lateness) - 1) * 9 // 10]
        self.arrived, self.fresh = now, True
        return True

    def overdue(self, now: float) -> float:
        """For how long the next message has been later than is usual here."""
        return max(now - self.time - self.period - self.jitter, 0.0)

    def timeout(self, now: float, safety: Safety) -> float:
        """A link that has lost a message of late may lose another."""
        usual = safety.timeout_for(self.period)
        if now - self._lost_at < LOSS_REMEMBERED_S:
            usual = max(usual, 2 * self.period + SPARE_S)
        return usual + max(min(self.jitter, MOST_JITTER_S) - SPARE_S, 0)

    def fault(self, now: float, safety: Safety) -> Fault | None:
        timeout = self.timeout(now, safety)
        if self.heard == -math.inf:
            return Fault("absent", f"nothing has arrived on {self.topic}; run cbrl check")
        if now - self.heard > timeout:
            return Fault("silent", f"{self.topic} has fallen silent")
        unrenewed = now - self.time > timeout + min(self.jitter, self.arrived - self.time, SPARE_S)
        if unrenewed and abs(self.delay) <= min(safety.max_delay, FUTURE_S):
            return Fault("stale", f"{self.topic} is late, or repeats its stamp; check the link")
        if unrenewed or self.arrived - self.stamp > safety.max_delay:
            when = f"{self.delay:.2f} s old" if self.delay >= 0 else f"{-self.delay:.2f} s ahead"
            return Fault(
                "stale",
                f"{self.topic} is stale, with stamps {when}; check the link, use_sim_time, and "
                "that the two computers' clocks agree",
            )
        return None if self.valid else Fault("invalid", f"{self.topic} gives invalid readings")

    def _place(self, stamp: float, now: float) -> bool:
        offset = now - stamp
        other_clock = abs(offset) > OTHER_CLOCK_S
        if self._offset is not None and now - self.arrived > FUTURE_S and stamp != self._own_stamp:
            # The robot may have started again, or set its clock.
            restarted = other_clock or abs(self._offset) > OTHER_CLOCK_S
            if restarted and (stamp < self._own_stamp or offset < self._offset - FUTURE_S):
                self._offset, self._own_stamp = None, -math.inf
        least = offset if self._offset is None else self._offset
        self.delay = offset - least if abs(least) > OTHER_CLOCK_S else offset
        if stamp <= self._own_stamp or self.delay < -FUTURE_S:
            return False
        self._offset = min(least + DRIFT * self.period, offset)
        self._own_stamp, self.time = stamp, stamp + self._offset
        self.stamp = self.time if other_clock else stamp
        return True

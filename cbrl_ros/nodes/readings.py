"""The latest ranges and odometry, with their stamps, and what is wrong with them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.settings import Safety
from cbrl_ros.robot.profile import Profile

FUTURE_S = 1.0  # /clock may trail the readings, but not by more than this
JITTER_S = 0.25


class Fault(NamedTuple):
    """`kind` stays the same for as long as the cause does, so that it is reported only once."""

    kind: str
    text: str


@dataclass
class Channel:
    """One topic. Times are on the ROS clock."""

    topic: str
    period: float
    stamp: float = -math.inf
    arrived: float = -math.inf
    heard: float = -math.inf  # the last message, even one that was refused
    delay: float = 0.0
    valid: bool = True
    fresh: bool = False

    def accept(self, stamp: float | None, now: float) -> bool:
        """Refuses a message that is repeated, overtaken or from the future."""
        self.heard, self.delay = now, 0.0 if stamp is None else now - stamp
        if stamp is not None and not self.stamp < stamp <= now + FUTURE_S:
            return False
        self.stamp, self.arrived, self.fresh = now if stamp is None else stamp, now, True
        return True

    def fault(self, now: float, timeout: float, max_delay: float) -> Fault | None:
        if self.heard == -math.inf:
            return Fault("absent", f"nothing has arrived on {self.topic}; run cbrl check")
        if now - self.heard > timeout:
            return Fault("silent", f"{self.topic} has fallen silent")
        if now - self.arrived > timeout or self.arrived - self.stamp > max_delay:
            when = f"{self.delay:.2f} s old" if self.delay >= 0 else f"{-self.delay:.2f} s ahead"
            return Fault(
                "stale",
                f"{self.topic} is stale, with stamps {when}; check the link, use_sim_time, and "
                "that the two computers' clocks agree",
            )
        return None if self.valid else Fault("invalid", f"{self.topic} gives invalid readings")


class Readings:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.ranges: Floats = np.full(profile.sensor_count, math.nan)
        self.distances = self.ranges.copy()  # not cut at the reach; inf for nothing seen
        self.pose: Floats = np.zeros(3)
        self.forget()

    def forget(self) -> None:
        """After the clock jumps, no stamp from before can be compared with a new one."""
        self.sensors = [
            Channel(topic, self._profile.sensor_period) for topic in self._profile.range_topics
        ]
        self.odometry = Channel(self._profile.odometry_topic, self._profile.odometry_period)

    @property
    def all_fresh(self) -> bool:
        return self.odometry.fresh and all(channel.fresh for channel in self.sensors)

    def mark_used(self) -> None:
        for channel in (*self.sensors, self.odometry):
            channel.fresh = False

    def ages(self, now: float) -> Floats:
        """Of each range, or one age for all where one message carries them."""
        return now - np.array([channel.stamp for channel in self.sensors])

    def recent(self, now: float) -> tuple[Floats, Floats]:
        """The pose and the distances, with NaN for any that no message has renewed of late."""
        factors = [
            1.0 if channel.valid and now - channel.arrived < channel.period + JITTER_S else math.nan
            for channel in (self.odometry, *self.sensors)
        ]
        return self.pose * factors[0], self.distances * factors[1:]

    def fault(self, now: float, safety: Safety) -> Fault | None:
        for channel in [*self.sensors, self.odometry] if safety.needs_odometry else self.sensors:
            timeout = safety.timeout_for(channel.period)
            if fault := channel.fault(now, timeout, safety.max_delay):
                return fault
        return None

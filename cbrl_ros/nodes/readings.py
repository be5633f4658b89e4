"""The latest ranges and odometry, with their stamps, and what is wrong with them."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.channel import Channel, Fault
from cbrl_ros.nodes.settings import Safety
from cbrl_ros.robot.guard import Timing
from cbrl_ros.robot.profile import Profile

JITTER_S = 0.25
SLOWEST_SHARE = 0.5  # of the speed limit, while a reading is overdue


class Readings:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.ranges: Floats = np.full(profile.sensor_count, math.nan)
        self.distances = self.ranges.copy()  # not cut at the reach; inf for nothing seen
        self.pose: Floats = np.zeros(3)
        self.beams: Any = None  # the points x + iy of the last scan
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

    def timing(self, now: float, with_odometry: bool, safety: Safety) -> Timing:
        """The motion model measures the odometry's own way here. Ranges may take longer still."""
        base = (self.odometry.transit if with_odometry else None) or 0.0
        times = []
        for channel in self.sensors:
            longer = 0.0 if channel.transit is None else channel.transit - base
            times.append(channel.time - (longer if 0 < longer <= safety.max_delay else 0))
        overdue = max(channel.overdue(now) / channel.period for channel in self.sensors)
        share = max(min(1.2 - overdue, 1), SLOWEST_SHARE)
        return Timing(now, self.odometry.time if with_odometry else now, np.array(times), share)

    def link(self) -> dict[str, float]:
        """Of the ranges so far: their mean age on arrival and its jitter, and the share lost."""
        received = sum(channel.received for channel in self.sensors) or 1
        lost = sum(channel.lost for channel in self.sensors)
        return {
            "link_delay": round(sum(channel.total_delay for channel in self.sensors) / received, 3),
            "link_jitter": round(max(channel.jitter for channel in self.sensors), 3),
            "link_loss": round(lost / (lost + received), 3),
        }

    def timeout(self, now: float, safety: Safety) -> float:
        """The longest wait for the ranges that is no fault."""
        return max(channel.timeout(now, safety) for channel in self.sensors)

    def recent(self, now: float) -> tuple[Floats, Floats]:
        """The pose and the distances, with NaN for any that no message has renewed of late."""
        factors = [
            1.0 if channel.valid and now - channel.arrived < channel.period + JITTER_S else math.nan
            for channel in (self.odometry, *self.sensors)
        ]
        return self.pose * factors[0], self.distances * factors[1:]

    def fault(self, now: float, safety: Safety) -> Fault | None:
        for channel in [*self.sensors, self.odometry] if safety.needs_odometry else self.sensors:
            if fault := channel.fault(now, safety):
                return fault
        return None

"""The checks together, for one robot or for many."""

from enum import Enum

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.monitor.blindness import blinded
from cbrl_ros.robot.monitor.frozen import FrozenCheck
from cbrl_ros.robot.monitor.history import SAMPLE_S, History, samples_in
from cbrl_ros.robot.monitor.slip import SlipCheck
from cbrl_ros.robot.monitor.stall import STALLED_SHARE, stalled
from cbrl_ros.robot.profile import Profile

# The widest dead band allowed for: shares of the wheels' top speed, and of the speed limit. The
# second is just under the speed of a recovery.
DEAD_BAND, DEAD_BAND_OF_LIMIT = 0.2, 0.48
MOVING = 0.1  # of the speed limit
SLOWED_SHARE = 0.02  # in place of STALLED_SHARE, while the robot slows down by itself


class Alarm(Enum):
    STALL = "a wheel does not turn as commanded; the robot is wedged, or its motors are off"
    SLIP = (
        "the wheels turn but the ranges stay the same; the robot slips or is lifted, or its "
        "readings are frozen"
    )
    FROZEN = "the ranges are frozen; the same readings come under new stamps"
    BLIND = "all that the sensors saw vanished at once; the robot is lifted, or they have failed"


class MotionMonitor:
    """Distances are ranges that go on past `sensor_reach`, with inf for nothing seen."""

    def __init__(self, profile: Profile, speed_limit: float, count: int = 1) -> None:
        """`speed_limit` is the guard's, in m/s."""
        self._profile, self._speed_limit = profile, speed_limit
        self.history = History(profile, count)
        self._dead_band = min(DEAD_BAND * profile.max_wheel_speed, DEAD_BAND_OF_LIMIT * speed_limit)
        self._slip, self._frozen = SlipCheck(profile), FrozenCheck(profile, count)
        self._moving = np.zeros(count, dtype=bool)

    def add_message(self, topic: int, distances: Floats) -> None:
        """Call it with each message on `profile.range_topics[topic]`."""
        self._frozen.add(topic, distances, self._moving)

    def update(
        self, now: float, commands: Floats, pose: Floats, distances: Floats, slowed: bool = False
    ) -> dict[Alarm, Flags]:
        """Call it often, with the commands in force since the last call, and NaN for a pose or a
        distance that is out of date. Gives the robots of each alarm, or nothing between samples.
        """
        history = self.history
        if not history.add(now, commands, pose, distances):
            return {}
        recent = samples_in(2 * self._profile.odometry_period)
        speed = np.abs(history.measured[:recent]).max(axis=2).mean(axis=0) / SAMPLE_S
        self._moving = speed > MOVING * self._speed_limit
        return {
            Alarm.BLIND: blinded(history, self._profile),
            Alarm.FROZEN: self._frozen.frozen,
            Alarm.STALL: stalled(
                history, self._dead_band, SLOWED_SHARE if slowed else STALLED_SHARE
            ),
            Alarm.SLIP: self._slip.slipping(history),
        }

    def has_cleared(self, alarm: Alarm, seconds: float) -> Flags:
        """Whether the last `seconds`, in which the robot was told to move, showed that it can."""
        if alarm is Alarm.STALL:
            return np.asarray(self.achieved_share(seconds).min(axis=1) > 2 * STALLED_SHARE)
        if alarm is Alarm.SLIP:
            return np.asarray(self._slip.spreads(self.history)[1] < samples_in(seconds))
        return ~self._frozen.frozen

    def achieved_share(self, seconds: float) -> Floats:
        """Of each wheel's commanded travel: (robots, 2)."""
        recent = slice(samples_in(seconds))
        measured, commanded = np.abs(self.history.measured), np.abs(self.history.commanded)
        known = np.isfinite(measured + commanded)[recent]
        share: Floats = measured[recent].sum(0, where=known) / np.maximum(
            commanded[recent].sum(0, where=known), 1e-9
        )
        return share

"""The last seconds of commands, odometry and ranges, at even steps and newest first."""

import math

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import wheel_travel
from cbrl_ros.robot.profile import Profile

SAMPLE_S = 0.1
SAMPLES = 32
LONGEST_GAP_S = 0.45  # after a longer wait for a sample, the history begins anew
SLOWEST_ODOMETRY_S = 1.0  # slower odometry is not used
DROPOUTS_BRIDGED = 2.5  # sensor periods


def samples_in(seconds: float) -> int:
    return math.ceil(seconds / SAMPLE_S - 1e-6)


class History:
    """Arrays are (sample, robot, ...), and NaN where nothing is known.

    `commanded` and `measured` are how far each wheel went in a sample, in metres. `distances` are
    ranges that go on past `sensor_reach`, up to `far`, which stands for nothing seen.
    """

    def __init__(self, profile: Profile, count: int) -> None:
        self._profile = profile
        self.odometry_period = min(profile.odometry_period, SLOWEST_ODOMETRY_S)
        self.far: Floats = profile.max_range - profile.insets
        self.commanded, self.measured = np.full((2, SAMPLES, count, 2), np.nan)
        self.distances = np.full((SAMPLES, count, profile.sensor_count), np.nan)
        self._echoed_at = np.full((count, profile.sensor_count), -np.inf)
        self._pose: Floats = np.full((count, 3), np.nan)
        self._travel: Floats = np.zeros((count, 2))
        self._time = self._sampled_at = -math.inf

    def clear(self) -> None:
        self.commanded[:] = self.measured[:] = self.distances[:] = self._pose[:] = np.nan

    def add(self, now: float, commands: Floats, pose: Floats, distances: Floats) -> bool:
        """`commands` were in force since the last call. Gives whether a sample was due."""
        if not 0 <= now - self._sampled_at < LONGEST_GAP_S:
            self.clear()
            self._time, self._sampled_at, self._travel = now, now - SAMPLE_S, self._travel * 0
        self._travel = self._travel + commands * (now - self._time)
        self._time = now
        due = int((now - self._sampled_at) / SAMPLE_S + 1e-3)
        if not due:
            return False
        self._sampled_at += due * SAMPLE_S
        _push(self.commanded, self._travel / due, due)
        _push(self.measured, self._wheel_travel(pose) / due, due)
        _push(self.distances, self._without_dropouts(now, distances), due)
        self._pose, self._travel = pose.copy(), self._travel * 0
        return True

    def _wheel_travel(self, pose: Floats) -> Floats:
        seconds = SAMPLE_S + max(SAMPLE_S, self.odometry_period)
        travel = wheel_travel(self._pose, pose, self._profile, seconds)
        return travel * (math.nan if self._profile.odometry_period > SLOWEST_ODOMETRY_S else 1)

    def _without_dropouts(self, now: float, distances: Floats) -> Floats:
        self._echoed_at[distances < self.far] = now
        bridged = DROPOUTS_BRIDGED * max(self._profile.sensor_period, SAMPLE_S)
        dropped = (distances >= self.far) & (np.abs(now - self._echoed_at) < bridged)
        return np.where(dropped, self.distances[0], np.minimum(distances, self.far))


def _push(samples: Floats, newest: Floats, times: int) -> None:
    samples[times:] = samples[:-times].copy()
    samples[:times] = newest

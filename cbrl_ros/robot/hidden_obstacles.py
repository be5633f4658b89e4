"""Things that move to where the sensors no longer see them: too near, or between two sensors.

The guard keeps walls out of the blind distance, but it cannot keep out what moves by itself. Some
drivers then report open space. Points are complex, x ahead + iy left of the body's centre.
"""

from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.profile import Profile

KEPT_S = 10.0
FOLLOWING_S = 1.5
CLOSING_SPEED = 1.5  # driving speeds at which a thing may come nearer


class HiddenObstacles:
    """An echo that was about to enter the blind distance, and then is gone, is taken to be in it.

    It stays until it is seen to go away, the robot has left it, or its time is up.
    """

    def __init__(self, profile: Profile, count: int) -> None:
        self._profile, self._directions = profile, np.exp(1j * profile.bearings)
        self._step = CLOSING_SPEED * profile.driving_speed * profile.sensor_period
        shortest = max(profile.sensor_min_range, profile.scan_ignore_within)
        blind = np.maximum(shortest - profile.insets, 0)
        self._edge = np.where(blind > 0, blind + self._step, -np.inf)
        self._places = profile.rim_points + blind / 2 * self._directions
        apart = np.abs(np.angle(self._directions[:, None] / self._directions))
        self._neighbours = apart <= 1.01 * np.radians(profile.sensor_width)
        self._before: Floats = np.full((count, profile.sensor_count), np.inf)
        self._ages: Floats = np.zeros_like(self._before)
        self.points: Any = np.full(self._before.shape, np.nan, complex)
        self.exist = False

    @staticmethod
    def can_occur(profile: Profile) -> bool:
        is_silent = profile.too_near == "nothing_seen" or profile.scan_ignore_within > 0
        return is_silent and profile.blind_distance > 0

    def update(self, ranges: Floats, turn: Any, shift: Any) -> None:
        """`turn` and `shift` (robots, 1) carry a point from the last step to this one."""
        before, self._before = self._before, ranges.copy()
        was_near = before < self._edge
        if not (self.exist or was_near.any()):
            return
        points = self.points * turn + shift
        self._ages += self._profile.period
        facing = (np.nan_to_num(points)[..., None] * self._directions.conj()).real.argmax(axis=2)
        recedes = was_near & (ranges >= self._edge) & (ranges < before + self._step)
        is_seen = np.take_along_axis(recedes, facing, axis=1)
        is_left = self._profile.outline.gap(points) > self._edge.max()
        points[is_seen | is_left | (self._ages > KEPT_S)] = np.nan
        # An echo that has only slid into the next sector is still seen.
        around = np.where(self._neighbours, ranges[:, None], np.inf).min(axis=2)
        vanished = was_near & (around > before + self._step / 2)
        self.points, self._ages[vanished] = np.where(vanished, self._places, points), 0
        self.exist = not np.isnan(self.points).all()

    def forget(self, robots: Flags | slice) -> None:
        self.points[robots], self._before[robots] = np.nan, np.inf


class Followers:
    """Knows when a near echo beside or behind the robot was last lost, as it is when its cause
    moves between two sensors. For a while, the ground behind cannot be taken to be free.
    """

    def __init__(self, profile: Profile, count: int) -> None:
        self._near, self._period = profile.penalty_distance, profile.period
        self._sensors = np.flatnonzero(np.cos(profile.bearings) < 0.3)
        self._was_near = np.zeros((count, len(self._sensors)), bool)
        self._since: Floats = np.full(count, np.inf)

    @property
    def possible(self) -> Flags:
        return self._since < FOLLOWING_S

    def update(self, ranges: Floats) -> None:
        ranges = ranges.take(self._sensors, axis=1)
        self._since += self._period
        self._since[(self._was_near & (ranges > 1.5 * self._near)).any(axis=1)] = 0
        self._was_near = ranges < self._near

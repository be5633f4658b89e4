"""Where a robot is in a dead end, and how it drives along the middle. It needs no map.

Poses are (x, y, yaw): x is 0 where the rim touches the end wall and negative before it, y is left
of the middle, and yaw 0 faces the end wall.
"""

import numpy as np

from cbrl_ros.arrays import Flags, Floats, wrapped
from cbrl_ros.robot.kinematics import limit_wheels, wheels_from_twist
from cbrl_ros.robot.profile import Profile

# All in sensor reaches.
TRUSTED = 0.96  # a longer range may be the noise on 'nothing seen'
SETTLING = 0.35  # travel over which the side walls correct the pose
SURPRISE = 0.2  # what is this far from where the end wall should be is something else
LOOK_AHEAD = 0.4
ON_THE_LINE = 0.15

SQUARE, OBLIQUE, STEEPEST = np.radians([8, 20, 45])
END_WALL_GAIN = 0.2
TURN_PERIODS = 3.0


class Alley:
    """Over forty episodes odometry alone drifts into a side wall, so `pose` is corrected by the
    ranges. `reckoned` follows odometry alone, from wherever it was last set.
    """

    def __init__(self, profile: Profile, count: int) -> None:
        self._profile = profile
        self.pose: Floats = np.zeros((count, 3))
        self.reckoned: Floats = np.zeros((count, 3))
        self.travelled: Floats = np.zeros(count)  # along x, before the end wall was found
        self.found: Flags = np.zeros(count, dtype=bool)
        self._odometry: Floats | None = None
        self._half_width: Floats = np.full(count, np.nan)
        self._seen_both: Flags = np.zeros(count, dtype=bool)
        ahead, leftward = np.cos(profile.bearings), np.sin(profile.bearings)
        self.front = np.flatnonzero(ahead > ahead.max() - 1e-6)
        self._sides = [leftward.argmax(), leftward.argmin()]

    def update(self, ranges: Floats, odometry: Floats) -> None:
        before = odometry if self._odometry is None else self._odometry
        self._odometry = odometry.copy()
        move = _point(odometry - before) * np.exp(-1j * before[:, 2])
        turn = wrapped(odometry[:, 2] - before[:, 2])
        self.pose, self.reckoned = _moved(self.pose, move, turn), _moved(self.reckoned, move, turn)
        profile = self._profile
        distances = np.where(ranges < TRUSTED * profile.sensor_reach, ranges, np.nan)
        echoes = (distances + profile.radius) * np.exp(1j * (profile.bearings + self.pose[:, 2:]))
        self._see_end_wall(echoes[:, self.front].real.mean(axis=1) - profile.radius)
        self._see_side_walls(echoes[:, self._sides], move.real)

    def follow(self, speed: Floats, top_speed: float) -> Floats:
        """Wheel speeds along the middle at `speed`. Far off course, it turns on the spot first."""
        profile = self._profile
        _, y, yaw = self.pose.T
        approach = np.clip(y / (LOOK_AHEAD * profile.sensor_reach), -STEEPEST, STEEPEST)
        error = wrapped(-np.sign(speed) * approach - yaw)
        wheels = wheels_from_twist(
            speed * np.maximum(np.cos(error), 0) ** 4,
            error / (TURN_PERIODS * profile.period),
            profile.wheel_separation,
        )
        return limit_wheels(wheels, top_speed)

    @property
    def lined_up(self) -> Flags:
        _, y, yaw = np.abs(self.pose.T)
        lined_up: Flags = (y < ON_THE_LINE * self._profile.sensor_reach) & (yaw < SQUARE)
        return lined_up

    def _see_end_wall(self, gap: Floats) -> None:
        x, _, yaw = self.pose.T
        seen = np.isfinite(gap) & (np.abs(yaw) < SQUARE)
        first = seen & ~self.found
        self.travelled[first], x[first] = x[first], -gap[first]
        self.found |= first
        expected = seen & (np.abs(x + gap) < SURPRISE * self._profile.sensor_reach)
        x[expected] -= END_WALL_GAIN * (x + gap)[expected]

    def _see_side_walls(self, echoes: Floats, travel: Floats) -> None:
        """An error in y that comes with travel is put down to the heading."""
        x, y, yaw = self.pose.T
        reach = self._profile.sensor_reach
        past_wall = x[:, None] + echoes.real - self._profile.radius
        at_the_end = self.found[:, None] & (past_wall > -SURPRISE * reach)
        usable = (np.abs(yaw) < OBLIQUE)[:, None] & ~at_the_end
        left, right = np.where(usable, echoes.imag, np.nan).T
        both = np.isfinite(left - right)
        first = both & ~self._seen_both
        self._seen_both |= both
        # Until both walls are seen at once, it keeps the distance that it had from one.
        unknown = np.isnan(self._half_width)
        self._half_width[unknown] = np.fmax(left + y, -right - y)[unknown]
        self._half_width[both] = (left - right)[both] / 2
        measured = np.fmax(self._half_width - left, -self._half_width - right)
        y[first] = measured[first]
        error, share = np.nan_to_num(measured - y), travel / (SETTLING * reach)
        y += error * np.minimum(np.sqrt(2) * np.abs(share), 1)
        yaw += error * share / (SETTLING * reach)


def _point(pose: Floats) -> np.ndarray:
    return pose[:, 0] + 1j * pose[:, 1]


def _moved(pose: Floats, move: np.ndarray, turn: Floats) -> Floats:
    point = _point(pose) + move * np.exp(1j * pose[:, 2])
    return np.stack([point.real, point.imag, wrapped(pose[:, 2] + turn)], axis=1)

"""What is wrong with each simulated robot: the flaws in its profile, and those drawn on top."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting

PURPOSE = 17
# An imperfect robot draws each of these uniformly, up to the size that is given here.
DELAY_S = 0.3  # split at random between the sensors and the commands
TIME_CONSTANT_S = 0.15
SHORTFALL = 0.2
RADIUS_ERROR = 0.01  # either way
DEAD_BAND = 0.1  # of the top speed
RANGE_GAIN_ERROR = 0.1  # either way
RANGE_NOISE = 0.025  # of the sensors' reach
DROPOUT = 0.05


class Imperfection(Settings):
    imperfect: bool = setting(
        False,
        "Give each simulated robot its own delay, slow and unequal motors, dead band and poor "
        "sensors. The agent and the guard are not told.",
    )


@dataclass
class Flaws:
    """Named as in a profile. Each is (robots, 1), or has a column for each wheel or sensor."""

    sensor_delay: Floats
    command_delay: Floats
    motor_time_constant: Floats
    wheel_gains: Floats
    wheel_radius_scales: Floats
    dead_band: Floats
    range_gains: Floats
    range_noise: Floats
    range_dropout: Floats

    @classmethod
    def of(cls, profile: Profile, seeds: Sequence[int], imperfect: bool = False) -> "Flaws":
        rows = [_draw(profile, seed, imperfect) for seed in seeds]
        return cls(
            *(np.array(column).reshape(len(seeds), -1) for column in zip(*rows, strict=True))
        )

    def replace(self, row: int, other: "Flaws") -> None:
        """One robot takes the flaws of the first in `other`."""
        for name, values in vars(self).items():
            values[row] = getattr(other, name)[0]


def _draw(profile: Profile, seed: int, imperfect: bool) -> tuple[Floats | float, ...]:
    random = np.random.default_rng([seed, PURPOSE])
    delay, split, lag, dead_band, noise, dropout = imperfect * random.random(6)
    shortfalls, radii = imperfect * random.random(2), imperfect * random.uniform(-1, 1, 2)
    gains = imperfect * random.uniform(-1, 1, profile.sensor_count)
    return (
        profile.sensor_delay + DELAY_S * delay * split,
        profile.command_delay + DELAY_S * delay * (1 - split),
        profile.motor_time_constant + TIME_CONSTANT_S * lag,
        (1 - SHORTFALL * shortfalls) * profile.wheel_gains,
        (1 + RADIUS_ERROR * radii) * profile.wheel_radius_scales,
        max(profile.dead_band, DEAD_BAND * profile.max_wheel_speed * dead_band),
        (1 + RANGE_GAIN_ERROR * gains) * profile.range_gains,
        np.hypot(profile.range_noise, RANGE_NOISE * profile.sensor_reach * noise),
        min(profile.range_dropout + DROPOUT * dropout, 1),
    )

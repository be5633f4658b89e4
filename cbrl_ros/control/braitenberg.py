"""The baseline: wheel speeds that are a fixed linear function of the sensors."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.files import read_yaml, share_folder
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.profile import Profile

# Gains are given at these bearings, in degrees, and interpolated for sensors between them.
KNOTS = (10.0, 45.0, 90.0, 135.0)
GAINS_FILE = "config/braitenberg.yaml"


def searched_gains(profile: Profile) -> Floats:
    """The gains have no units, so a robot with none of its own takes the khepera's."""
    gains = read_yaml(share_folder() / GAINS_FILE)
    return np.array(gains.get(profile.name, gains["khepera"]))


class Braitenberg:
    """Seven gains: a base speed, then braking and steering at 10, 45 and 90 degrees."""

    def __init__(self, profile: Profile, gains: Floats | None = None) -> None:
        self._profile = profile
        gains = np.atleast_2d(searched_gains(profile) if gains is None else gains)
        bearings = np.degrees(np.angle(np.exp(1j * profile.bearings)))
        spread = np.array([np.interp(np.abs(bearings), KNOTS, knot) for knot in np.eye(4)[:3]])
        self._base = gains[:, 0]
        self._braking = gains[:, 1:4] @ spread
        self._steering = gains[:, 4:7] @ spread * np.sign(bearings)

    def act(self, critic: object, ranges: Floats) -> Floats:
        nearness = 1 - ranges / self._profile.sensor_reach
        speed = np.maximum(self._base - (self._braking * nearness).sum(axis=1), 0)
        turn = -(self._steering * nearness).sum(axis=1)
        shares = limit_wheels(np.stack([speed - turn, speed + turn], axis=1), 1.0)
        return shares * self._profile.driving_speed

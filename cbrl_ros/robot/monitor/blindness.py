"""Walls on several sides that all vanish at once, as when the robot is lifted above them."""

import numpy as np

from cbrl_ros.arrays import Flags
from cbrl_ros.robot.monitor.history import History, samples_in
from cbrl_ros.robot.profile import Profile

LASTING = samples_in(0.3)
WELL_WITHIN = 0.7  # of a sensor's range
FEWEST_ECHOES = 3
OTHER_SIDE = np.radians(120)  # a hand that is taken away is on one side only


def blinded(history: History, profile: Profile) -> Flags:
    sees_nothing = (history.distances[:LASTING] >= history.far).all(axis=(0, 2))
    before = LASTING - 1 + samples_in(profile.sensor_period)
    echoes = history.distances[before] < WELL_WITHIN * history.far
    opposed = np.cos(profile.bearings[:, None] - profile.bearings) < np.cos(OTHER_SIDE) + 1e-6
    surrounded = (echoes @ opposed & echoes).any(axis=1) & (echoes.sum(axis=1) >= FEWEST_ECHOES)
    return np.asarray(sees_nothing & surrounded)

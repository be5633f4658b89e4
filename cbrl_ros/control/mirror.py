"""The left-right mirror image of a step, which is as true as the step itself."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile

ALIKE, NEIGHBOURING = np.radians([2, 25])
ACTION_SIGNS = np.array([(1.0, 1.0), (1.0, -1.0)])  # of (speed, turn), as it is and mirrored


def mirror_matrix(profile: Profile) -> Floats | None:
    """`ranges @ matrix` is what the sensors would read in the mirrored world.

    A sensor with no twin reads between the two that are nearest to its mirrored bearing. None if
    one that looks ahead has no such neighbour.
    """
    directions = np.exp(1j * profile.bearings)
    matrix = np.zeros((profile.sensor_count, profile.sensor_count))
    for sensor, direction in enumerate(directions):
        offsets = np.angle(directions * direction)
        twins = np.flatnonzero(np.abs(offsets) < ALIKE)
        alike = np.flatnonzero(np.abs(directions - direction) < ALIKE)
        if len(twins) == len(alike):
            # Of two sensors that point the same way, each is taken as the other's twin.
            matrix[twins[::-1][alike.searchsorted(sensor)], sensor] = 1
            continue
        if direction.real > 0.1 and np.abs(offsets).min() > NEIGHBOURING:
            return None
        for other, only in enumerate(np.eye(len(offsets))):
            matrix[other, sensor] = np.interp(0, offsets, only, period=2 * np.pi)
    return matrix

"""Where a robot's sensors had echoes, in the frame of its odometry. Points are complex."""

from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile

MOST_POINTS = 20_000


class SensedWalls:
    """One point for each cell of a grid, which grows coarser so that memory stays flat."""

    def __init__(self, cell: float = 0.005) -> None:
        self._cell = cell
        self._cells: set[complex] = set()

    @property
    def points(self) -> Any:
        return self._cell * np.array(list(self._cells), complex)

    def add(self, poses: Floats, echoes: Any) -> None:
        """`echoes` are [..., echo] in the robot's frame at `poses` [..., 3], and NaN for none."""
        x, y, yaw = (poses[..., part, None] for part in range(3))
        points = x + 1j * y + echoes * np.exp(1j * yaw)
        self._cells.update((points[np.isfinite(points)] / self._cell).round().tolist())
        while len(self._cells) > MOST_POINTS:
            self._cells = set((np.array(list(self._cells)) / 2).round().tolist())
            self._cell *= 2


def echoes_of(ranges: Floats, profile: Profile) -> Any:
    """Each on its sensor's bearing, though a wide sensor's may lie beside it."""
    seen = np.where((ranges > 0) & (ranges < 0.999 * profile.sensor_reach), ranges, np.nan)
    return profile.rim_points + seen * np.exp(1j * profile.bearings)

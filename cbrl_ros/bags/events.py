"""What happened on a drive: how far it went, and when it came near something."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.bags.series import Series
from cbrl_ros.robot.jumps import jumps_in

NEAR_MISS_GAP_S = 0.5


class NearMiss(NamedTuple):
    start_s: float
    duration_s: float
    nearest_at_s: float
    nearest_m: float
    sensor: str


@dataclass(frozen=True)
class OdometryPath:
    time: Floats
    points: Floats  # (rows, 2)
    jumps: Flags  # (rows - 1,): the odometry was reset, or the robot was put elsewhere

    @property
    def length(self) -> float:
        return float(np.hypot(*np.diff(self.points, axis=0).T)[~self.jumps].sum())


def path_of(odometry: Series) -> OdometryPath:
    valid = np.isfinite(odometry.values[:, :2]).all(axis=1)
    time, points = odometry.time[valid], odometry.values[valid, :2]
    return OdometryPath(time, points, jumps_in(np.diff(points, axis=0), np.diff(time)))


def near_misses(ranges: Sequence[Series], threshold: float) -> list[NearMiss]:
    """The times in which any sensor read less than `threshold`."""
    names: list[str] = []
    samples, gap = [np.empty((0, 3))], NEAR_MISS_GAP_S
    for series in ranges:
        rows, sensors = np.nonzero(series.values[:, 1:] < threshold)
        near = [series.time[rows], series.values[rows, sensors + 1], sensors + len(names)]
        samples.append(np.column_stack(near))
        names += series.columns[1:]
        gap = max(gap, 1.5 * series.period)
    together = np.concatenate(samples)
    together = together[np.argsort(together[:, 0], kind="stable")]
    misses = []
    for part in np.split(together, np.flatnonzero(np.diff(together[:, 0]) > gap) + 1):
        if len(part):
            start, end = part[[0, -1], 0].tolist()
            at, nearest, sensor = part[part[:, 1].argmin()].tolist()
            misses.append(NearMiss(start, end - start, at, nearest, names[int(sensor)]))
    return misses

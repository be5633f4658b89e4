"""A world as a robot meets it: the outlines of its obstacles, seen from above."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.outlines import Outlines


@dataclass(frozen=True, eq=False)
class World:
    name: str
    polygons: tuple[Floats, ...]  # each convex, (corners, 2), counter-clockwise
    circles: Floats = field(default_factory=lambda: np.empty((0, 3)))  # (count, (x, y, radius))
    start: Floats | None = None  # (x, y, yaw), where the world fixes one
    path: Path | None = None
    unused: tuple[str, ...] = ()  # geometry that a 2D world cannot hold, each with the reason
    files: tuple[Path, ...] = ()  # every file that it was read from
    seed: int | None = None  # only a generated world has one

    @property
    def address(self) -> str:
        """What to give `load_world` in another process."""
        return str(self.path or self.name)

    @cached_property
    def edges(self) -> Floats:
        """Rows x, y, dx, dy, with one column for each side of each polygon."""
        sides = [np.hstack([p, np.roll(p, -1, axis=0) - p]) for p in self.polygons]
        return np.ascontiguousarray(np.vstack([np.empty((0, 4)), *sides]).T)

    @cached_property
    def bounds(self) -> Floats:
        """((lowest x, lowest y), (highest x, highest y)) of the obstacles."""
        centres, radii = self.circles[:, :2], self.circles[:, 2:]
        points = np.vstack([*self.polygons, centres - radii, centres + radii])
        return np.array([points.min(axis=0), points.max(axis=0)])

    @cached_property
    def outlines(self) -> Outlines:
        return Outlines(self.edges[:, None], self.circles.T[:, None])

    def cast(self, points: Floats, angles: Floats) -> Floats:
        return self.outlines.cast(points, angles)

    def clearance(self, points: Floats) -> Floats:
        return self.outlines.clearance(points)


def rectangle(x: float, y: float, length: float, width: float, yaw: float = 0.0) -> Floats:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [length / 2, width / 2]
    cos, sin = np.cos(yaw), np.sin(yaw)
    placed: Floats = corners @ np.array([[cos, sin], [-sin, cos]]) + np.array([x, y])
    return placed

"""A world as a robot meets it: the outlines of its obstacles, seen from above."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from cbrl_ros.arrays import Floats


@dataclass(frozen=True, eq=False)
class World:
    name: str
    polygons: tuple[Floats, ...]  # each convex, (corners, 2), counter-clockwise
    circles: Floats = field(default_factory=lambda: np.empty((0, 3)))  # (count, (x, y, radius))
    start: Floats | None = None  # (x, y, yaw), where the world fixes one
    path: Path | None = None
    unused: tuple[str, ...] = ()  # geometry that a 2D world cannot hold, each with the reason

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

    def cast(self, points: Floats, angles: Floats) -> Floats:
        """Distance along rays (count, rays) from points (count, 2); inf where a ray hits nothing."""
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        x, y, dx, dy = self.edges[..., None]
        to_x, to_y = x - points[:, 0, None, None], y - points[:, 1, None, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = cos * dy - sin * dx
            along_ray = (to_x * dy - to_y * dx) / crossing
            along_side = (to_x * sin - to_y * cos) / crossing
        hits = (along_ray >= 0) & (np.abs(along_side - 0.5) <= 0.5 + 1e-9)
        distance: Floats = np.where(hits, along_ray, np.inf).min(axis=1, initial=np.inf)
        if len(self.circles):
            x, y, radius = self.circles.T[..., None]
            to_x, to_y = x - points[:, 0, None, None], y - points[:, 1, None, None]
            half_chord_squared = radius**2 - (to_x * sin - to_y * cos) ** 2
            along_ray = to_x * cos + to_y * sin - np.sqrt(np.maximum(half_chord_squared, 0))
            hits = (half_chord_squared >= 0) & (along_ray >= 0)
            distance = np.minimum(distance, np.where(hits, along_ray, np.inf).min(axis=1))
        return distance

    def clearance(self, points: Floats) -> Floats:
        """Distance from points (count, 2) to the nearest outline."""
        x, y, dx, dy = self.edges
        from_x, from_y = points[:, :1] - x, points[:, 1:] - y
        along = np.clip((from_x * dx + from_y * dy) / (dx * dx + dy * dy), 0, 1)
        squared = (from_x - along * dx) ** 2 + (from_y - along * dy) ** 2
        distance: Floats = np.sqrt(squared.min(axis=1, initial=np.inf))
        if len(self.circles):
            x, y, radius = self.circles.T
            to_circles = np.hypot(points[:, :1] - x, points[:, 1:] - y) - radius
            distance = np.minimum(distance, to_circles.min(axis=1))
        return distance


def rectangle(x: float, y: float, length: float, width: float, yaw: float = 0.0) -> Floats:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [length / 2, width / 2]
    cos, sin = np.cos(yaw), np.sin(yaw)
    placed: Floats = corners @ np.array([[cos, sin], [-sin, cos]]) + np.array([x, y])
    return placed

"""Rays and distances against the outlines of obstacles, seen from above."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats


@dataclass(frozen=True, eq=False)
class Outlines:
    """The middle axis has a row for each point that is asked about, or one row for them all."""

    edges: Floats  # ((x, y, dx, dy), rows, sides)
    circles: Floats  # ((x, y, radius), rows, circles)
    sight: float = np.inf  # a ray that is longer than this may come out too long

    def cast(self, points: Floats, angles: Floats) -> Floats:
        """Distance along rays (count, rays) from points (count, 2); inf where one hits nothing."""
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        x, y, dx, dy = self.edges[..., None]
        to_x, to_y = x - points[:, 0, None, None], y - points[:, 1, None, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = cos * dy - sin * dx
            along_ray = (to_x * dy - to_y * dx) / crossing
            along_side = (to_x * sin - to_y * cos) / crossing
        hits = (along_ray >= 0) & (np.abs(along_side - 0.5) <= 0.5 + 1e-9)
        distance: Floats = np.where(hits, along_ray, np.inf).min(axis=1, initial=np.inf)
        if self.circles.size:
            x, y, radius = self.circles[..., None]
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
        if self.circles.size:
            x, y, radius = self.circles
            to_circles = np.hypot(points[:, :1] - x, points[:, 1:] - y) - radius
            distance = np.minimum(distance, to_circles.min(axis=1))
        return distance

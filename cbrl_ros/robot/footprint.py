"""The body's outline. Points are complex: x ahead + iy left of the middle of the axle."""

from functools import lru_cache
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats


class Circle:
    corners: Any = np.empty(0, complex)
    sides: Any = corners

    def __init__(self, radius: float) -> None:
        self.radius = self.inner_radius = radius

    def gap(self, points: Any) -> Floats:
        """Distance from the outline, below 0 inside it."""
        gap: Floats = np.abs(points) - self.radius
        return gap

    def gap_and_normal(self, points: Any) -> tuple[Floats, Any]:
        """With the direction in which the gap grows fastest."""
        distances = np.abs(points)
        return distances - self.radius, points * (1 / (distances + 1e-12))

    def exit(self, origins: Any, directions: Any) -> Floats:
        """How far a ray from inside runs before it has left the body."""
        local = origins * np.conj(directions)
        distance: Floats = np.sqrt(np.maximum(self.radius**2 - local.imag**2, 0)) - local.real
        return distance


class Polygon(Circle):
    """`radius` is that of the circle round it, and `inner_radius` that of the circle inside."""

    def __init__(self, corners: Any) -> None:
        self.corners, self.sides = corners, np.roll(corners, -1) - corners
        self.radius = float(np.abs(corners).max())
        self.inner_radius = -float(self.gap(np.zeros(1))[0])

    def gap(self, points: Any) -> Floats:
        return self.gap_and_normal(points)[0]

    def gap_and_normal(self, points: Any) -> tuple[Floats, Any]:
        offsets = points[..., None] - self.corners
        away = offsets - (offsets * (1 / self.sides)).real.clip(0, 1) * self.sides
        nearest = np.take_along_axis(away, np.abs(away).argmin(axis=-1)[..., None], -1)[..., 0]
        winding = np.angle((offsets - self.sides) * offsets.conj()).sum(axis=-1)
        sign, distances = np.where(np.abs(winding) > np.pi, -1, 1), np.abs(nearest)
        return sign * distances, nearest * (sign / (distances + 1e-12))

    def exit(self, origins: Any, directions: Any) -> Floats:
        turned = np.conj(directions)[..., None]
        starts, sides = (
            (self.corners - np.asarray(origins)[..., None]) * turned,
            self.sides * turned,
        )
        along = -starts.imag / np.where(sides.imag == 0, 1e-30, sides.imag)
        crossings = np.where(np.abs(along - 0.5) <= 0.5 + 1e-9, starts.real + along * sides.real, 0)
        distance: Floats = crossings.max(axis=-1, initial=0)
        return distance


@lru_cache(maxsize=32)
def outline_of(radius: float, footprint: tuple[tuple[float, float], ...]) -> Circle:
    corners = np.array([complex(*corner) for corner in footprint])
    return Polygon(corners[corners != np.roll(corners, 1)]) if footprint else Circle(radius)

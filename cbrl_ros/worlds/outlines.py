"""Rays and distances against the outlines of obstacles, seen from above."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats

# Sorting rays costs as much as trying each against so many shapes, and so many pairs besides.
SORTING_SHAPES, SORTING_PAIRS = 8, 7000
SECTORS = 256


@dataclass(frozen=True, eq=False)
class Outlines:
    """The middle axis has a row for each point that is asked about, or one row for them all."""

    edges: Floats  # ((x, y, dx, dy), rows, sides)
    circles: Floats  # ((x, y, radius), rows, circles)

    def cast(self, points: Floats, angles: Floats) -> Floats:
        """Distance along rays (count, rays) from points (count, 2); inf where one hits nothing."""
        distance = self._cast(self.edges, _hit_sides, _spans_of_sides, points, angles)
        if self.circles.size:
            to_circles = self._cast(self.circles, _hit_circles, _spans_of_circles, points, angles)
            distance = np.minimum(distance, to_circles)
        return distance

    def clearance(self, points: Floats) -> Floats:
        """Distance from points (count, 2) to the nearest outline."""
        squared = distances_to_sides(self.edges, points[:, :1], points[:, 1:])
        distance: Floats = np.sqrt(squared.min(axis=1, initial=np.inf))
        if self.circles.size:
            x, y, radius = self.circles
            to_circles = np.hypot(points[:, :1] - x, points[:, 1:] - y) - radius
            distance = np.minimum(distance, to_circles.min(axis=1))
        return distance

    def _cast(
        self,
        shapes: Floats,
        hit: Callable[..., Floats],
        spans: Callable[..., tuple[Floats, Floats]],
        points: Floats,
        angles: Floats,
    ) -> Floats:
        x, y = shapes[0] - points[:, :1], shapes[1] - points[:, 1:]
        saved = (shapes.shape[2] - SORTING_SHAPES) * angles.size
        if saved < SORTING_PAIRS or len(angles) < len(points):
            angles = angles[:, None]
            every = hit(
                x[..., None], y[..., None], *shapes[2:, ..., None], np.cos(angles), np.sin(angles)
            )
            distance: Floats = every.min(axis=1, initial=np.inf)
            return distance
        # Each shape is tried only against the rays that point its way.
        shape, ray = _facing_pairs(*spans(x, y, *shapes[2:]), angles)
        sizes = shapes[2:].reshape(len(shapes) - 2, -1).take(shape, axis=1, mode="wrap")
        found = hit(
            x.take(shape), y.take(shape), *sizes, np.cos(angles).take(ray), np.sin(angles).take(ray)
        )
        distance = np.full(angles.shape, np.inf)
        np.minimum.at(distance.ravel(), ray, found)
        return distance


def distances_to_sides(edges: Floats, from_x: Floats, from_y: Floats) -> Floats:
    """Squared."""
    x, y, dx, dy = edges
    from_x, from_y = from_x - x, from_y - y
    along = np.minimum(np.maximum((from_x * dx + from_y * dy) / (dx * dx + dy * dy), 0), 1)
    squared: Floats = (from_x - along * dx) ** 2 + (from_y - along * dy) ** 2
    return squared


def ranges_of(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number of every range, after the index of its range."""
    counts = stops - starts
    which = np.arange(len(counts)).repeat(counts)
    return which, np.arange(len(which)) + (stops - counts.cumsum()).take(which)


def _hit_sides(x: Floats, y: Floats, dx: Floats, dy: Floats, cos: Floats, sin: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = cos * dy - sin * dx
        along_ray = (x * dy - y * dx) / crossing
        along_side = (x * sin - y * cos) / crossing
    return np.where((along_ray >= 0) & (np.abs(along_side - 0.5) <= 0.5 + 1e-9), along_ray, np.inf)


def _hit_circles(x: Floats, y: Floats, radius: Floats, cos: Floats, sin: Floats) -> Floats:
    half_chord_squared = radius**2 - (x * sin - y * cos) ** 2
    along_ray = x * cos + y * sin - np.sqrt(np.maximum(half_chord_squared, 0))
    return np.where((half_chord_squared >= 0) & (along_ray >= 0), along_ray, np.inf)


def _spans_of_sides(x: Floats, y: Floats, dx: Floats, dy: Floats) -> tuple[Floats, Floats]:
    """The lowest bearing of each, and the angle that it covers."""
    turn = np.arctan2(x * dy - y * dx, x * (x + dx) + y * (y + dy))
    return np.arctan2(y, x) + np.minimum(turn, 0), np.abs(turn)


def _spans_of_circles(x: Floats, y: Floats, radius: Floats) -> tuple[Floats, Floats]:
    half = np.arctan2(radius, np.sqrt(np.maximum(x * x + y * y - radius**2, 0)))
    return np.arctan2(y, x) - half, 2 * half


def _facing_pairs(lowest: Floats, width: Floats, angles: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of a shape and a ray, for every ray in a sector that the shape reaches into.

    The rays of each row are listed by sector for two turns, so that no span has to wrap.
    """
    scale, rows = SECTORS / (2 * np.pi), 2 * SECTORS * np.arange(len(angles))[:, None]
    sectors = (np.floor(angles * scale).astype(int) & SECTORS - 1) + rows
    sectors = np.concatenate([sectors, sectors + SECTORS]).ravel()
    rays = sectors.argsort(kind="stable") % angles.size
    before = np.bincount(sectors + 1, minlength=2 * SECTORS * len(angles) + 1).cumsum()
    first = (lowest * scale + (2 * SECTORS - 1e-6)).astype(int)
    count = ((lowest + width) * scale + (2 * SECTORS + 1 + 1e-6)).astype(int) - first
    first = (first & SECTORS - 1) + rows
    shape, listed = ranges_of(before.take(first).ravel(), before.take(first + count).ravel())
    return shape, rays.take(listed)

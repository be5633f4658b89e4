"""Rays and distances against the outlines of obstacles, seen from above."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats

SLACK_M = 0.5  # how far a point may move before its surroundings are gathered again


@dataclass(frozen=True)
class Outlines:
    """The middle axis has a row for each point that is asked about, or one row for them all."""

    edges: Floats  # ((x, y, dx, dy), rows, sides)
    circles: Floats  # ((x, y, radius), rows, circles)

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


class Surroundings:
    """The outlines near moving points, so that a step costs no more in a world of many walls.

    Rays and clearances come out as in the whole world up to `sight`, and past it never shorter.
    """

    def __init__(self, whole: Outlines, sight: float) -> None:
        self._whole = whole
        sides, circles = whole.edges[:, 0], whole.circles[:, 0]
        reach = sight + SLACK_M
        self._side_boxes = sides[:2] + sides[2:] / 2, np.abs(sides[2:]) / 2 + reach
        self._circle_boxes = circles[:2], circles[[2, 2]] + reach
        self._gathered_at: Floats = np.full((1, 2), np.inf)
        self._near = whole

    def of(self, points: Floats) -> Outlines:
        """`points` (count, 2) are the same ones in each call, wherever they have got to."""
        if np.abs(points - self._gathered_at).max() > SLACK_M:
            self._gathered_at = points.copy()
            self._near = Outlines(
                self._whole.edges[:, 0, _boxes_holding(points, *self._side_boxes)],
                self._whole.circles[:, 0, _boxes_holding(points, *self._circle_boxes)],
            )
        return self._near


def _boxes_holding(points: Floats, centres: Floats, half_sizes: Floats) -> np.ndarray:
    """A row of indices for each point. Short rows are filled up with other boxes."""
    inside = (np.abs(points[..., None] - centres) <= half_sizes).all(axis=1)
    return np.argsort(~inside, axis=1, kind="stable")[:, : inside.sum(axis=1).max()]

"""A world as a robot meets it: the outlines of its obstacles, seen from above."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.outlines import Outlines


class Heights(NamedTuple):
    """In metres above the floor. With `sensors` at 0, they see all that the body can hit."""

    bottom: float
    top: float
    sensors: float

    @classmethod
    def of(cls, profile: Profile | None) -> "Heights":
        robot = profile or Profile.model_construct()
        top = max(robot.body_height, robot.sensor_height)
        return cls(robot.ground_clearance, top, robot.sensor_height)


@dataclass(frozen=True, eq=False)
class MovingObstacle:
    """It goes in straight lines from each pose to the next."""

    shape: "World"  # in its own frame
    times: Floats  # rising, from 0
    poses: Floats  # (times, (x, y, yaw))
    loops: bool = True

    def as_lists(self) -> list[Any]:
        """For JSON."""
        arrays = self.shape.circles, self.times, self.poses, *self.shape.polygons
        return [self.loops, *(array.tolist() for array in arrays)]

    @classmethod
    def from_lists(cls, lists: list[Any]) -> "MovingObstacle":
        circles, times, poses, *polygons = map(np.array, lists[1:])
        return cls(World("", tuple(polygons), circles.reshape(-1, 3)), times, poses, lists[0])


@dataclass(frozen=True, eq=False)
class World:
    """`polygons` and `circles` are what the body can hit.

    A polygon (corners, 2) runs counter-clockwise, and its holes follow it, clockwise.
    """

    name: str
    polygons: tuple[Floats, ...]
    circles: Floats = field(default_factory=lambda: np.empty((0, 3)))  # (count, (x, y, radius))
    start: Floats | None = None  # (x, y, yaw), where the world or the user fixes one
    path: Path | None = None
    unused: tuple[str, ...] = ()  # parts that were left out, each as "name (reason)"
    files: tuple[Path, ...] = ()  # every file that it was read from
    seed: int | None = None  # only a generated world has one
    heights: Heights | None = None  # where it was cut; None if it is alike at every height
    visible: "World | None" = None  # what the sensors see, where that is something else
    moving: tuple[MovingObstacle, ...] = ()
    added_obstacles: int = 0  # more that move, on paths that each seed draws
    added_speed: float = 0.5  # as a share of the robot's driving speed
    is_map: bool = False  # then the last two polygons are no real wall, but the edge of the image
    fence: tuple[Floats, ...] = ()  # those of the polygons that were added to close it
    remarks: tuple[str, ...] = ()  # sentences for the user on how it was read

    @property
    def address(self) -> str:
        """What to give `load_world` in another process."""
        return str(self.path or self.name)

    @cached_property
    def edges(self) -> Floats:
        """Rows x, y, dx, dy, with one column for each side of each polygon."""
        corners = np.vstack([np.empty((0, 2)), *self.polygons])
        counts = np.array([len(polygon) for polygon in self.polygons], dtype=int)
        following = np.arange(1, len(corners) + 1)
        following[counts.cumsum() - 1] -= counts
        sides = np.hstack([corners, corners[following] - corners])
        return np.ascontiguousarray(sides[sides[:, 2:].any(axis=1)].T)

    @cached_property
    def bounds(self) -> Floats:
        """((lowest x, lowest y), (highest x, highest y)) of the obstacles."""
        centres, radii = self.circles[:, :2], self.circles[:, 2:]
        paths = [obstacle.poses[:, :2] for obstacle in self.moving]
        points = np.vstack([*self.polygons, centres - radii, centres + radii])
        points = points if len(points) else np.vstack(paths)
        return np.array([points.min(axis=0), points.max(axis=0)])

    @cached_property
    def outlines(self) -> Outlines:
        return Outlines(self.edges[:, None], self.circles.T[:, None])

    def within(self, low: Floats, high: Floats) -> Outlines:
        """All circles, and the sides that reach into a box."""
        middles, halves = self.edges[:2] + self.edges[2:] / 2, np.abs(self.edges[2:]) / 2
        near = ((middles + halves >= low[:, None]) & (middles - halves <= high[:, None])).all(
            axis=0
        )
        return Outlines(self.edges[:, None, near], self.outlines.circles)

    def cast(self, points: Floats, angles: Floats) -> Floats:
        return (self.visible or self).outlines.cast(points, angles)

    def clearance(self, points: Floats) -> Floats:
        return self.outlines.clearance(points)


def rectangle(x: float, y: float, length: float, width: float, yaw: float = 0.0) -> Floats:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [length / 2, width / 2]
    return placed(corners, x, y, yaw)


def placed(points: Floats, x: float, y: float, yaw: float) -> Floats:
    cos, sin = np.cos(yaw), np.sin(yaw)
    moved: Floats = points @ np.array([[cos, sin], [-sin, cos]]) + np.array([x, y])
    return moved

"""A world sampled at evenly spaced points."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.worlds.outlines import distances_to_sides, ranges_of
from cbrl_ros.worlds.world import World

CHUNK = 300_000  # distances that are computed at once
ON_SIDE_M = 1e-9  # this near to a side, the winding number is not reliable, and the side decides


@dataclass(frozen=True)
class Grid:
    corner: Floats
    spacing: float
    shape: tuple[int, int]

    def position(self, index: np.ndarray) -> Floats:
        position: Floats = self.corner + (index + 0.5) * self.spacing
        return position

    def index(self, position: Floats) -> np.ndarray:
        index: np.ndarray = np.floor((position - self.corner) / self.spacing).astype(int)
        return index

    def holds(self, flags: Flags, points: Floats) -> Flags:
        """The flags at points (..., 2); False off the grid."""
        index = self.index(points)
        clipped = index.clip(0, np.subtract(self.shape, 1))
        held: Flags = flags[clipped[..., 0], clipped[..., 1]] & (clipped == index).all(axis=-1)
        return held

    def clearance(self, world: World, horizon: float) -> Floats:
        """Distance to the nearest obstacle, up to `horizon`; not above 0 inside one.

        Each side touches only the points near it, so the cost follows the length of the walls.
        """
        clearance = np.full(self.shape, horizon)
        self._near_sides(world.edges, horizon, clearance)
        for x, y, radius in world.circles:
            low = np.maximum(self.index(np.array([x, y]) - radius - horizon), 0)
            high = self.index(np.array([x, y]) + radius + horizon) + 1
            window = clearance[low[0] : high[0], low[1] : high[1]]
            points = self.position(low + np.moveaxis(np.indices(window.shape), 0, -1))
            np.minimum(
                window, np.hypot(points[..., 0] - x, points[..., 1] - y) - radius, out=window
            )
        clearance[self._inside(world.edges) & (clearance > ON_SIDE_M)] = 0
        return clearance

    def _near_sides(self, edges: Floats, horizon: float, clearance: Floats) -> None:
        counts = np.ceil(np.hypot(*edges[2:]) / self.spacing / 2).astype(int)
        side, piece = ranges_of(np.zeros_like(counts), counts)
        middles = edges[:2, side] + edges[2:, side] * (piece + 0.5) / counts[side]
        reach = horizon / self.spacing + 1.75  # half a piece, and half a cell's diagonal
        offsets = np.argwhere(np.ones((2 * int(reach) + 1,) * 2)) - int(reach)
        offsets = offsets[np.hypot(*offsets.T) <= reach]
        nearest, step = self.index(middles.T), max(1, CHUNK // len(offsets))
        for first in range(0, len(side), step):
            part = slice(first, first + step)
            i, j = (
                (nearest[part, axis, None] + offsets[:, axis]).clip(0, self.shape[axis] - 1)
                for axis in (0, 1)
            )
            x, y = (self.corner[axis] + (k + 0.5) * self.spacing for axis, k in enumerate((i, j)))
            sides = edges[:, side[part], None]
            distances = np.sqrt(distances_to_sides(sides, x, y))
            near = np.nonzero(distances <= ON_SIDE_M)
            distances[near] *= ~_is_behind(sides[:, near[0], 0], x[near], y[near])
            np.minimum.at(clearance.ravel(), (i * self.shape[1] + j).ravel(), distances.ravel())

    def _inside(self, edges: Floats) -> Flags:
        """Where the winding number, counted along each column, is not zero."""
        x, y = (edges[:2] - self.corner[:, None]) / self.spacing - 0.5
        dx, dy = edges[2:] / self.spacing
        # A side's end is the next one's start, and must be rounded as that is.
        ends = np.sort(np.ceil(np.round([x, x + dx], 6) + 3e-7).astype(int), axis=0)
        side, column = ranges_of(*ends.clip(0, self.shape[0]))
        row = np.ceil(y[side] + (column - x[side]) * dy[side] / dx[side])
        winding = np.zeros((self.shape[0], self.shape[1] + 1), np.int16)
        crossing = column, row.clip(0, self.shape[1]).astype(int)
        np.add.at(winding, crossing, np.sign(dx[side]).astype(np.int16))
        inside: Flags = winding.cumsum(axis=1, dtype=np.int16)[:, :-1] != 0
        return inside


def _is_behind(sides: Floats, x: Floats, y: Floats) -> Flags:
    """Whether points lie to the left of their sides, and between the ends."""
    from_x, from_y, dx, dy = sides
    behind: Flags = dx * (y - from_y) >= dy * (x - from_x)
    behind &= dx * (x - from_x) + dy * (y - from_y) >= 0
    return behind & (dx * (x - (from_x + dx)) + dy * (y - (from_y + dy)) <= 0)


def shelter(walls: Flags) -> np.ndarray:
    """In how many of the eight directions each point has a wall."""
    count = np.zeros(walls.shape, np.int8)
    for turns in range(4):
        turned, total = np.rot90(walls, turns), np.rot90(count, turns)
        straight, slanting = np.zeros((2, turned.shape[1]), bool)
        for row, sums in zip(turned, total, strict=True):
            slanting = np.concatenate([[False], slanting[:-1]])
            sums += straight.view(np.int8) + slanting.view(np.int8)
            straight |= row
            slanting |= row
    return count

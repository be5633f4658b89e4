"""The part of a world that a robot can reach: where it may start, and what it can cover."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.errors import UserError
from cbrl_ros.worlds.world import World

CELL_M = 0.1
MAX_SIDE_M = 100.0
OPEN_MARGIN_M = 0.5
START_ROOM = 2.5  # a random start is this many body radii from any obstacle, where there is room


class Floor:
    """The free area around the world's start, or else its largest enclosed one."""

    def __init__(self, world: World, body_radius: float) -> None:
        self.world, self._body_radius = world, body_radius
        if (world.bounds[1] - world.bounds[0]).max() > MAX_SIDE_M:
            raise UserError(f"World '{world.name}' is wider than the limit of {MAX_SIDE_M:g} m.")
        # An odd number of points a cell puts one on each cell's centre.
        self._per_cell = min(5, int(np.ceil(CELL_M / body_radius)) | 1)
        self._spacing = CELL_M / self._per_cell
        first = np.floor((world.bounds[0] - OPEN_MARGIN_M) / CELL_M)
        cells = (np.ceil((world.bounds[1] + OPEN_MARGIN_M) / CELL_M) - first).astype(int)
        self._corner = first * CELL_M
        self._clearance = self._measure_clearance(cells * self._per_cell)
        self._reachable = self._find_reachable()
        self.is_open = bool(self._reachable[[0, -1]].any() or self._reachable[:, [0, -1]].any())
        # Growing the area by a body radius adds the cells along walls, which are free too.
        growth = int(np.ceil(body_radius / self._spacing))
        free = ndimage.binary_dilation(
            self._reachable, np.ones((3, 3)), iterations=growth, mask=self._clearance > 0
        )
        centre = self._per_cell // 2
        self.free_cells: Flags = free[centre :: self._per_cell, centre :: self._per_cell]

    def start_pose(self, seed: int) -> Floats:
        if self.world.start is not None:
            return np.array(self.world.start, dtype=float)
        room = np.where(self._reachable, self._clearance, 0)
        places = np.argwhere(room >= min(START_ROOM * self._body_radius, 0.9 * room.max()))
        random = np.random.default_rng([seed, 0])
        return np.append(self._position(random.choice(places)), random.uniform(-np.pi, np.pi))

    def coverage(self, points: Floats) -> float:
        """The share of free cells that hold one of the points (count, 2)."""
        cells = np.floor((points - self._corner) / CELL_M).astype(int)
        cells = cells[((cells >= 0) & (cells < self.free_cells.shape)).all(axis=1)]
        visited = np.zeros_like(self.free_cells)
        visited[cells[:, 0], cells[:, 1]] = True
        return float((visited & self.free_cells).sum() / max(1, self.free_cells.sum()))

    def _position(self, index: np.ndarray) -> Floats:
        position: Floats = self._corner + (index + 0.5) * self._spacing
        return position

    def _index(self, position: Floats) -> np.ndarray:
        index: np.ndarray = np.floor((position - self._corner) / self._spacing).astype(int)
        return index

    def _measure_clearance(self, shape: np.ndarray) -> Floats:
        """Each obstacle touches only the points near it, so the cost follows the floor's area."""
        horizon = START_ROOM * self._body_radius
        clearance = np.full(shape, horizon)
        obstacles = [World("", (polygon,)) for polygon in self.world.polygons]
        obstacles += [World("", (), circle[None]) for circle in self.world.circles]
        for obstacle in obstacles:
            low = np.maximum(self._index(obstacle.bounds[0] - horizon), 0)
            high = np.minimum(self._index(obstacle.bounds[1] + horizon) + 1, shape)
            window = clearance[low[0] : high[0], low[1] : high[1]]
            points = self._position(low + np.indices(window.shape).reshape(2, -1).T)
            distance = obstacle.clearance(points)
            if obstacle.polygons:
                x, y, dx, dy = obstacle.edges
                distance[(dx * (points[:, 1:] - y) >= dy * (points[:, :1] - x)).all(axis=1)] = 0
            np.minimum(window, distance.reshape(window.shape), out=window)
        return clearance

    def _find_reachable(self) -> Flags:
        world = self.world
        areas, _ = ndimage.label(self._clearance > self._body_radius)
        sizes = np.bincount(areas.ravel())
        sizes[0] = 0
        if world.start is not None:
            if world.clearance(world.start[None, :2])[0] <= self._body_radius:
                raise UserError(f"The start of world '{world.name}' touches an obstacle; move it.")
            x, y = np.clip(self._index(world.start[:2]), 1, np.array(areas.shape) - 2)
            chosen = areas[x - 1 : x + 2, y - 1 : y + 2].max()
        else:
            outside = np.unique(np.concatenate([*areas[[0, -1]], *areas.T[[0, -1]]]))
            enclosed = np.where(np.isin(np.arange(len(sizes)), outside), 0, sizes)
            chosen = (enclosed if enclosed.any() else sizes).argmax()
            if not enclosed.any() and self._is_walled_in(areas, outside):
                chosen = 0
        if not chosen:
            raise UserError(
                f"World '{world.name}' has no room for a robot {2 * self._body_radius:g} m "
                "across; choose a larger world."
            )
        reachable: Flags = areas == chosen
        return reachable

    def _is_walled_in(self, areas: np.ndarray, outside: np.ndarray) -> bool:
        """Whether most of the world is closed off from outside, though too narrow to drive in."""
        closed_off = ~np.isin(areas, outside[outside > 0])
        deep = ndimage.binary_erosion(
            closed_off, iterations=int(np.ceil(self._body_radius / self._spacing)) + 1
        )
        free_area = (deep & (self._clearance > 0)).sum() * self._spacing**2
        return bool(free_area > 0.25 * np.prod(self.world.bounds[1] - self.world.bounds[0]))


@lru_cache(maxsize=64)
def floor_of(world: World, body_radius: float) -> Floor:
    """Measured once for all the simulators and the report of one job."""
    return Floor(world, body_radius)

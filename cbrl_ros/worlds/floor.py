"""The part of a world that a robot can reach: where it may start, and what it can cover."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import scipy  # which loads its parts at their first use, so a robot's nodes stay light

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.errors import UserError
from cbrl_ros.worlds.grid import Grid, shelter
from cbrl_ros.worlds.world import World

CELL_M = 0.1
MAX_POINTS = 30_000_000
OPEN_MARGIN_M = 0.5
START_ROOM = 2.5  # a random start is this many body radii from any obstacle, where there is room
INDOORS = 7  # of eight directions with a wall in them, as the last may be a door
THIN = 0.71  # spacings: a wall of no thickness still blocks every point this near to it
DOORSTEP_M = 0.3
LEAST_RING = 0.2  # of the room in a hollow, for the way round it to be chosen instead
LEAST_INDOORS = 0.15  # of the free area; with less, the world is obstacles in the open


class Floor:
    """The free area around the world's start, or else the one that has most room indoors."""

    def __init__(self, world: World, body_radius: float) -> None:
        self.world, self._body_radius = world, body_radius
        self.grid, per_cell = _grid_over(world, body_radius)
        clearance = self.grid.clearance(world, START_ROOM * body_radius)
        self._free = clearance > THIN * self.grid.spacing
        self._indoors, sheltered = self._find_indoors(clearance)
        reachable = self._find_reachable(clearance)
        self.is_open = bool(reachable[[0, -1]].any() or reachable[:, [0, -1]].any())
        self.within = self._widened(self._indoors) if self.is_open else self._indoors
        is_cut = self.is_open and (world.start is None or self._holds(world.start[:2]))
        # Where the body's centre can be. What lies outside the walls is no part of the floor.
        self.reachable: Flags = reachable & self.within if is_cut else reachable
        indoors = self.reachable & self._indoors
        if 2 * np.count_nonzero(indoors & sheltered) > np.count_nonzero(indoors):
            indoors &= sheltered
        room = np.where(indoors, clearance, 0)
        self._roomy = np.flatnonzero(room >= min(START_ROOM * body_radius, 0.9 * room.max()))
        # Growing the area by a body radius adds the cells along walls, which are free too.
        growth = int(np.ceil(body_radius / self.grid.spacing))
        self._covered = scipy.ndimage.binary_dilation(
            self.reachable, np.ones((3, 3)), iterations=growth, mask=clearance > 0
        )
        self.free_cells: Flags = self._covered[per_cell // 2 :: per_cell, per_cell // 2 :: per_cell]
        self._cell_count = max(1, int(self.free_cells.sum()))

    def start_pose(self, seed: int) -> Floats:
        if self.world.start is not None:
            return np.array(self.world.start, dtype=float)
        random = np.random.default_rng([seed, 0])
        return np.append(self._position(random.choice(self._starts)), random.uniform(-np.pi, np.pi))

    def places(self, random: np.random.Generator, count: int) -> Floats:
        """Points (count, 2) where the body fits."""
        return self._position(random.choice(self._reachable_points, count))

    def coverage(self, points: Floats) -> float:
        """The share of free cells that hold one of the points (count, 2)."""
        cells = np.floor((points - self.grid.corner) / CELL_M).astype(int)
        cells = cells[((cells >= 0) & (cells < self.free_cells.shape)).all(axis=1)]
        visited = np.unique(np.ravel_multi_index(tuple(cells.T), self.free_cells.shape))
        return float(self.free_cells.flat[visited].sum() / self._cell_count)

    def is_outside(self, points: Floats) -> Flags:
        """Which of the points (count, 2) have left an open world."""
        return ~self._holds(points) & self.is_open

    @cached_property
    def reachable_share(self) -> float:
        """Of the room indoors that a far smaller robot could reach from the same place."""
        areas, _ = scipy.ndimage.label(self._free)
        joined = np.isin(areas, np.unique(areas[self.reachable])) & self._free & self._indoors
        return float((joined & self._covered).sum() / joined.sum()) if joined.any() else 1.0

    @cached_property
    def _reachable_points(self) -> np.ndarray:
        return np.flatnonzero(self.reachable)

    @cached_property
    def _starts(self) -> np.ndarray:
        starts = self._roomy
        for obstacle in self.world.moving:
            apart = np.hypot(*(self._position(starts) - obstacle.poses[0, :2]).T)
            size = np.hypot(*np.abs(obstacle.shape.bounds).max(axis=0))
            starts = starts[apart >= min(size + START_ROOM * self._body_radius, apart.max())]
        return starts

    def _holds(self, points: Floats) -> Flags:
        return self.grid.holds(self.within, points)

    def _position(self, flat_index: np.ndarray) -> Floats:
        return self.grid.position(np.transpose(np.unravel_index(flat_index, self.grid.shape)))

    def _find_indoors(self, clearance: Floats) -> tuple[Flags, Flags]:
        """Where walls stand on all sides but one, and where on all. In the open, anywhere."""
        world, limit = self.world, THIN * self.grid.spacing
        bounded = np.ones(self.grid.shape, bool)
        if world.is_map:
            areas, _ = scipy.ndimage.label(self._free)
            bounded = areas != areas[0, 0]
            if len(world.polygons) == 2:
                return bounded, bounded
            world = replace(world, polygons=world.polygons[:-2])
            clearance = self.grid.clearance(world, 2 * limit)
        sheltered, solid = shelter(clearance <= limit), clearance <= 0
        indoors = (sheltered >= INDOORS) & bounded
        free_points = np.ptp(world.bounds, axis=0).prod() / self.grid.spacing**2 - solid.sum()
        if np.count_nonzero(indoors & ~solid) > LEAST_INDOORS * max(free_points, 0):
            return indoors, sheltered == 8
        return bounded, bounded

    def _widened(self, indoors: Flags) -> Flags:
        size = 1 + 2 * round(DOORSTEP_M / self.grid.spacing)
        areas, _ = scipy.ndimage.label(~scipy.ndimage.maximum_filter(indoors, size))
        rim = np.concatenate([*areas[[0, -1]], *areas.T[[0, -1]]])
        return ~np.isin(areas, rim[rim > 0])

    def _main_area(self, areas: np.ndarray) -> int:
        """The one with most room indoors, unless that is the infield of a closed track."""
        sizes = np.bincount(areas[self._indoors], minlength=1)
        sizes[0] = 0
        largest, *others = np.argsort(-sizes, kind="stable")[:4]
        for other in others:
            if sizes[other] > LEAST_RING * sizes[largest] and self._indoors[areas == other].all():
                parts, _ = scipy.ndimage.label(areas != other, np.ones((3, 3)))
                if parts[areas == largest][0] != parts[0, 0]:
                    return int(other)
        return int(largest)

    def _find_reachable(self, clearance: Floats) -> Flags:
        world, across = self.world, f"a robot {2 * self._body_radius:g} m across"
        areas, _ = scipy.ndimage.label(clearance > self._body_radius)
        if world.start is None:
            chosen = self._main_area(areas)
            if not chosen:
                raise UserError(
                    f"World '{world.name}' has no room for {across}; choose a larger world."
                )
            reachable: Flags = areas == chosen
            return reachable
        start = world.start[:2]
        place = f"The start at ({start[0]:g}, {start[1]:g}) in world '{world.name}'"
        x, y = np.clip(self.grid.index(start), 1, np.array(areas.shape) - 2)
        chosen = areas[x - 1 : x + 2, y - 1 : y + 2].max()
        if world.is_map and chosen == areas[0, 0]:
            raise UserError(f"{place} is off the map's free cells; move it.")
        if world.clearance(start[None])[0] <= self._body_radius or not chosen:
            raise UserError(f"{place} touches an obstacle or is inside one, for {across}; move it.")
        reachable = areas == chosen
        return reachable


def _grid_over(world: World, body_radius: float) -> tuple[Grid, int]:
    # An odd number of points a cell puts one on each cell's centre.
    per_cell = min(5, int(np.ceil(CELL_M / body_radius)) | 1)
    margin = max(OPEN_MARGIN_M, body_radius + 2 * CELL_M)
    first = np.floor((world.bounds[0] - margin) / CELL_M)
    cells = np.ceil((world.bounds[1] + margin) / CELL_M) - first
    if cells.prod() * per_cell**2 > MAX_POINTS:
        size = " by ".join(f"{side:.0f}" for side in np.ptp(world.bounds, axis=0))
        raise UserError(
            f"World '{world.name}' is {size} m, past the limit of "
            f"{MAX_POINTS * (CELL_M / per_cell) ** 2:,.0f} m² for this robot. Is its unit right?"
        )
    columns, rows = (int(count) * per_cell for count in cells)
    return Grid(first * CELL_M, CELL_M / per_cell, (columns, rows)), per_cell


@lru_cache(maxsize=4)
def floor_of(world: World, body_radius: float) -> Floor:
    """Measured once for all the simulators and the report of one job."""
    return Floor(world, body_radius)

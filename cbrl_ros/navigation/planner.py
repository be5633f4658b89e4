"""The cheapest way among points, by Dijkstra's algorithm on a grid. Points are complex: x + iy.

What is unknown counts as free. An obstacle is very dear but not forbidden, so there always is a
route: where all ways seem closed, the robot goes to look again at the one that is least so.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads its parts at their first use

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile

MAX_CELLS = 250_000  # a larger area gets larger cells
NEAR_COST = 4.0  # of a metre at the least clearance, beyond the 1 that any metre costs
TIGHT_COST, TIGHT = 30.0, 0.6  # more at the least clearance, and the share of that for it to fade
BLOCKED_COST = 1500.0  # of a metre through an obstacle
OLD_ROUTE_COST = 0.8  # a share, so that the robot does not waver between two equal ways
TURNING_ROOM_S = 0.25  # a fast robot wants as much room as it covers in this time
MOVES = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])


class Clearances(NamedTuple):
    """In metres, from the middle of the robot."""

    least: float  # that the guard lets it pass at
    wanted: float  # more gains nothing
    spacing: float  # of the grid, and of remembered points

    @classmethod
    def of(cls, profile: Profile) -> "Clearances":
        half_width, blind = profile.outline.inner_radius, profile.blind_distance
        least = half_width + blind + 0.15 * (profile.penalty_distance - blind)
        room = max(1.3 * profile.penalty_distance, TURNING_ROOM_S * profile.driving_speed)
        return cls(least, profile.radius + room, least / 3)


class Plan(NamedTuple):
    points: Any  # from the start to the goal, about a cell apart
    clearance: Floats  # of each; past the wanted one, it may be too small


def plan(obstacles: Any, start: complex, goal: complex, old: Any, sizes: Clearances) -> Plan:
    """Searches round the start, the goal and the `old` route, and wider if that is not enough."""
    if line_clearance(start, np.array([goal]), obstacles)[0] >= sizes.wanted:
        line = evenly(np.array([start, goal]), sizes.spacing)
        return Plan(line, np.full(len(line), sizes.wanted))
    ends = np.concatenate([[start, goal], old])
    margin = 3 * sizes.wanted
    low, high = _box(ends)
    lowest, highest = _box(np.concatenate([ends, obstacles]))
    lowest, highest = lowest - margin, highest + margin
    while True:
        corners = np.maximum(low - margin, lowest), np.minimum(high + margin, highest)
        found = _search(obstacles, ends, *corners, sizes)
        # The robot, or its goal, may be too near to something whatever the way.
        inner = np.abs(found.points[:, None] - ends[:2]).min(axis=1) > sizes.least
        is_all = np.array_equal(corners, (lowest, highest))
        if is_all or (found.clearance[inner] >= sizes.least).all():
            return found
        margin *= 4


def line_clearance(start: complex, ends: Any, obstacles: Any) -> Any:
    """Of the straight line to each of `ends`."""
    lines, offsets = (ends - start)[:, None] + 1e-12, obstacles - start
    along = (offsets * (1 / lines)).real.clip(0, 1)
    return np.abs(offsets - along * lines).min(axis=1, initial=math.inf)


def evenly(path: Any, spacing: float) -> Any:
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    return np.interp(np.linspace(0, along[-1], 1 + math.ceil(along[-1] / spacing)), along, path)


def _box(points: Any) -> tuple[Floats, Floats]:
    places = np.array([points.real, points.imag])
    return places.min(axis=1), places.max(axis=1)


def _search(obstacles: Any, ends: Any, low: Floats, high: Floats, sizes: Clearances) -> Plan:
    cell = max(sizes.spacing, math.sqrt((high - low).prod() / MAX_CELLS))
    first = np.floor(low / cell)
    columns, rows = (np.ceil(high / cell) - first + 1).astype(int)
    corner = complex(*first) * cell
    centres = (corner + cell * (np.arange(columns)[:, None] + 1j * np.arange(rows))).ravel()

    def cells_of(points: Any) -> Any:
        x, y = (np.rint(part / cell) for part in ((points - corner).real, (points - corner).imag))
        return np.where((x >= 0) & (x < columns) & (y >= 0) & (y < rows), x * rows + y, -1)

    cells = cells_of(obstacles).astype(int)
    clearance = _clearance(obstacles[cells >= 0], cells[cells >= 0], centres, rows)
    # In large cells, a wall must still lie in one that is blocked.
    least = max(sizes.least, 0.75 * cell)
    nearness = np.maximum(sizes.wanted - clearance, 0) / (sizes.wanted - sizes.least)
    cost = 1 + NEAR_COST * nearness**3 + BLOCKED_COST * np.maximum(1 - clearance / least, 0)
    cost += TIGHT_COST * (1 - (clearance / sizes.least - 1) / TIGHT).clip(0, 1) ** 2
    start, goal, *old = cells_of(ends).astype(int)
    cost[old] *= OLD_ROUTE_COST
    neighbours, starts, lengths = _grid(columns, rows)
    graph = scipy.sparse.csr_matrix(
        ((cost[:, None] * lengths).ravel(), neighbours, starts), shape=(len(cost),) * 2
    )
    toward_goal = scipy.sparse.csgraph.dijkstra(graph, indices=goal, return_predecessors=True)[1]
    way = [start]
    while way[-1] != goal:
        way.append(toward_goal[way[-1]])
    return Plan(np.append(centres[way[:-1]], ends[1]), clearance[way])


def _clearance(obstacles: Any, cells: Any, centres: Any, rows: int) -> Floats:
    """Measured to the points themselves, which is finer than the grid."""
    if not len(cells):
        return np.full(len(centres), np.inf)
    held = np.full(len(centres), np.nan, complex)
    held[cells] = obstacles
    x, y = scipy.ndimage.distance_transform_edt(
        np.isnan(held).reshape(-1, rows), return_distances=False, return_indices=True
    )
    return np.asarray(np.abs(held[(x * rows + y).ravel()] - centres))


@lru_cache(maxsize=2)
def _grid(columns: int, rows: int) -> tuple[Any, Any, Floats]:
    """Each cell's neighbours, as a sparse matrix holds them. At the rim, some are itself."""
    x = np.clip(np.arange(columns, dtype=np.int32)[:, None, None] + MOVES[:, 0], 0, columns - 1)
    y = np.clip(np.arange(rows, dtype=np.int32)[:, None] + MOVES[:, 1], 0, rows - 1)
    neighbours = ((x * rows).astype(np.int32) + y.astype(np.int32)).ravel()
    starts = np.arange(0, len(neighbours) + 1, len(MOVES), dtype=np.int32)
    return neighbours, starts, np.hypot(*MOVES.T)

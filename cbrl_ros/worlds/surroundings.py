"""The outlines near moving points, so that a step costs no more in a world of many walls."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.outlines import Outlines

CELL_M = 0.5
CELLS_A_BLOCK = 16
MAX_CACHED = 2_000_000  # indices
FAR_EDGE = np.array([1e7, 1e7, 1.0, 0.0])  # these fill up the short rows
FAR_CIRCLE = np.array([1e7, 1e7, 0.0])


class Surroundings:
    """Rays and clearances come out as in the whole world up to `sight`, and past it never shorter.

    `whole` is one world for all the points, or a world for each.
    """

    def __init__(self, whole: Outlines | Sequence[Outlines], sight: float) -> None:
        self._sight = sight
        self._wholes = [whole] if isinstance(whole, Outlines) else list(whole)
        self._grids: dict[Outlines, tuple[_Grid, _Grid]] = {}
        self._cells: Floats = np.empty((0, 2))

    def replace(self, row: int, whole: Outlines) -> None:
        """Puts one point in another world."""
        self._wholes[row] = whole
        self._grids = {key: grids for key, grids in self._grids.items() if key in self._wholes}
        self._cells[row : row + 1] = np.nan

    def of(self, points: Floats) -> Outlines:
        """`points` (count, 2) are the same ones in each call, wherever they have got to."""
        cells = np.floor(points / CELL_M)
        if len(cells) != len(self._cells):
            self._cells = np.full_like(cells, np.nan)
            self._rows = _Rows(FAR_EDGE, len(cells)), _Rows(FAR_CIRCLE, len(cells))
        moved = (cells != self._cells).nonzero()[0]
        if len(moved):
            self._cells = cells
            for row in set(moved.tolist()):
                grids = self._grids_of(self._wholes[row % len(self._wholes)])
                cell = cells[row].tolist()
                for rows, grid in zip(self._rows, grids, strict=True):
                    if grid.shapes.size or rows.counts[row]:
                        rows.put(row, grid.near(*cell))
            self._near = Outlines(self._rows[0].filled, self._rows[1].filled)
        return self._near

    def _grids_of(self, whole: Outlines) -> "tuple[_Grid, _Grid]":
        if whole not in self._grids:
            sides, circles = whole.edges[:, 0], whole.circles[:, 0]
            self._grids[whole] = (
                _Grid(sides, sides[:2] + sides[2:] / 2, np.abs(sides[2:]) / 2, self._sight),
                _Grid(circles, circles[:2], circles[[2, 2]], self._sight),
            )
        return self._grids[whole]


class _Grid:
    """The shapes in sight of each cell, sought among those of its block when first asked for."""

    def __init__(self, shapes: Floats, centres: Floats, half_sizes: Floats, sight: float) -> None:
        self.shapes, self._centres, self._half_sizes = shapes, centres, half_sizes
        self._sight = sight
        self._found: dict[tuple[float, float, float], np.ndarray] = {}
        self._cached = 0

    def near(self, column: float, row: float) -> Floats:
        return self.shapes.take(self._indices(column, row, CELL_M), axis=1)

    def _indices(self, column: float, row: float, side: float) -> np.ndarray:
        found = self._found.get((column, row, side))
        if found is None:
            if side == CELL_M:
                block = column // CELLS_A_BLOCK, row // CELLS_A_BLOCK, side * CELLS_A_BLOCK
                among = self._indices(*block)
            else:
                among = np.arange(self.shapes.shape[1])
            middle = (np.array([[column], [row]]) + 0.5) * side
            apart = np.abs(self._centres.take(among, axis=1) - middle)
            gaps = np.maximum(apart - self._half_sizes.take(among, axis=1) - side / 2, 0)
            found = among[gaps[0] ** 2 + gaps[1] ** 2 <= self._sight**2]
            if self._cached > MAX_CACHED:
                self._found, self._cached = {}, 0
            self._found[column, row, side] = found
            self._cached += len(found) + 50
        return found


class _Rows:
    """A row of shapes for each point, all as long as the longest."""

    def __init__(self, filler: Floats, count: int) -> None:
        self._filler = filler[:, None]
        self._shapes: Floats = np.empty((len(filler), count, 0))
        self.counts = [0] * count

    @property
    def filled(self) -> Floats:
        return self._shapes[..., : max(self.counts)].copy()

    def put(self, row: int, shapes: Floats) -> None:
        count = shapes.shape[1]
        if count > self._shapes.shape[2]:
            more = np.broadcast_to(self._filler[..., None], (*self._shapes.shape[:2], count))
            self._shapes = np.concatenate([self._shapes, more], axis=2)
        self._shapes[:, row, :count] = shapes
        if count < self.counts[row]:
            self._shapes[:, row, count : self.counts[row]] = self._filler
        self.counts[row] = count

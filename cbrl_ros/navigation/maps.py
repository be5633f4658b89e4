"""An occupancy map as points to plan among."""

from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.worlds.occupancy import read_map


def map_points(occupied: Flags, resolution: float, origin: Floats) -> Any:
    """The middles, x + iy, of the cells at the edge of each obstacle. `origin` is x, y and yaw."""
    edge = occupied.copy()
    edge[1:-1, 1:-1] &= ~(
        occupied[:-2, 1:-1] & occupied[2:, 1:-1] & occupied[1:-1, :-2] & occupied[1:-1, 2:]
    )
    y, x = np.divmod(np.flatnonzero(edge), edge.shape[1])
    return complex(*origin[:2]) + resolution * (x + 0.5 + 1j * (y + 0.5)) * np.exp(1j * origin[2])


def read_map_points(path: str | Path) -> Any:
    grid = read_map(Path(path).expanduser())
    return map_points(grid.occupied, grid.resolution, grid.origin)

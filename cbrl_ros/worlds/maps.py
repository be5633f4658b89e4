"""An occupancy map as a world: all that is not known to be free is a wall."""

from pathlib import Path

import numpy as np
import scipy
import shapely
from contourpy import contour_generator

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.errors import UserError
from cbrl_ros.worlds.meshes import rings_of
from cbrl_ros.worlds.occupancy import UNKNOWN, OccupancyMap, read_map
from cbrl_ros.worlds.world import World, placed

MAX_WALL_SIDES = 4_000_000  # of cells
MARGIN_CELLS = 3
LARGEST_GAP_M2 = 0.1
LEVEL = 0.499  # below a half, so that cells which touch at a corner make one wall
GREY_IS_FREE = (
    "With this free_thresh, Nav2 takes the map's grey, unknown cells for free. Here they are "
    "walls. Set free_thresh to 0.196 to have the same in Nav2."
)


def map_world(path: Path) -> World:
    grid = read_map(path)
    blocked = grid.occupied | _unknown(grid)
    rows, columns = (np.flatnonzero(~blocked.all(axis=axis)) for axis in (1, 0))
    if not len(rows):
        raise UserError(f"{path} has no free cell; check its negate and free_thresh.")
    low = np.maximum([columns[0] - MARGIN_CELLS, rows[0] - MARGIN_CELLS], 0)
    high = np.minimum(np.add([columns[-1], rows[-1]], MARGIN_CELLS + 1), blocked.shape[::-1])
    blocked = np.pad(blocked[low[1] : high[1], low[0] : high[0]], 1)
    if sum(np.count_nonzero(np.diff(blocked, axis=axis)) for axis in (0, 1)) > MAX_WALL_SIDES:
        raise UserError(f"The walls of {path} pass the limit of {MAX_WALL_SIDES:,} cell sides.")
    rings = [ring + low - 0.5 for ring in outlines_of(blocked)]
    rings += rings_of(shapely.box(*low - 1, *high + 1) - shapely.box(*low, *high))
    return World(
        path.stem,
        tuple(placed(ring * grid.resolution, *grid.origin) for ring in rings),
        path=path,
        files=grid.files,
        is_map=True,
        remarks=(GREY_IS_FREE,) if grid.saved_as_unknown.any() else (),
    )


def _unknown(grid: OccupancyMap) -> Flags:
    """Without the specks that lie in the open, between two beams of the scanner."""
    unknown = (grid.cells == UNKNOWN) | grid.saved_as_unknown
    patches, count = scipy.ndimage.label(unknown, np.ones((3, 3)))
    is_kept = (
        np.bincount(patches[unknown], minlength=count + 1) * grid.resolution**2 > LARGEST_GAP_M2
    )
    is_kept[patches[scipy.ndimage.maximum_filter(grid.occupied, 3, mode="constant", cval=True)]] = (
        True
    )
    is_kept[0] = False
    kept: Flags = is_kept[patches]
    return kept


def outlines_of(blocked: Flags) -> list[Floats]:
    """Through the middles of the cells' sides, so that a slanting wall is no staircase."""
    filled = contour_generator(z=blocked, fill_type="ChunkCombinedOffsetOffset").filled(LEVEL, 2)
    points, *offsets = (part[0] for part in filled)
    if points is None:
        return []
    shapes = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON,
        np.round(2 * np.asarray(points, float)) / 2,
        [np.asarray(part, np.int64) for part in offsets],
    )
    return rings_of(shapely.simplify(shapes, 0.01, preserve_topology=False))

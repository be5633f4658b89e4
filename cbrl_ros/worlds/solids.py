"""Boxes, cylinders and spheres in space, and their outlines between two heights."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, Protocol

import numpy as np
import scipy

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.world import placed

LEVEL = 1e-6  # a tilt whose cosine is this near 1 is no tilt
LOWEST_STOREY_M = 0.5
LOWEST_ROOF_M = 1.8
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_BOX = np.array(list(product((-0.5, 0.5), repeat=3)))
_PRISM = np.array([(np.cos(a) / 2, np.sin(a) / 2, z) for a in _ANGLES for z in (-0.5, 0.5)])
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


class Shape(Protocol):
    """A `Solid`, a `Mesh` or a `Copy` of one."""

    @property
    def centre(self) -> Floats: ...

    @property
    def bounds(self) -> Floats: ...

    def level_tops(self) -> Floats: ...

    def sloping_area(self, below: float) -> float: ...

    def outlines(self, low: float, high: float) -> list[Floats]: ...


@dataclass(frozen=True, eq=False)
class Solid:
    kind: Literal["box", "cylinder", "sphere"]
    size: Floats  # along its own three axes
    transform: Floats

    @property
    def centre(self) -> Floats:
        return self.transform[:3, 3]

    @property
    def is_upright(self) -> bool:
        return bool(abs(self.transform[2, 2]) > 1 - LEVEL)

    @cached_property
    def corners(self) -> Floats:
        """A cylinder's are those of a 32-sided prism, and a sphere's those of a cube around it."""
        corners = (_PRISM if self.kind == "cylinder" else _BOX) * self.size
        turned = corners if self.kind == "sphere" else corners @ self.transform[:3, :3].T
        return turned + self.centre

    @cached_property
    def bounds(self) -> Floats:
        return np.array([self.corners.min(axis=0), self.corners.max(axis=0)])

    @property
    def is_slab(self) -> bool:
        return self.is_upright and bool(4 * self.size[2] < self.size[:2].min())

    def level_tops(self) -> Floats:
        """Rows of (height, area), for what could be a piece of floor."""
        return np.array([[self.bounds[1, 2], self.size[:2].prod()]])[: int(self.is_slab)]

    def sloping_area(self, below: float) -> float:
        return 0.0

    def outlines(self, low: float, high: float) -> list[Floats]:
        outline = self.outline(low, high)
        return [] if outline is None else [outline]

    def outline(self, low: float, high: float) -> Floats | None:
        """The part between two heights, from above: a polygon, or a circle (x, y, radius)."""
        if self.bounds[1, 2] <= low or self.bounds[0, 2] >= high:
            return None
        x, y, z = self.centre
        radius = self.size[0] / 2
        if self.kind == "sphere":
            return np.array([x, y, np.sqrt(max(radius**2 - (np.clip(z, low, high) - z) ** 2, 0))])
        if not self.is_upright:
            return _sliced(self.corners, low, high)
        if self.kind == "cylinder":
            return np.array([x, y, radius])
        corners: Floats = (_SQUARE * self.size[:2]) @ self.transform[:2, :2].T + self.centre[:2]
        return corners if self.transform[2, 2] > 0 else corners[::-1]


@dataclass(frozen=True, eq=False)
class Copy:
    """A shape whose outlines are polygons, moved over the floor to a pose (x, y, yaw)."""

    original: Shape
    pose: Floats

    @property
    def centre(self) -> Floats:
        centre: Floats = self.bounds.mean(axis=0)
        return centre

    @cached_property
    def bounds(self) -> Floats:
        low, high = self.original.bounds
        corners = placed((low + high)[:2] / 2 + _SQUARE * (high - low)[:2], *self.pose)
        return np.array([[*corners.min(axis=0), low[2]], [*corners.max(axis=0), high[2]]])

    def level_tops(self) -> Floats:
        return self.original.level_tops()

    def sloping_area(self, below: float) -> float:
        return self.original.sloping_area(below)

    def outlines(self, low: float, high: float) -> list[Floats]:
        return [placed(ring, *self.pose) for ring in self.original.outlines(low, high)]


def floor_height(solids: list[Shape], plane: float | None) -> float:
    """The top of what the rest of the world stands on: slabs or a mesh, a plane, or else z = 0."""
    heights = [] if plane is None else [plane]
    if solids:
        centres = np.array([solid.centre[:2] for solid in solids])
        bounds = np.array([solid.bounds for solid in solids])
        is_under_all = (bounds[:, 0, :2] <= centres.min(axis=0)).all(axis=1)
        is_under_all &= (bounds[:, 1, :2] >= centres.max(axis=0)).all(axis=1)
        levels = [
            solid.bounds[1, 2]
            for solid, is_under in zip(solids, is_under_all, strict=True)
            if is_under and isinstance(solid, Solid) and solid.is_slab
        ]
        wide = _wide_levels(solids, area_under(solids) / 2)
        tops = np.sort(bounds[:, 1, 2])

        def bears_most(level: float) -> bool:
            return bool(2 * np.searchsorted(tops, level + 0.01) <= len(tops))

        heights += filter(bears_most, levels)
        wide = [level for level in wide if bears_most(level)]
        # Above the lowest storey, a wide level is a ceiling or another storey.
        heights += [z for z in wide if z < max([min(wide), *heights]) + LOWEST_STOREY_M]
    return float(max(heights, default=0.0))


def is_terrain(solid: Shape, floor: float, world_area: float) -> bool:
    """Whether it is uneven ground under much of the world. A roof slopes too, but higher up."""
    length, width, height = np.ptp(solid.bounds, axis=0)
    is_wide = length * width > world_area / 2 and 5 * height < min(length, width)
    return bool(is_wide and solid.sloping_area(floor + LOWEST_ROOF_M) > world_area / 4)


def area_under(solids: list[Shape]) -> float:
    corners = np.reshape([solid.bounds for solid in solids], (-1, 3))
    return float(np.ptp(corners, axis=0)[:2].prod()) if solids else 0.0


def _wide_levels(solids: list[Shape], least_area: float) -> list[float]:
    heights, areas = np.vstack([solid.level_tops() for solid in solids]).T
    levels, which = np.unique(heights.round(3), return_inverse=True)
    return list(levels[np.bincount(which, areas, len(levels)) >= least_area])


def _sliced(corners: Floats, low: float, high: float) -> Floats | None:
    """A convex solid's slice is the hull of its corners within, and of its chords' crossings."""
    points = [corners[(corners[:, 2] >= low) & (corners[:, 2] <= high)]]
    for height in (low, high):
        below, above = corners[corners[:, 2] < height, None], corners[corners[:, 2] > height]
        share = (height - below[..., 2:]) / (above[:, 2:] - below[..., 2:])
        points.append((below + share * (above - below)).reshape(-1, 3))
    flat = np.vstack(points)[:, :2].round(9)
    try:
        hull: Floats = flat[scipy.spatial.ConvexHull(flat).vertices]
    except scipy.spatial.QhullError:  # an edge or a corner only grazes the slice
        return None
    return hull

"""Boxes, cylinders and spheres in space, and their outlines between two heights."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from cbrl_ros.arrays import Floats

LEVEL = 1e-6  # a tilt whose cosine is this near 1 is no tilt
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_BOX = np.array(list(product((-0.5, 0.5), repeat=3)))
_PRISM = np.array([(np.cos(a) / 2, np.sin(a) / 2, z) for a in _ANGLES for z in (-0.5, 0.5)])
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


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


def floor_height(solids: list[Solid], ground: float) -> float:
    """The top of the highest slab that the rest of the world stands on, or else `ground`."""
    if not solids:
        return ground
    centres = np.array([solid.centre[:2] for solid in solids])
    low, high = centres.min(axis=0), centres.max(axis=0)
    tops = np.sort([solid.bounds[1, 2] for solid in solids])
    heights = []
    for solid in solids:
        start, end = solid.bounds
        is_slab = solid.is_upright and 4 * solid.size[2] < solid.size[:2].min()
        if is_slab and (start[:2] <= low).all() and (end[:2] >= high).all():
            higher = len(tops) - np.searchsorted(tops, end[2] + 0.01)
            if 2 * higher >= len(tops):
                heights.append(float(end[2]))
    return max([ground, *heights])


def _sliced(corners: Floats, low: float, high: float) -> Floats | None:
    """A convex solid's slice is the hull of its corners within, and of its chords' crossings."""
    points = [corners[(corners[:, 2] >= low) & (corners[:, 2] <= high)]]
    for height in (low, high):
        below, above = corners[corners[:, 2] < height, None], corners[corners[:, 2] > height]
        share = (height - below[..., 2:]) / (above[:, 2:] - below[..., 2:])
        points.append((below + share * (above - below)).reshape(-1, 3))
    flat = np.vstack(points)[:, :2].round(9)
    try:
        hull: Floats = flat[ConvexHull(flat).vertices]
    except QhullError:  # an edge or a corner only grazes the slice
        return None
    return hull

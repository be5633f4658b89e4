"""Triangles in space, and their outlines between two heights."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from cbrl_ros.arrays import Floats

SKIN_M = 0.0002  # half the thickness that a sheet is given, and the error of an outline
SMALLEST_HOLLOW_M2 = 0.01
LEVEL_SLOPE = 0.02


@dataclass(frozen=True, eq=False)
class Mesh:
    """It need not be closed, and only what it encloses depends on which way its faces look."""

    triangles: Floats  # (count, 3 corners, (x, y, z))
    _cuts: dict[tuple[float, float], list[Floats]] = field(default_factory=dict)

    @cached_property
    def bounds(self) -> Floats:
        return np.array([self.triangles.min(axis=(0, 1)), self.triangles.max(axis=(0, 1))])

    @property
    def centre(self) -> Floats:
        centre: Floats = self.bounds.mean(axis=0)
        return centre

    def level_tops(self) -> Floats:
        """Rows of (height, area), for the level faces that look up."""
        return self._level_tops

    @cached_property
    def _level_tops(self) -> Floats:
        normals = _normals(self.triangles)
        level = np.hypot(normals[:, 0], normals[:, 1]) < LEVEL_SLOPE * normals[:, 2]
        heights, which = np.unique(
            self.triangles[level, :, 2].max(axis=1).round(3), return_inverse=True
        )
        return np.column_stack([heights, np.bincount(which, normals[level, 2] / 2, len(heights))])

    def sloping_area(self, below: float) -> float:
        """From above, of the faces under a height that look up and are not level."""
        normals = _normals(self.triangles[self.triangles[..., 2].max(axis=1) < below])
        sideways, up = np.hypot(normals[:, 0], normals[:, 1]), normals[:, 2]
        return float(up[(sideways >= LEVEL_SLOPE * up) & (sideways < up)].sum() / 2)

    def outlines(self, low: float, high: float) -> list[Floats]:
        """The part between two heights, from above, as the polygons of a `World`."""
        if (low, high) not in self._cuts:
            self._cuts[low, high] = self._cut(low, high)
        return self._cuts[low, high]

    def _cut(self, low: float, high: float) -> list[Floats]:
        heights = self.triangles[..., 2]
        triangles = self.triangles[(heights.max(axis=1) > low) & (heights.min(axis=1) < high)]
        if not len(triangles):
            return []
        lines = [_section(triangles, height) for height in {low, high}]
        areas = np.empty(0, object)
        if low < high:
            normals = _normals(triangles)
            upright = np.abs(normals[:, 2]) <= 1e-4 * np.linalg.norm(normals, axis=1)
            areas = _shadows(triangles[~upright], low, high)
            sides = _sides(triangles[upright]).reshape(-1, 2, 3)
            lines.append(sides[((sides[..., 2] > low) & (sides[..., 2] < high)).all(axis=1), :, :2])
        shadow = shapely.union_all(areas).simplify(SKIN_M / 2)
        parts = np.append(_joined(np.vstack(lines)), shapely.get_parts(shadow))
        skin = shapely.buffer(parts, SKIN_M, cap_style="square", join_style="mitre", mitre_limit=2)
        return rings_of(self._filled(shapely.union_all(skin), triangles, low).simplify(SKIN_M / 2))

    def _filled(self, outline: Any, cut: Floats, height: float) -> Any:
        """A hollow is solid if the mesh's faces shut it in, both beside it and above it."""
        if outline.is_empty:
            return outline
        everything = outline.envelope.buffer(1.0, join_style="mitre")
        spaces = shapely.get_parts(everything.difference(outline))
        spaces = np.delete(spaces, shapely.bounds(spaces)[:, 0].argmin())
        beside, above = _Crossings(np.roll(cut, -1, axis=2)), _Crossings(self.triangles)
        solid = []
        for space in spaces:
            # The offsets keep the point off the edges between triangles.
            x, y = shapely.get_coordinates(space.point_on_surface())[0] + [1.3e-6, 0.7e-6]
            z = height + 1.1e-6
            if space.area < SMALLEST_HOLLOW_M2 or (beside.shut(y, z, x) and above.shut(x, y, z)):
                solid.append(space)
        return shapely.union_all([outline, *solid])


class _Crossings:
    """Counts the faces that a ray along the third axis leaves by, less those that it enters by."""

    def __init__(self, triangles: Floats) -> None:
        self._triangles = triangles

    @cached_property
    def _spans(self) -> tuple[Floats, Floats]:
        return self._triangles[..., 0].min(axis=1), self._triangles[..., 0].max(axis=1)

    def shut(self, *point: float) -> bool:
        low, high = self._spans
        corners = self._triangles[(low <= point[0]) & (high >= point[0])] - point
        weights = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))[..., 2]
        facing = (weights > 0).all(axis=1).astype(int) - (weights < 0).all(axis=1)
        ahead = (weights * corners[..., 2]).sum(axis=1) * facing > 0
        return bool(facing[ahead].sum() > 0)


def rings_of(shapes: Any) -> list[Floats]:
    """Shapely's polygons as those of a `World`."""
    parts = shapely.get_parts(shapes)
    rings = shapely.get_rings(shapely.orient_polygons(parts[shapely.area(parts) > 0]))
    ends = shapely.get_num_coordinates(rings).cumsum()
    return [ring[:-1] for ring in np.split(shapely.get_coordinates(rings), ends)[:-1]]


def area_within(rings: Iterable[Floats]) -> Any:
    """What lies inside an odd number of the rings, as with SDF's polylines."""
    area = shapely.Polygon()
    for ring in rings:
        area ^= shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
    return area


def shapes_of(polygons: Iterable[Floats]) -> list[Any]:
    """The inverse of `rings_of`."""
    groups: list[list[Any]] = []
    for ring in map(shapely.LinearRing, polygons):
        if ring.is_ccw or not groups:
            groups.append([])
        groups[-1].append(ring)
    return [shapely.Polygon(outside, holes) for outside, *holes in groups]


def extruded(shapes: Any, height: float) -> Floats:
    """The triangles of upright prisms that stand on z = 0."""
    sides = [np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings_of(shapes)]
    walls = np.vstack([np.empty((0, 2, 2)), *sides])
    lids = np.reshape(rings_of(shapely.constrained_delaunay_triangles(shapes)), (-1, 3, 2))
    faces: list[tuple[Floats, list[float]]] = [
        (walls[:, [0, 1, 1]], [0, 0, height]),
        (walls[:, [0, 1, 0]], [0, height, height]),
        (lids, [height] * 3),
        (lids[:, ::-1], [0] * 3),
    ]
    return np.vstack([np.dstack([flat, np.tile(z, (len(flat), 1))]) for flat, z in faces])


def _normals(triangles: Floats) -> Floats:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _sides(triangles: Floats) -> Floats:
    return np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2)


def _crossings(triangles: Floats, height: float) -> tuple[Floats, np.ndarray]:
    """For each of the three sides, its point at `height`, and whether it has one."""
    sides = _sides(triangles)
    # From the lower end, so that both triangles at a side get the very same point.
    sides = np.where(sides[..., :1, 2:] > sides[..., 1:, 2:], sides[..., ::-1, :], sides)
    lower, upper = sides[..., 0, :], sides[..., 1, :]
    crosses = (lower[..., 2] <= height) & (upper[..., 2] > height)
    share = (height - lower[..., 2]) / np.where(crosses, upper[..., 2] - lower[..., 2], 1)
    return (lower + share[..., None] * (upper - lower))[..., :2], crosses


def _section(triangles: Floats, height: float) -> Floats:
    points, crosses = _crossings(triangles, height)
    section: Floats = points[crosses].reshape(-1, 2, 2)
    return section


def _shadows(triangles: Floats, low: float, high: float) -> np.ndarray:
    """A triangle's part is the hull of its corners within, and of its sides' crossings."""
    within = (triangles[..., 2] >= low) & (triangles[..., 2] <= high)
    found = [(triangles[..., :2], within), _crossings(triangles, low), _crossings(triangles, high)]
    points, valid = (np.concatenate(part, axis=1) for part in zip(*found, strict=True))
    first = points[np.arange(len(points)), valid.argmax(axis=1), None]
    points = np.where(valid[..., None], points, first).round(6)
    hulls: np.ndarray = shapely.convex_hull(shapely.linestrings(points))
    return hulls[shapely.area(hulls) > 0]


def _joined(segments: Floats) -> np.ndarray:
    ends = np.unique(np.sort(segments.round(6) @ [1, 1j], axis=1), axis=0)
    ends = ends[ends[:, 0] != ends[:, 1]]
    if not len(ends):
        return np.empty(0, object)
    lines = shapely.multilinestrings(shapely.linestrings(ends.real, ends.imag))
    joined: np.ndarray = shapely.simplify(shapely.get_parts(shapely.line_merge(lines)), SKIN_M / 2)
    return joined

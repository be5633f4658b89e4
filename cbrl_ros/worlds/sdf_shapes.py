"""SDF's <geometry>, as solids."""

import os
from pathlib import Path
from reprlib import repr as short_repr
from xml.etree.ElementTree import Element

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.mesh_files import MeshFiles, UnreadableMeshError, transformed
from cbrl_ros.worlds.sdf_document import is_true, mistake, numbers, text_of
from cbrl_ros.worlds.solids import Copy, Shape, Solid
from cbrl_ros.worlds.world import placed

MIN_SIZE_M = 1e-6
MAX_POLYLINES = 1000  # in one <geometry>
ROUND_KINDS = ("capsule", "ellipsoid", "cone")


def shape_of(part: Element) -> Element:
    shapes = part.findall("geometry/*")
    if len(shapes) != 1 and {shape.tag for shape in shapes} != {"polyline"}:
        raise mistake(part, f"a <{part.tag}> needs a <geometry> with one shape in it.")
    return shapes[0]


def simple_solid(shape: Element, transform: Floats) -> Solid | None:
    if shape.tag == "box":
        return Solid("box", np.array(_lengths(shape, "size", 3)), transform)
    if shape.tag == "cylinder":
        size = [2 * _lengths(shape, "radius")[0]] * 2 + _lengths(shape, "length")
        return Solid("cylinder", np.array(size), transform)
    if shape.tag == "sphere":
        return Solid("sphere", np.full(3, 2 * _lengths(shape, "radius")[0]), transform)
    return None


class ShapeReader:
    """Copies of a mesh that differ only in place and heading are cut once."""

    def __init__(self) -> None:
        self.meshes = MeshFiles()
        self._upright: dict[tuple[str, bytes], Shape] = {}

    def read(self, part: Element, transform: Floats) -> Shape:
        """The shape of a <collision> or a <visual>. Raises UnreadableMeshError."""
        if solid := simple_solid(shape_of(part), transform):
            return solid

        from cbrl_ros.worlds.meshes import Mesh

        heading = transform[:2, np.hypot(*transform[:2, :2]).argmax()]
        pose = np.array([*transform[:2, 3], np.arctan2(heading[1], heading[0])])
        rest = transform.copy()
        rest[:2, :3], rest[:2, 3] = placed(transform[:2, :3].T, 0, 0, -pose[2]).T, 0
        written = repr(
            [(e.tag, e.text) for shape in part.findall("geometry/*") for e in shape.iter()]
        )
        key = written, (rest.round(9) + 0.0).tobytes()
        if key not in self._upright:
            self._upright[key] = Mesh(transformed(self._triangles(part), rest))
        return Copy(self._upright[key], pose)

    def _triangles(self, part: Element) -> Floats:
        shape = shape_of(part)
        if shape.tag == "mesh":
            return _mesh(shape, self.meshes)
        if shape.tag == "polyline":
            return _polylines(part.findall("geometry/polyline"))
        if shape.tag in ROUND_KINDS:
            return _round(shape)
        raise UnreadableMeshError(f"a <{shape.tag}>, which is not read")


def _mesh(shape: Element, meshes: MeshFiles) -> Floats:
    uri = text_of(shape, "uri")
    if not (os.path.isabs(uri) and os.path.isfile(uri)):  # noqa: PTH113, PTH117
        raise UnreadableMeshError(not_found("mesh", uri))
    triangles = meshes.triangles(Path(uri), text_of(shape, "submesh/name"))
    if is_true(shape.findtext("submesh/center")):
        triangles = triangles - (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
    scale = shape.find("scale")
    return transformed(
        triangles, np.diag([*(numbers(scale, 3) if scale is not None else [1] * 3), 1])
    )


def not_found(kind: str, uri: str) -> str:
    if uri.startswith(("http://", "https://")):
        return f"a {kind} that is not in the Fuel cache; get it with gz fuel download -u ADDRESS"
    return f"a {kind} that was not found; source its package, or add to GZ_SIM_RESOURCE_PATH"


def _polylines(polylines: list[Element]) -> Floats:
    from cbrl_ros.worlds.meshes import area_within, extruded

    if len(polylines) > MAX_POLYLINES:
        raise mistake(polylines[0], f"past the limit of {MAX_POLYLINES} polylines in a geometry.")
    rings = [np.array([numbers(p, 2) for p in line.findall("point")]) for line in polylines]
    # As in Gazebo, the first gives the height of all.
    height = 1.0 if polylines[0].find("height") is None else _lengths(polylines[0], "height")[0]
    area = area_within(ring for ring in rings if len(ring) > 2)
    if area.is_empty:
        raise UnreadableMeshError("a <polyline> that encloses nothing")
    return extruded(area, height)


def _round(shape: Element) -> Floats:
    """Its side, as radii at heights, turned about the z axis."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, 24)
    radii, heights, stretch = np.cos(angles), np.sin(angles), np.ones(3)
    if shape.tag == "ellipsoid":
        stretch = np.array(_lengths(shape, "radii", 3))
    else:
        [radius], [length] = _lengths(shape, "radius"), _lengths(shape, "length")
        radii, heights = radius * radii, radius * heights + np.sign(heights) * length / 2
        if shape.tag == "cone":
            radii, heights = np.array([0, radius, 0]), np.array([-0.5, -0.5, 0.5]) * length
    flat = radii[:, None] * np.exp(2j * np.pi * (np.arange(33) % 32) / 32)
    grid = np.stack(np.broadcast_arrays(flat.real, flat.imag, heights[:, None]), axis=-1) * stretch
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def _lengths(shape: Element, tag: str, count: int = 1) -> list[float]:
    element = shape.find(tag)
    if element is None:
        raise mistake(shape, f"this <{shape.tag}> has no <{tag}>; add one.")
    values = numbers(element, count)
    if min(values) < MIN_SIZE_M:
        raise mistake(element, f"<{tag}> is {short_repr(values)}; a length must be above zero.")
    return values

"""Reads the obstacles of an SDF world: all collision geometry at the height of a robot's body."""

from pathlib import Path
from reprlib import repr as short_repr
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.worlds.sdf_document import mistake, numbers, read_document, text_of
from cbrl_ros.worlds.sdf_frames import Scope, read_pose
from cbrl_ros.worlds.solids import LEVEL, Solid, floor_height
from cbrl_ros.worlds.world import World

BODY_BOTTOM_M = 0.005
BODY_TOP_M = 0.07
MIN_SIZE_M = 1e-6
MAX_SHAPES = 10_000
START_FRAME = "start"

# Any other child is reported, as it may be an actor, a population or a misspelt <pose>.
UNDERSTOOD = {
    parent: set(children.split())
    for parent, children in {
        "world": "model frame joint include light plugin physics gravity magnetic_field wind scene "
        "atmosphere gui audio spherical_coordinates state",
        "model": "model frame joint include link pose static self_collide allow_auto_disable "
        "enable_wind plugin gripper scale",
        "link": "collision visual pose frame inertial gravity kinematic self_collide enable_wind "
        "must_be_base_link velocity_decay sensor light projector battery particle_emitter "
        "audio_sink audio_source",
        "collision": "geometry pose frame surface max_contacts laser_retro density "
        "auto_inertia_params",
    }.items()
}


class SdfWorld(NamedTuple):
    world: World
    document: Element
    floor_height: float
    has_plane: bool


def read_sdf(path: Path) -> SdfWorld:
    document, files = read_document(path)
    [root] = document.findall("world")
    scope, survey = Scope(root), _Survey()
    try:
        survey.visit(root, scope, np.eye(4), "")
        start = _start_pose(root, scope)
    except RecursionError:
        raise UserError(f"{path} chains too many frames; place more of them directly.") from None

    floor = floor_height(survey.solids, max(survey.planes, default=0.0))
    band = (floor + BODY_BOTTOM_M, floor + BODY_TOP_M)
    outlines = [shape for solid in survey.solids if (shape := solid.outline(*band)) is not None]
    unused = survey.unused + _moved_by_state(root)
    unused += [
        f"{name} (a visual with no collision)"
        for name, solids in survey.ghosts.items()
        if any(solid is None or solid.outline(*band) is not None for solid in solids)
    ]
    if not outlines:
        left_out = f" Left out: {', '.join(unused[:3])}." if unused else ""
        raise UserError(
            f"{path} has no obstacle between {BODY_BOTTOM_M:g} and {BODY_TOP_M:g} m above its "
            f"floor; add a box or a cylinder as a <collision>.{left_out}"
        )
    polygons = tuple(shape for shape in outlines if shape.ndim == 2)
    circles = np.array([shape for shape in outlines if shape.ndim == 1]).reshape(-1, 3)
    world = World(path.stem, polygons, circles, start, path, tuple(unused), files)
    return SdfWorld(world, document, floor, floor in survey.planes)


class _Survey:
    """Walks a world, and sorts all of its geometry."""

    def __init__(self) -> None:
        self.solids: list[Solid] = []
        self.planes: list[float] = []
        self.ghosts: dict[str, list[Solid | None]] = {}
        self.unused: list[str] = []

    def visit(self, element: Element, scope: Scope, origin: Floats, prefix: str) -> None:
        self._note_strangers(element, prefix.removesuffix("::") or "the world")
        for include in element.findall("include"):
            name = text_of(include, "name") or text_of(include, "uri")
            self.unused.append(f"{prefix}{name} (a model that would have to be downloaded)")
        for link in element.findall("link") if element.tag == "model" else []:
            self._visit_link(link, scope, origin, prefix + link.get("name", "link"))
        for model, inner in scope.inner.items():
            name = model.get("name", "model")
            self.visit(model, inner, origin @ scope.place(model), f"{prefix}{name}::")

    def _visit_link(self, link: Element, scope: Scope, origin: Floats, name: str) -> None:
        self._note_strangers(link, name)
        collisions = link.findall("collision")
        for collision in collisions:
            part = f"{name}::{collision.get('name', 'collision')}"
            self._note_strangers(collision, part)
            self._add(_shape_of(collision), origin @ scope.place(collision, link), part)
        for visual in [] if collisions else link.findall("visual"):
            shape = _shape_of(visual)
            if shape.tag not in ("plane", "empty"):
                solid = _solid(shape, origin @ scope.place(visual, link))
                self.ghosts.setdefault(name, []).append(solid)

    def _add(self, shape: Element, transform: Floats, name: str) -> None:
        if solid := _solid(shape, transform):
            self.solids.append(solid)
            if len(self.solids) > MAX_SHAPES:
                raise mistake(shape, f"the world has more than the limit of {MAX_SHAPES:,} shapes.")
        elif shape.tag == "plane":
            given = shape.find("normal")
            normal = transform[:3, :3] @ (numbers(given, 3) if given is not None else [0, 0, 1])
            if normal[2] > (1 - LEVEL) * np.linalg.norm(normal):
                self.planes.append(float(transform[2, 3]))
            else:
                self.unused.append(f"{name} (a plane that is not a level floor)")
        elif shape.tag != "empty":
            self.unused.append(f"{name} (<{shape.tag}> is not a box, cylinder or sphere)")

    def _note_strangers(self, element: Element, name: str) -> None:
        self.unused += [
            f"<{child.tag}> in {name} (an element that is not read)"
            for child in element
            if child.tag not in UNDERSTOOD[element.tag] and ":" not in child.tag
        ]


def _shape_of(part: Element) -> Element:
    shapes = part.findall("geometry/*")
    if len(shapes) != 1 and {shape.tag for shape in shapes} != {"polyline"}:
        raise mistake(part, f"a <{part.tag}> needs a <geometry> with one shape in it.")
    return shapes[0]


def _solid(shape: Element, transform: Floats) -> Solid | None:
    if shape.tag == "box":
        return Solid("box", np.array(_lengths(shape, "size", 3)), transform)
    if shape.tag == "cylinder":
        size = [2 * _lengths(shape, "radius")[0]] * 2 + _lengths(shape, "length")
        return Solid("cylinder", np.array(size), transform)
    if shape.tag == "sphere":
        return Solid("sphere", np.full(3, 2 * _lengths(shape, "radius")[0]), transform)
    return None


def _lengths(shape: Element, tag: str, count: int = 1) -> list[float]:
    element = shape.find(tag)
    if element is None:
        raise mistake(shape, f"this <{shape.tag}> has no <{tag}>; add one.")
    values = numbers(element, count)
    if min(values) < MIN_SIZE_M:
        raise mistake(element, f"<{tag}> is {short_repr(values)}; a length must be above zero.")
    return values


def _start_pose(root: Element, scope: Scope) -> Floats | None:
    frame = root.find(f"frame[@name='{START_FRAME}']")
    if frame is None:
        return None
    transform = scope.place(frame)
    return np.array([*transform[:2, 3], np.arctan2(transform[1, 0], transform[0, 0])])


def _moved_by_state(root: Element) -> list[str]:
    """Gazebo Classic saved moved and scaled models in <state>, which today's Gazebo ignores."""

    def layout(model: Element) -> Floats:
        pose, scale = model.find("pose"), model.find("scale")
        placed = np.eye(4) if pose is None else read_pose(pose)
        return np.append(placed, [1, 1, 1] if scale is None else numbers(scale, 3))

    models = {model.get("name"): model for model in root.findall("model")}
    return [
        f"<state> of {saved.get('name')} (the pose and size in its <model> are used)"
        for saved in root.findall("state/model")
        if saved.get("name") not in models
        or not np.allclose(layout(saved), layout(models[saved.get("name")]), atol=1e-3)
    ]

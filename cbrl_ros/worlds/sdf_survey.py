"""Walks an SDF world, and sorts all of its parts into those that can be used and the rest."""

from collections import Counter
from xml.etree.ElementTree import Element

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.mesh_files import UnreadableMeshError
from cbrl_ros.worlds.sdf_document import mistake, numbers, text_of
from cbrl_ros.worlds.sdf_frames import Scope
from cbrl_ros.worlds.sdf_shapes import ShapeReader, not_found, shape_of, simple_solid
from cbrl_ros.worlds.solids import LEVEL, Shape

MAX_SHAPES = 50_000

# Any other child is reported, as it may be a population or a misspelt <pose>.
UNDERSTOOD = {
    parent: set(children.split())
    for parent, children in {
        "world": "model actor frame joint include light plugin physics gravity magnetic_field wind "
        "scene atmosphere gui audio spherical_coordinates",
        "model": "model frame joint include link pose static self_collide allow_auto_disable "
        "enable_wind plugin gripper scale",
        "link": "collision visual pose frame inertial gravity kinematic self_collide enable_wind "
        "must_be_base_link velocity_decay sensor light projector battery particle_emitter "
        "audio_sink audio_source static",
        "collision": "geometry pose frame surface max_contacts laser_retro density "
        "auto_inertia_params",
    }.items()
}
# A world's own plugins from these makers run the simulator, and move no obstacle.
STOCK_PLUGINS = ("gz-sim", "libgz-sim", "ignition-gazebo", "libignition-gazebo", "libgazebo_ros")
NOT_RUN = "a plugin that the built-in simulator cannot run, so what it moves stands still"


class Survey:
    """Takes the includes that were not found out of the document, so Gazebo downloads none."""

    def __init__(self) -> None:
        self.solids: list[tuple[str, Shape]] = []
        self.planes: list[float] = []
        self.ghosts: dict[str, list[Shape | None]] = {}
        self.unused: list[str] = []
        self.shapes = ShapeReader()
        self._lost: list[str] = []

    @property
    def lost_share(self) -> float:
        """Each of the world's models counts alike, with the share of its shapes that was lost."""
        lost = Counter(map(_model_of, self._lost))
        every = lost + Counter(_model_of(name) for name, _ in self.solids)
        return sum(lost[model] / count for model, count in every.items()) / max(1, len(every))

    def visit(self, element: Element, scope: Scope, origin: Floats, prefix: str = "") -> None:
        owner = prefix.removesuffix("::") or "the world"
        self._note_strangers(element, owner)
        self.note_plugins(element, owner)
        for index, include in enumerate(element.findall("include")):
            uri = text_of(include, "uri")
            self._lost.append(f"{prefix}include {index}")
            self.unused.append(f"{uri.rstrip('/')} ({not_found('model', uri)})")
        element[:] = [child for child in element if child.tag != "include"]
        for link in element.findall("link") if element.tag == "model" else []:
            self._visit_link(link, scope, origin, prefix + link.get("name", "link"))
        for model, inner in scope.inner.items():
            name = model.get("name", "model")
            self.visit(model, inner, origin @ scope.place(model), f"{prefix}{name}::")

    def note_plugins(self, element: Element, owner: str) -> None:
        for plugin in element.findall("plugin"):
            file = plugin.get("filename", "")
            is_stock = element.tag == "world" and file.startswith(STOCK_PLUGINS)
            if not (is_stock or file == "__default__"):
                self.unused.append(f"{file or plugin.get('name')} of {owner} ({NOT_RUN})")

    def _visit_link(self, link: Element, scope: Scope, origin: Floats, name: str) -> None:
        self._note_strangers(link, name)
        collisions = link.findall("collision")
        for collision in collisions:
            part = f"{name}::{collision.get('name', 'collision')}"
            self._note_strangers(collision, part)
            try:
                self._add(collision, origin @ scope.place(collision, link), part)
            except UnreadableMeshError as reason:
                self._lost.append(part)
                uri = text_of(collision, "geometry/mesh/uri")
                self.unused.append(f"{uri or part} ({reason})")
        for visual in [] if collisions else link.findall("visual"):
            shape = shape_of(visual)
            if shape.tag not in ("plane", "empty"):
                solid = simple_solid(shape, origin @ scope.place(visual, link))
                self.ghosts.setdefault(name, []).append(solid)

    def _add(self, collision: Element, transform: Floats, name: str) -> None:
        shape = shape_of(collision)
        if shape.tag == "plane":
            given = shape.find("normal")
            normal = transform[:3, :3] @ (numbers(given, 3) if given is not None else [0, 0, 1])
            if normal[2] > (1 - LEVEL) * np.linalg.norm(normal):
                self.planes.append(float(transform[2, 3]))
            else:
                self.unused.append(f"{name} (a plane that is not a level floor)")
        elif shape.tag != "empty":
            self.solids.append((name, self.shapes.read(collision, transform)))
            if len(self.solids) > MAX_SHAPES:
                raise mistake(shape, f"the world has more than the limit of {MAX_SHAPES:,} shapes.")

    def _note_strangers(self, element: Element, name: str) -> None:
        self.unused += [
            f"<{child.tag}> in {name} (an element that is not read)"
            for child in element
            if child.tag not in UNDERSTOOD[element.tag] and ":" not in child.tag
        ]


def _model_of(part: str) -> str:
    return part.partition("::")[0]

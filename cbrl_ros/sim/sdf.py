"""A world of any kind as SDF, which is how Gazebo takes it."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring

import numpy as np

from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.loading import load_world, world_for
from cbrl_ros.worlds.sdf import read_sdf
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import Heights, World

LOWEST_WALL_M = 0.3
COLOUR = "<material><ambient>{0} 1</ambient><diffuse>{0} 1</diffuse></material>"


@dataclass(frozen=True)
class Scene:
    """A world together with what Gazebo needs of it."""

    world: World
    document: Element
    floor_height: float
    has_plane: bool
    seed: int = 0
    meshes: dict[str, bytes] = field(default_factory=dict)  # files to write beside the document

    def for_robot(self, profile: Profile, seed: int) -> "Scene":
        return scene_of(world_for(self.world, profile, seed), profile, seed)


def load_scene(
    name: str | Path,
    profile: Profile | None = None,
    settings: WorldSettings | None = None,
    seed: int = 0,
) -> Scene:
    return scene_of(load_world(name, profile, settings, seed), profile, seed)


def scene_of(world: World, profile: Profile | None, seed: int = 0) -> Scene:
    if world.path and world.heights:
        _, document, floor_height, has_plane = read_sdf(world.path, world.heights)
        fence, meshes = upright_model("cbrl_fence", World("", world.fence), profile, "0.9 0.6 0.1")
        SubElement(fence, "pose").text = f"0 0 {floor_height} 0 0 0"
        document.findall("world")[0].extend([fence] if world.fence else [])
        return Scene(world, document, floor_height, has_plane, seed, meshes)
    document = Element("sdf", version="1.9")
    walls, meshes = upright_model("cbrl_walls", world, profile, "0.91 0.88 0.8")
    SubElement(document, "world", name="world").append(walls)
    return Scene(world, document, 0.0, False, seed, meshes)


def upright_model(
    name: str, outlines: World, profile: Profile | None, colour: str
) -> tuple[Element, dict[str, bytes]]:
    """A static model that is taller than the robot, and the mesh file that it names."""
    height = max(LOWEST_WALL_M, 1.5 * Heights.of(profile).top)
    shapes = [
        f"<pose>{x} {y} {height / 2} 0 0 0</pose><geometry><cylinder><radius>{radius}</radius>"
        f"<length>{height}</length></cylinder></geometry>"
        for x, y, radius in outlines.circles
    ]
    meshes = {}
    if outlines.polygons:
        from trimesh import Trimesh
        from trimesh.exchange.stl import export_stl

        from cbrl_ros.worlds.meshes import extruded, shapes_of

        corners = extruded(shapes_of(outlines.polygons), height).reshape(-1, 3)
        mesh = Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)
        meshes[f"{name}.stl"] = export_stl(mesh)
        shapes.append(f"<geometry><mesh><uri>{name}.stl</uri></mesh></geometry>")
    parts = "".join(
        f'<collision name="collision_{index}">{shape}</collision>'
        f'<visual name="visual_{index}">{shape}{COLOUR.format(colour)}</visual>'
        for index, shape in enumerate(shapes)
    )
    text = f'<model name="{name}"><static>true</static><link name="link">{parts}</link></model>'
    return fromstring(text), meshes

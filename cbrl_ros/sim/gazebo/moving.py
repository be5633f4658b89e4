"""Moving obstacles in Gazebo: solid models, which a system of ours moves as the built-in does."""

import json
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import cbrl_ros
from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo.installation import IONIC, Installation
from cbrl_ros.sim.gazebo.model import MODEL
from cbrl_ros.sim.sdf import Scene, upright_model
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.moving import moving_obstacles


def with_moving_obstacles(scene: Scene, profile: Profile, gazebo: Installation) -> Scene:
    """Gazebo's own actors cannot be hit, so they are kept only where its Python is missing."""
    if not (scene.world.moving or scene.world.added_obstacles):
        return scene
    if not gazebo.bindings.are_installed:
        if scene.world.added_obstacles:
            raise UserError("This Gazebo has no Python to move obstacles; set sim to builtin.")
        return scene
    obstacles = moving_obstacles(floor_of(scene.world, profile.radius), profile, scene.seed)
    document, meshes = deepcopy(scene.document), dict(scene.meshes)
    [world] = document.findall("world")
    world[:] = [child for child in world if child.tag != "actor"]
    paths = {}
    for index, obstacle in enumerate(obstacles):
        model, files = upright_model(f"cbrl_moving_{index}", obstacle.shape, profile, "0.1 0.4 0.9")
        x, y, yaw = obstacle.poses[0]
        SubElement(model, "pose").text = f"{x} {y} {scene.floor_height} 0 0 {yaw}"
        world.append(model)
        meshes |= files
        paths[model.attrib["name"]] = obstacle.as_lists()
    task = {
        "path": [str(Path(cbrl_ros.__file__).parents[1]), *sys.path],
        "simulator": gazebo.bindings.simulator,
        "math": f"gz.math{gazebo.version - 1 if gazebo.version <= IONIC else ''}",
        "robot": MODEL,
        "radius": profile.radius,
        "floor": scene.floor_height,
        "obstacles": paths,
    }
    world.append(_system(json.dumps(task)))
    return replace(scene, document=document, meshes=meshes)


def _system(task: str) -> Element:
    plugin = Element(
        "plugin",
        filename="gz-sim-python-system-loader-system",
        name="gz::sim::systems::PythonSystemLoader",
    )
    SubElement(plugin, "module_name").text = "cbrl_mover"
    SubElement(plugin, "task").text = task
    return plugin

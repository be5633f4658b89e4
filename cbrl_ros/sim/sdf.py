"""A world as SDF, which is how Gazebo takes it."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.sdf import read_sdf
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World


@dataclass(frozen=True)
class Scene:
    """A world together with what Gazebo needs of its file."""

    world: World
    document: Element
    floor_height: float
    has_plane: bool


def load_scene(
    name: str | Path,
    profile: Profile | None = None,
    settings: WorldSettings | None = None,
    seed: int = 0,
) -> Scene:
    world = load_world(name, profile, settings, seed)
    if world.path is None:
        raise UserError("Gazebo needs a world from an SDF file.")
    return Scene(world, *read_sdf(world.path)[1:])

"""The one way to a world, whatever its kind."""

from dataclasses import replace
from pathlib import Path

from cbrl_ros.files import find_file
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.generated import GENERATED, generate_world
from cbrl_ros.worlds.sdf import read_sdf
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World


def load_world(
    name: str | Path,
    profile: Profile | None = None,
    settings: WorldSettings | None = None,
    seed: int = 0,
) -> World:
    """`name` is a shipped world, an SDF file or `generated`. Only the last depends on `seed`."""
    start = (settings or WorldSettings()).start_pose
    if name == GENERATED:
        return generate_world(profile, seed, start)
    world = read_sdf(find_file(name, "world", "worlds", ".sdf")).world
    return world if start is None else replace(world, start=start)


def world_for(world: World, profile: Profile, seed: int) -> World:
    """The world as this robot meets it at this seed, for whichever it was loaded."""
    return world if world.seed is None else generate_world(profile, seed, world.start)

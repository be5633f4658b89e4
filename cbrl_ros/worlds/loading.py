"""The one way to a world, whatever its kind."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cbrl_ros.errors import UserError
from cbrl_ros.files import find_file, shipped_names
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.worlds.fence import fence_of, with_fence
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.generated import GENERATED, generate_world
from cbrl_ros.worlds.sdf import read_sdf
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import Heights, World

MAP_SUFFIXES = (".yaml", ".yml")
IMAGE_SUFFIXES = (".pgm", ".png", ".bmp")


def load_world(
    name: str | Path | World,
    profile: Profile | None = None,
    settings: WorldSettings | None = None,
    seed: int = 0,
) -> World:
    """`name` is a shipped world, an SDF file, an occupancy map's YAML file, or `generated`.

    A loaded World only takes on the settings. Only `generated` depends on `seed`. The
    simulators fit any world to their own robot and seeds.
    """
    settings = settings or WorldSettings()
    start = settings.start_pose
    if isinstance(name, World):
        world = name
    else:
        world = generate_world(profile, seed, start) if name == GENERATED else _read(name, profile)
    if settings == WorldSettings():
        return world
    world = replace(
        world,
        start=world.start if start is None else start,
        added_obstacles=settings.moving_obstacles,
        added_speed=settings.obstacle_speed,
    )
    if settings.fence:
        world = with_fence(
            world, fence_of(Floor(world, (profile or load_profile("khepera")).radius))
        )
    return world


def world_for(world: World, profile: Profile, seed: int) -> World:
    """The world as this robot meets it at this seed, for whichever it was loaded."""
    if world.seed is not None:
        return _with_choices(generate_world(profile, seed, world.start), world)
    heights = Heights.of(profile)
    return world if world.heights in (None, heights) else _cut_again(world, heights)


@lru_cache(maxsize=4)
def _cut_again(world: World, heights: Heights) -> World:
    return with_fence(
        _with_choices(read_sdf(Path(world.address), heights).world, world), world.fence
    )


def _with_choices(world: World, old: World) -> World:
    return replace(
        world, start=old.start, added_obstacles=old.added_obstacles, added_speed=old.added_speed
    )


def _read(name: str | Path, profile: Profile | None) -> World:
    try:
        path = find_file(name, "world", "worlds", ".sdf")
    except UserError:
        names = ", ".join([*shipped_names("worlds", ".sdf"), GENERATED])
        raise UserError(
            f"No world '{name}': give one of {names}, or the path of an SDF file or a map's YAML."
        ) from None
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise UserError(f"{path} is an image, which has no scale; give the map's YAML file.")
    if path.suffix.lower() in MAP_SUFFIXES:
        from cbrl_ros.worlds.maps import map_world

        return map_world(path)
    return read_sdf(path, Heights.of(profile)).world

"""What a user must know about a world before trusting a result from it."""

from collections import defaultdict

from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.loading import world_for
from cbrl_ros.worlds.world import World

EXAMPLES = 3


def world_notices(world: World, profile: Profile) -> list[str]:
    """Plain sentences, for the terminal, summary.json and every report. A good world has none."""
    world = world_for(world, profile, world.seed or 0)
    floor = floor_of(world, profile.radius)
    notices = [f"Left out of the world: {left_out(world.unused)}."] if world.unused else []
    if floor.is_open:
        notices.append("The world is open: the robot can drive out of it.")
    return notices


def left_out(unused: tuple[str, ...]) -> str:
    """Parts written as 'name (reason)', with each reason given once."""
    names = defaultdict(list)
    for part in unused:
        name, _, reason = part.removesuffix(")").partition(" (")
        names[reason].append(name)
    return "; ".join(f"{_some(group)} ({reason})" for reason, group in names.items())


def _some(names: list[str]) -> str:
    more = f" and {len(names) - EXAMPLES} more" if len(names) > EXAMPLES else ""
    return ", ".join(names[:EXAMPLES]) + more

"""What a user must know about a world before trusting a result from it."""

import numpy as np

from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.floor import Floor, floor_of
from cbrl_ros.worlds.left_out import summarise
from cbrl_ros.worlds.loading import world_for
from cbrl_ros.worlds.surroundings import Surroundings
from cbrl_ros.worlds.world import World

LEAST_REACHABLE = 0.5
LEAST_UNPENALISED = 0.05


def world_notices(world: World, profile: Profile) -> list[str]:
    """Plain sentences, for the terminal, summary.json and every report. A good world has none."""
    world = world_for(world, profile, world.seed or 0)
    floor = floor_of(world, profile.radius)
    notices = [f"Left out of the world: {summarise(world.unused)}."] if world.unused else []
    notices += world.remarks
    if world.start is not None and floor.is_outside(world.start[None, :2])[0]:
        notices.append("The world is open, and the start is outside its walls.")
    elif floor.is_open:
        notices.append("The world is open: the robot can drive out of it. --fence closes it.")
    elif world.fence:
        notices.append("The world was open, and a fence was added to close it.")
    if floor.reachable_share < LEAST_REACHABLE:
        notices.append(
            f"The world is too tight for this robot: its body fits into only "
            f"{floor.reachable_share:.0%} of the floor."
        )
    elif _unpenalised_share(floor, profile) < LEAST_UNPENALISED:
        notices.append(
            "The world is too tight for this robot: nearly everywhere, a wall is within its "
            f"penalty_distance of {profile.penalty_distance:g} m."
        )
    return notices


def _unpenalised_share(floor: Floor, profile: Profile) -> float:
    room = profile.radius + profile.penalty_distance
    places = floor.places(np.random.default_rng(0), 200)
    near = Surroundings(floor.world.outlines, room).of(places)
    return float((near.clearance(places) > room).mean())

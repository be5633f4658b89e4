"""A wall around the floor of an open world."""

from dataclasses import replace

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.world import World

THICKNESS_M = 0.05
SMOOTHING_M = 0.12


def fence_of(floor: Floor) -> tuple[Floats, ...]:
    """Its polygons; none if the world is closed."""
    if not floor.is_open:
        return ()
    import shapely

    from cbrl_ros.worlds.maps import outlines_of
    from cbrl_ros.worlds.meshes import rings_of

    rings = (
        floor.grid.position(ring[:, ::-1] - 1) for ring in outlines_of(np.pad(floor.within, 1))
    )
    inside = max(map(shapely.Polygon, rings), key=shapely.area).simplify(SMOOTHING_M).buffer(0)
    return tuple(rings_of(inside.buffer(THICKNESS_M, join_style="mitre") - inside))


def with_fence(world: World, fence: tuple[Floats, ...]) -> World:
    if not fence:
        return world
    visible = world.visible and with_fence(world.visible, fence)
    return replace(world, polygons=world.polygons + fence, visible=visible, fence=fence)

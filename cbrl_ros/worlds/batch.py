"""A world for each of many robots, which never meet."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.loading import world_for
from cbrl_ros.worlds.moving import Traffic, moving_obstacles
from cbrl_ros.worlds.outlines import Outlines
from cbrl_ros.worlds.surroundings import Surroundings
from cbrl_ros.worlds.world import World

LARGEST_NOISE = 10  # deviations


class WorldBatch:
    """A row for each seed. The rows share one world, unless it is `generated`."""

    def __init__(self, world: World, profile: Profile, seeds: Sequence[int]) -> None:
        self._world, self._profile = world, profile
        self.worlds = [world_for(world, profile, seed) for seed in seeds]
        self.floors = [floor_of(each, profile.radius) for each in self.worlds]
        rows = list(zip(self.floors, seeds, strict=True))
        self.starts: Floats = np.stack([floor.start_pose(seed) for floor, seed in rows])
        moving = [moving_obstacles(floor, profile, seed) for floor, seed in rows]
        self.traffic = Traffic(moving, profile.radius) if moving[0] else None
        self.set_obstacles(self.worlds)

    def renew(self, row: int, seed: int) -> Floats:
        """Begins an episode: the row gets the world of `seed`. Gives its start."""
        self.worlds[row] = world = world_for(self._world, self._profile, seed)
        self.floors[row] = floor = floor_of(world, self._profile.radius)
        self.starts[row] = start = floor.start_pose(seed)
        self._obstacles = self.worlds[0]
        self._visible.replace(row, (world.visible or world).outlines)
        self._solid.replace(row, world.outlines)
        if self.traffic:
            self.traffic.renew(row, moving_obstacles(floor, self._profile, seed))
        return start

    def set_obstacles(self, worlds: Sequence[World]) -> None:
        """Rearranges the obstacles during a run; the floors stay as they were."""
        profile, self._obstacles = self._profile, worlds[0]
        sight = profile.radius + profile.sensor_reach + LARGEST_NOISE * profile.range_noise
        self._visible = Surroundings([(w.visible or w).outlines for w in worlds], sight)
        self._solid = self._visible
        if any(world.visible for world in worlds):
            self._solid = Surroundings([world.outlines for world in worlds], 2 * profile.radius)

    def advance(self, duration: float, points: Floats) -> None:
        """Moves the obstacles that move, among robots at `points` (rows, 2)."""
        if self.traffic:
            self.traffic.advance(duration, points)

    def visible(self, points: Floats) -> Outlines:
        """What the sensors of robots at `points` (rows, 2) can see."""
        return self._with_traffic(self._visible.of(points))

    def all_visible(self) -> Outlines:
        """The same at any distance, in a batch of one."""
        return self._with_traffic((self._obstacles.visible or self._obstacles).outlines)

    def solid(self, points: Floats) -> Outlines:
        """What the bodies of robots at `points` (rows, 2) can hit."""
        return self._with_traffic(self._solid.of(points))

    def _with_traffic(self, near: Outlines) -> Outlines:
        if not self.traffic:
            return near
        moving = self.traffic.outlines
        return Outlines(
            np.concatenate([near.edges, moving.edges], axis=2),
            np.concatenate([near.circles, moving.circles], axis=2),
        )

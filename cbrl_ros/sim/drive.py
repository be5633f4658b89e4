"""The built-in simulator: differential-drive robots, one for each seed, each alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats, pairs
from cbrl_ros.noise import normal_stream
from cbrl_ros.robot.footprint import Polygon
from cbrl_ros.robot.kinematics import advance_pose
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.flaws import Flaws
from cbrl_ros.sim.motors import Motors
from cbrl_ros.sim.range_errors import RangeErrors
from cbrl_ros.worlds.batch import WorldBatch
from cbrl_ros.worlds.world import World

RAY_SPACING_DEGREES = 5.0


class DriveSimulator:
    def __init__(
        self,
        world: World,
        profile: Profile,
        seeds: Sequence[int],
        *,
        inertia: bool = False,
        imperfect: bool = False,
    ) -> None:
        self.profile = profile
        self.flaws = Flaws.of(profile, seeds, imperfect)
        self.motors = Motors(profile, self.flaws, inertia)
        self.worlds = WorldBatch(world, profile, seeds)
        self._world, self.floor = self.worlds.worlds[0], self.worlds.floors[0]
        self.pose: Floats = self.worlds.starts.copy()
        # Odometry starts at zero and believes the wheels, as a robot's own does.
        self.odometry: Floats = np.zeros_like(self.pose)
        self.touching: Flags = np.zeros(len(seeds), dtype=bool)
        self.traction: Floats = np.ones(2)  # share of its turning that moves each wheel on
        self._range_errors = RangeErrors(profile, seeds, self.flaws)
        self._wheel_noise = normal_stream(seeds, 2, 2)
        self._ray_bearings = ray_bearings(profile).ravel()
        self._to_rim = profile.outline.exit(0j, np.exp(1j * self._ray_bearings))
        if profile.sensor_positions:
            self._to_rim = profile.insets.repeat(len(self._ray_bearings) // profile.sensor_count)

    @property
    def world(self) -> World:
        """Set it to move obstacles during a run; `floor` stays as it was."""
        return self._world

    @world.setter
    def world(self, world: World) -> None:
        self._world = world
        self.worlds.set_obstacles([world] * len(self.pose))

    def renew(self, row: int, seed: int) -> None:
        """Puts one robot, at rest, at the start of the world of `seed`. Its odometry runs on."""
        self.pose = self.pose.copy()
        self.pose[row], self.motors.speeds[row] = self.worlds.renew(row, seed), 0

    def true_ranges(self, pose: Floats | None = None) -> Floats:
        """(seeds, sensors), from the rim, with no noise. Past the reach, some are too long."""
        pose = self.pose if pose is None else pose
        points, profile = pose[:, :2], self.profile
        visible, angles = self.worlds.visible(points), pose[:, 2:] + self._ray_bearings
        if profile.sensor_positions:
            fans = np.hsplit(angles, profile.sensor_count)
            places = _placed(profile.ray_origins, pose)
            rays = np.hstack([visible.cast(*each) for each in zip(places, fans, strict=True)])
        else:
            rays = visible.cast(points, angles)
        nearest: Floats = (rays - self._to_rim).reshape(len(rays), profile.sensor_count, -1)
        return np.asarray(nearest.min(axis=2))

    def sense(self) -> Floats:
        return self._range_errors(self.true_ranges())

    def step(self, wheels: Floats, duration: float | None = None) -> None:
        """Drives at wheel speeds (seeds, 2) for `duration`, one control period by default."""
        duration = self.profile.period if duration is None else duration
        self._roll(self.motors.run(wheels, duration), duration)

    def _roll(self, wheels: Floats, duration: float) -> None:
        profile = self.profile
        slipping = wheels * self.traction * (1 + profile.wheel_noise * next(self._wheel_noise))
        slipping *= self.flaws.wheel_radius_scales
        self.odometry = advance_pose(self.odometry, wheels, profile.wheel_separation, duration)
        self.touching = np.zeros_like(self.touching)
        # No part of the move is longer than the body's radius, so no wall is jumped.
        longest = profile.outline.inner_radius / (4 if profile.footprint else 1)
        parts = max(1, int(np.ceil(profile.max_wheel_speed * duration / longest)))
        for _ in range(parts):
            moved = advance_pose(self.pose, slipping, profile.wheel_separation, duration / parts)
            points = moved[:, :2]
            blocked = self._overlaps(moved)
            held = slice(3 if profile.footprint else 2)  # a round body can still turn
            moved[blocked, held] = self.pose[blocked, held]
            self.pose = moved
            self.touching |= blocked
            self.worlds.advance(duration / parts, points)

    def _overlaps(self, pose: Floats) -> Flags:
        body, solid = self.profile.outline, self.worlds.solid(pose[:, :2])
        clearance = solid.clearance(pose[:, :2])
        overlaps: Flags = clearance < body.inner_radius
        if isinstance(body, Polygon) and (clearance < body.radius).any():
            for corner, side in zip(_placed(body.corners, pose), body.sides, strict=True):
                overlaps |= solid.cast(corner, pose[:, 2:] + np.angle(side))[:, 0] < abs(side)
        return overlaps


def ray_bearings(profile: Profile) -> Floats:
    """[sensor, ray]"""
    half_width = profile.sensor_width / 2
    rays = 1 + 2 * int(np.ceil(half_width / RAY_SPACING_DEGREES))
    return profile.bearings[:, None] + np.radians(np.linspace(-half_width, half_width, rays))


def _placed(points: Any, pose: Floats) -> Floats:
    """Where points x + iy of the body are in the world: (points, robots, 2)."""
    turned = points[:, None] * np.exp(1j * pose[:, 2])
    return pose[:, :2] + pairs(turned.real, turned.imag)

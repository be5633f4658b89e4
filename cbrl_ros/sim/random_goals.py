"""Random goals for a robot: on its floor, clear of obstacles, and a fair way off."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.floor import Floor, floor_of
from cbrl_ros.worlds.world import World

NEAREST, ROOM = 2.0, 1.0  # body diameters: from the robot, and from any obstacle
FARTHEST = 16.0  # body diameters
CANDIDATES, ROUNDS = 64, 500
PURPOSE = 21


class RandomGoals:
    """Nothing keeps the straight way to a goal free."""

    def __init__(self, world: World, floor: Floor, profile: Profile, seed: int) -> None:
        self._world, self._floor, self._size = world, floor, profile.body_diameter
        self._random = np.random.default_rng([seed, PURPOSE])

    def move_to(self, floor: Floor) -> None:
        self._world, self._floor = floor.world, floor

    def draw(self, pose: Floats) -> Floats:
        """Uniform over the floor around `pose`, in the world's frame."""
        span, (low, high) = FARTHEST * self._size, self._world.bounds
        low, high = np.clip([pose[:2] - span, pose[:2] + span], low, high)
        near = self._world.within(low - ROOM * self._size, high + ROOM * self._size)
        for _ in range(ROUNDS):
            points = self._random.uniform(low, high, (CANDIDATES, 2))
            far_enough = np.hypot(*(points - pose[:2]).T) >= NEAREST * self._size
            roomy = near.clearance(points) >= ROOM * self._size
            for point in points[far_enough & roomy]:
                if self._floor.coverage(point[None]):
                    return np.array(point)
        raise UserError(
            f"World '{self._world.name}' has no room for goals {ROOM * self._size:g} m clear of "
            "obstacles; choose a larger world or a smaller robot."
        )


def check_goals(world: World, profile: Profile, goals: Sequence[tuple[float, float]]) -> None:
    """Refuses a goal of the user's that is walled in or inside an obstacle."""
    floor = floor_of(world, profile.radius)
    steps = (profile.radius + floor.grid.spacing) * np.linspace(-1, 1, 5)
    around = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    for goal in np.array(goals):
        points = goal + around
        if not (floor.grid.holds(floor.reachable, points) | floor.is_outside(points)).any():
            free = RandomGoals(world, floor, profile, 0).draw(floor.start_pose(0))
            raise UserError(
                f"The robot cannot get to the goal {goal[0]:g},{goal[1]:g} in '{world.name}'; a "
                f"free place is {free[0]:.2f},{free[1]:.2f}."
            )

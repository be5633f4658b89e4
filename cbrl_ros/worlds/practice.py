"""Small generated rooms that suit a robot, for searches that must never see a shipped world."""

from functools import lru_cache

import numpy as np

from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.world import World, rectangle

KHEPERA_WIDTH, KHEPERA_SIGHT = 0.13, 0.315
PURPOSE = 77


@lru_cache(maxsize=256)
def practice_room(profile: Profile, seed: int) -> World:
    """In turn a ring, a cramped room and a cluttered one, scaled from the khepera to the robot."""
    room = (_ring, _cramped, cluttered_room)[seed % 3](seed)
    sight = profile.radius + profile.sensor_reach
    scale = max(profile.body_diameter / KHEPERA_WIDTH, sight / KHEPERA_SIGHT)
    return World(room.name, tuple(scale * p for p in room.polygons), scale * room.circles)


def cluttered_room(seed: int) -> World:
    """A 2 m room with three boxes and three posts, at least 0.35 m apart and from the walls."""
    random = np.random.default_rng([seed, PURPOSE])
    first, second = np.triu_indices(6, 1)
    while True:
        # Few draws leave such gaps, so many are made at once, and sifted a pair at a time.
        draws = random.uniform([-0.6, -0.6, 0.05], [0.6, 0.6, 0.11], (20_000, 6, 3))
        for one, other in zip(first, second, strict=True):
            x, y, size = draws.T
            apart = np.hypot(x[one] - x[other], y[one] - y[other]) - size[one] - size[other]
            draws = draws[apart > 0.35]
        draws = draws[(np.abs(draws[..., :2]) + draws[..., 2:]).max(axis=(1, 2)) < 0.65]
        if len(draws):
            break
    places, sizes = draws[0, :, :2], draws[0, :, 2]
    boxes = [
        rectangle(x, y, 2 * size, 2 * size, random.uniform(0, 1.6))
        for (x, y), size in zip(places[:3], sizes, strict=False)
    ]
    return World("cluttered", (*_walls(2, 2), *boxes), np.column_stack([places, sizes])[3:])


def _ring(seed: int) -> World:
    random = np.random.default_rng([seed, PURPOSE])
    (length, width), lanes = random.uniform(1.5, 2.4, 2), random.uniform(0.4, 0.6, 2)
    block = rectangle(0, 0, length - 2 * lanes[0], width - 2 * lanes[1])
    return World("ring", (*_walls(length, width), block))


def _cramped(seed: int) -> World:
    random = np.random.default_rng([seed, PURPOSE])
    (length, width), sides = random.uniform(1.1, 1.6, 2), random.uniform(0.15, 0.35, 2)
    leeway = np.maximum(np.array([length, width]) / 2 - np.hypot(*sides) / 2 - 0.33, 0)
    x, y = random.uniform(-leeway, leeway)
    box = rectangle(x, y, sides[0], sides[1], random.uniform(0, np.pi))
    return World("cramped", (*_walls(length, width), box))


def _walls(length: float, width: float) -> list[np.ndarray]:
    return [
        wall
        for side in (0.5, -0.5)
        for wall in (
            rectangle(0, side * (width + 0.05), length + 0.1, 0.05),
            rectangle(side * (length + 0.05), 0, 0.05, width + 0.1),
        )
    ]

"""Seeded rooms, flats and obstacle courses. Lengths here are in units of the robot's size."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile, load_profile
from cbrl_ros.seeds import MAX_SEED
from cbrl_ros.worlds.world import World, rectangle

GENERATED = "generated"
PURPOSE = 31
WALL = 0.3
SMALLEST_ROOM = 5.0
DOOR_WIDTHS = 2.2, 3.2


def generate_world(profile: Profile | None, seed: int, start: Floats | None = None) -> World:
    """The kinds take turns, so that any three seeds in a row give one of each."""
    profile = profile or load_profile("khepera")
    # The body's width, or more for a robot that keeps farther from walls than it is wide.
    unit = profile.radius + max(profile.radius, profile.penalty_distance)
    random = np.random.default_rng([seed, PURPOSE])
    widths = 2 * np.array([profile.outline.inner_radius, profile.radius]) / unit
    plan = _Plan(random, widths, None if start is None else start[:2] / unit)
    (_room, _flat, _course)[seed % 3](plan)
    polygons = tuple(unit * polygon for polygon in plan.polygons)
    return World(GENERATED, polygons, unit * plan.circles, start, seed=seed)


def next_seed(seed: int) -> int:
    """Of the next episode's world. It lies above every seed that a user can give."""
    return int(np.random.default_rng([seed, PURPOSE, 1]).integers(MAX_SEED + 1, 2**62))


class _Plan:
    """A floor plan that is being drawn, around (0, 0). A chosen start is kept clear."""

    def __init__(self, random: Generator, widths: Floats, start: Floats | None) -> None:
        self.random, self.widths, self.start = random, widths, start
        self.polygons: list[Floats] = []
        self.circles: Floats = np.empty((0, 3))

    def enclose(self, smallest: tuple[float, float], largest: tuple[float, float]) -> Floats:
        """Gives the (lowest, highest) corners of the outer walls."""
        half = self.random.uniform(smallest, largest) / 2
        corners = np.array([-half, half])
        if self.start is not None:
            corners += self.start - np.clip(self.start, 2 - half, half - 2)
        for axis in (0, 1):
            for place in corners[:, axis]:
                self.wall(axis, place, *corners[:, 1 - axis])
        return corners

    def wall(self, axis: int, place: float, begin: float, end: float) -> None:
        """A wall across `axis`, at `place` along it."""
        middle, length = (begin + end) / 2, end - begin + WALL
        box = (middle, place, length, WALL) if axis else (place, middle, WALL, length)
        self.polygons.append(rectangle(*box))

    def scatter(self, corners: Floats, count: int, radii: tuple[float, float], gap: float) -> None:
        """Boxes and posts, each at least `gap` from all else, so that none closes a way."""
        places = self.random.uniform(corners[0], corners[1], (12 * count, 2))
        sizes = self.random.uniform(*radii, len(places))
        room = World("", tuple(self.polygons), self.circles).clearance(places)
        if self.start is not None:
            room = np.minimum(room, np.hypot(*(places - self.start).T))
        for _ in range(count):
            fitting = np.flatnonzero(room >= sizes + gap)
            if not len(fitting):
                return
            (x, y), radius = places[fitting[0]], sizes[fitting[0]]
            room = np.minimum(room, np.hypot(*(places - [x, y]).T) - radius)
            if self.random.random() < 0.5:
                self.circles = np.vstack([self.circles, [x, y, radius]])
            else:
                shape, yaw = self.random.uniform([0.3, 0], [np.pi / 4, np.pi])
                size = 2 * radius * np.cos(shape), 2 * radius * np.sin(shape)
                self.polygons.append(rectangle(x, y, *size, yaw))


def _room(plan: _Plan) -> None:
    corners = plan.enclose((12, 12), (20, 20))
    plan.scatter(corners, int(plan.random.integers(3, 10)), (0.4, 1.8), gap=2.2)


def _flat(plan: _Plan) -> None:
    corners = plan.enclose((18, 14), (28, 22))
    for room in list(_divide(plan, corners, [])):
        plan.scatter(room, int(plan.random.integers(0, 3)), (0.3, 1.2), gap=2.0)


def _course(plan: _Plan) -> None:
    corners = plan.enclose((16, 10), (24, 16))
    least, most = plan.widths  # of the body, which must be able to turn in any gap
    gap = max(least + plan.random.uniform(0.45, 1.0), most + 0.1)
    plan.scatter(corners, 80, (0.15, 0.6), gap)


def _divide(plan: _Plan, corners: Floats, doors: list[Floats]) -> Iterator[Floats]:
    """Splits a room by a wall with one door, and so on. That leaves rooms with one way out."""
    size = corners[1] - corners[0]
    axis = int(size.argmax())
    low, high = corners[:, axis] + [SMALLEST_ROOM, -SMALLEST_ROOM]
    places = plan.random.uniform(low, high, 8) if low < high else np.empty(0)
    for kept_clear in doors if plan.start is None else [*doors, plan.start]:
        places = places[np.abs(places - kept_clear[axis]) > DOOR_WIDTHS[1] / 2 + WALL]
    if not len(places) or size.prod() < plan.random.uniform(50, 130):
        yield corners
        return
    begin, end = corners[:, 1 - axis]
    width = plan.random.uniform(*DOOR_WIDTHS) + WALL
    door = plan.random.uniform(begin, end - width)
    plan.wall(axis, places[0], begin, door)
    plan.wall(axis, places[0], door + width, end)
    doors = [*doors, np.roll([places[0], door + width / 2], axis)]
    for side in (0, 1):
        part = corners.copy()
        part[side, axis] = places[0]
        yield from _divide(plan, part, doors)

"""One robot's route, and the next point on it. Points are complex, in one fixed frame."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from cbrl_ros.navigation.background import plan_now
from cbrl_ros.navigation.memory import ObstacleMemory
from cbrl_ros.navigation.planner import Clearances, Plan, evenly, line_clearance
from cbrl_ros.robot.profile import Profile

NO_POINTS = np.empty(0, complex)
SOONEST_S, LATEST_S = 0.3, 3.0  # between plans: if the route is in doubt, and if it is not
SHORTCUT = 0.95  # of the route's own clearance, which a straight line to the next point must keep
PATH_LOOKAHEAD = 3.0  # least clearances along someone's path, so that its corners are kept

Planner = Callable[..., "Future[Plan]"]


class Navigator:
    """Keep `memory` up to date, and ask for the `next_point` once in each control step."""

    def __init__(self, profile: Profile, planner: Planner = plan_now) -> None:
        self.sizes, self._planner, self._period = Clearances.of(profile), planner, profile.period
        self.memory = ObstacleMemory(profile, self.sizes.spacing)
        sight = profile.radius + profile.sensor_reach
        self._horizon = math.ceil(1.7 * sight / self.sizes.spacing)  # in points
        self.head_for(complex(math.nan))

    def head_for(self, goal: complex, path: Any = NO_POINTS) -> None:
        """With someone's `path`, it leaves that only to get round what blocks it."""
        self.goal, self.route = goal, NO_POINTS
        self.path = evenly(np.append(path, goal), self.sizes.spacing) if len(path) else NO_POINTS
        self._clearance: Any = np.empty(0)
        self._pending: Future[Plan] | None = None
        self._age = math.inf

    @property
    def may_arrive(self) -> bool:
        """Not while most of a path is left, though it may pass its own end."""
        return len(self.path) <= self._horizon

    def distance_left(self, place: complex) -> float:
        way = self.path if len(self.path) else self.route
        return float(np.abs(np.diff([place, *way[1:], self.goal])).sum())

    def next_point(self, place: complex) -> complex:
        """The farthest point of the route in clear view; NaN until there is a route."""
        near = self.memory.near
        near = near[np.abs(near - place) < self._horizon * self.sizes.spacing + self.sizes.wanted]
        target = self.goal
        if len(self.path):
            target, is_free = self._along_path(place, near)
            if is_free:
                self.route, self._pending, self._age = NO_POINTS, None, math.inf
                return target
        self._age += self._period
        self._take_plan()
        ahead, clearance = self._advance(place, near)
        if self._pending is None and self._needs_plan(place, ahead, clearance):
            question = self.memory.points, place, target, self.route, self.sizes
            self._pending, self._age = self._planner(*question), 0.0
            self._take_plan()
            ahead, clearance = self._advance(place, near)
        if not len(ahead):
            return complex(math.nan)
        needed = SHORTCUT * np.minimum.accumulate(np.minimum(clearance, self.sizes.wanted))
        needed = np.minimum(needed, _clearance(np.array([place]), near) - 1e-6)
        in_view = np.flatnonzero(line_clearance(place, ahead, near) >= needed)
        nearest = round(self.sizes.least / self.sizes.spacing)
        return complex(ahead[min(in_view.max(initial=nearest), len(ahead) - 1)])

    def _take_plan(self) -> None:
        if self._pending and self._pending.done():
            (self.route, self._clearance), self._pending = self._pending.result(), None

    def _advance(self, place: complex, near: Any) -> tuple[Any, Any]:
        """Drops what it has passed. Gives the points ahead, with their clearance as it now is."""
        if len(self.route):
            passed = np.abs(self.route[: self._horizon] - place).argmin()
            self.route, self._clearance = self.route[passed:], self._clearance[passed:]
        ahead = self.route[: self._horizon]
        return ahead, _clearance(ahead, near)

    def _needs_plan(self, place: complex, ahead: Any, clearance: Any) -> bool:
        if not SOONEST_S < self._age + 1e-6 < LATEST_S:
            return self._age > SOONEST_S
        planned = np.minimum(self._clearance[: len(ahead)], self.sizes.wanted)
        narrowed = (clearance < planned - self.sizes.spacing * 0.6).any()
        return bool(narrowed or abs(ahead[0] - place) > self.sizes.wanted)

    def _along_path(self, place: complex, near: Any) -> tuple[complex, bool]:
        """A point of the path to drive at, and whether the straight line to it is free."""
        sizes, step = self.sizes, round(PATH_LOOKAHEAD * self.sizes.least / self.sizes.spacing)
        # After a way round an obstacle, it is back on the path at the end of that way.
        rejoins = np.flatnonzero(self.path == self.route[-1]) if len(self.route) else [0]
        window = self.path[: min(rejoins, default=0) + 2 * step]
        self.path = self.path[np.abs(window - place).argmin() :]
        ahead = self.path[min(step, len(self.path) - 1) :][: 4 * self._horizon]
        roomy = _clearance(ahead, self.memory.near) >= sizes.least
        target = ahead[roomy.argmax(), None] if roomy.any() else ahead[-1:]
        is_near = abs(target[0] - place) < self._horizon * sizes.spacing
        is_free = is_near and line_clearance(place, target, near)[0] >= sizes.least
        return complex(target[0]), bool(is_free)


def _clearance(points: Any, obstacles: Any) -> Any:
    return np.abs(points[:, None] - obstacles).min(axis=1, initial=math.inf)

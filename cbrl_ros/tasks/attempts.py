"""A robot's attempts to reach goals, and their score."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.tasks.episodes import Ending


@dataclass(frozen=True)
class Attempt:
    goal: Floats
    path: Floats  # (steps + 1, 2)
    ending: Ending


class Route:
    """Points to visit in turn, again and again. A route to one place is a single trip."""

    def __init__(self, points: Sequence[tuple[float, float]], tolerance: float) -> None:
        self._points, self._tolerance = deque(points), tolerance
        self._single = all(math.dist(point, points[0]) < tolerance for point in points)
        self._begun = False

    def next_point(self, place: Floats) -> Floats | None:
        """Leaves out a point at which the robot stands, as that would be reached for nothing."""
        for _ in range(len(self._points)):
            self._points.rotate(-1)
            if self._single or math.dist(place, self._points[-1]) >= self._tolerance:
                self._begun = True
                return np.array(self._points[-1])
        return None

    def taken(self) -> None:
        """The robot has received the last point."""
        if self._single:
            self.drop()

    def drop(self) -> bool:
        """Ends a route that has begun, and tells whether there was one."""
        under_way = self._begun and bool(self._points)
        if under_way:
            self._points.clear()
        return under_way


def share_reached(attempts: Sequence[Attempt]) -> float:
    return sum(attempt.ending == Ending.REACHED for attempt in attempts) / len(attempts)


def score_attempts(attempts: Sequence[Attempt], period: float) -> dict[str, Any]:
    """The times and distances are means over the goals that were reached."""
    counts = Counter(attempt.ending for attempt in attempts)
    reached = [attempt for attempt in attempts if attempt.ending == Ending.REACHED]
    measures = {
        "seconds_to_goal": [(len(a.path) - 1) * period for a in reached],
        "miss_m": [np.hypot(*(a.path[-1] - a.goal)) for a in reached],
    }
    return {
        "goals": len(attempts),
        "success": share_reached(attempts) if attempts else None,
        "endings": {ending.name.lower(): counts[ending] for ending in Ending if ending},
        **{name: float(np.mean(values)) if reached else None for name, values in measures.items()},
    }

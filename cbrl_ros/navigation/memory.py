"""The obstacles that a robot has seen, or that a map shows. Points are complex: x + iy."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile

# An echo adds 1 to a point's evidence, and a reading that sees through the point takes 1 away.
FIRST_EVIDENCE, MOST_EVIDENCE = 2, 6
FELT_EVIDENCE = 300  # the sensors see through what they cannot see, so this must last
FELT_BEARINGS = np.radians([-60, -30, 0, 30, 60])
RANGE_ERROR = 0.1  # of a range: it must pass a point by more than this to see through it
MAX_REMEMBERED = 50_000
POINT = np.dtype([("place", complex), ("evidence", float), ("seen_at", float)])


class ObstacleMemory:
    """`seen_at` is how far the robot had driven when it last saw a point; inf for a map's."""

    def __init__(self, profile: Profile, spacing: float) -> None:
        self._profile, self._spacing = profile, spacing
        self._directions = np.exp(1j * profile.bearings)
        self._rim = profile.rim_points
        self._spread = math.tan(math.radians(profile.sensor_width) / 2)
        self._near = self._far = np.empty(0, POINT)
        self._centre = self._place = complex(math.nan)
        self._sight, self._driven = profile.radius + profile.sensor_reach, 0.0

    @property
    def points(self) -> Any:
        return np.concatenate([self._near["place"], self._far["place"]])

    @property
    def near(self) -> Any:
        """All that lie within twice the robot's sight, and some more."""
        return self._near["place"]

    def set_map(self, points: Any) -> None:
        """Takes the place of the last map."""
        new = np.empty(len(points), POINT)
        new["place"], new["evidence"], new["seen_at"] = points, MOST_EVIDENCE, math.inf
        known = self._all()
        self._sort(np.concatenate([known[np.isfinite(known["seen_at"])], new]))

    def forget(self, but_last: float = -1.0) -> None:
        """All that it saw itself, but for that of the last so many metres."""
        known = self._all()
        self._sort(known[known["seen_at"] >= self._driven - but_last])

    def see(self, place: complex, yaw: float, ranges: Floats) -> None:
        """An invalid range, NaN, neither adds nor clears anything."""
        moved, self._place = abs(place - self._place), place
        self._driven += moved if math.isfinite(moved) else 0.0
        if not abs(place - self._centre) < self._sight:
            self._centre = place
            self._sort(self._all())
        near, heading = self._near, complex(math.cos(yaw), math.sin(yaw))
        rows = np.flatnonzero(np.abs(near["place"] - place) < self._sight + self._spacing)
        local = (near["place"][rows] - place) / heading
        along = (local[:, None] - self._rim) * self._directions.conj()  # [point, sensor]
        echoes = place + heading * (self._rim + ranges * self._directions)
        new = ranges < self._profile.sensor_reach * (1 - RANGE_ERROR / 2)
        if len(rows):
            near["evidence"][rows] -= self._seen_through(local, along, ranges)
            misses = np.abs(along - ranges)
            nearest, again = rows[misses.argmin(axis=0)], misses.min(axis=0) < self._spacing
            self._confirm(nearest[new & again], echoes[new & again])
            new &= ~again
        added = np.empty(np.count_nonzero(new), POINT)
        added["place"], added["evidence"] = echoes[new], FIRST_EVIDENCE
        added["seen_at"] = self._driven
        if len(added) or (near["evidence"] <= 0).any():
            self._near = np.concatenate([near[near["evidence"] > 0], added])

    def feel(self, place: complex, yaw: float) -> None:
        """Something that no sensor shows, such as the foot of a table, is in the robot's way."""
        directions, added = np.exp(1j * FELT_BEARINGS), np.empty(len(FELT_BEARINGS), POINT)
        rim = self._profile.outline.exit(0j, directions) + self._spacing
        added["place"] = place + np.exp(1j * yaw) * rim * directions
        added["evidence"], added["seen_at"] = FELT_EVIDENCE, self._driven
        self._near = np.concatenate([self._near, added])

    def _seen_through(self, local: Any, along: Any, ranges: Floats) -> Any:
        """What lies under the body is gone too."""
        profile = self._profile
        width = np.maximum(self._spread * (along.real + np.abs(self._rim)), self._spacing / 4)
        free = ranges * (1 - RANGE_ERROR) - self._spacing / 2
        passed = (along.real > profile.blind_distance) & (along.real < free)
        under = np.abs(local) - profile.outline.inner_radius < -self._spacing / 2
        return (passed & (np.abs(along.imag) < width)).any(axis=1) | under

    def _confirm(self, rows: Any, echoes: Any) -> None:
        """A running mean takes out the noise."""
        points = self._near[rows]
        points["evidence"] = np.clip(points["evidence"] + 1, FIRST_EVIDENCE, MOST_EVIDENCE)
        points["place"] += (echoes - points["place"]) / points["evidence"]
        points["seen_at"] = np.maximum(points["seen_at"], self._driven)
        self._near[rows] = points

    def _all(self) -> Any:
        return np.concatenate([self._near, self._far])

    def _sort(self, known: Any) -> None:
        ages = known["seen_at"][np.isfinite(known["seen_at"])]
        if len(ages) > MAX_REMEMBERED:
            known = known[known["seen_at"] > np.partition(ages, -MAX_REMEMBERED)[-MAX_REMEMBERED]]
        is_near = np.abs(known["place"] - self._centre) < 3 * self._sight
        self._near, self._far = known[is_near], known[~is_near]

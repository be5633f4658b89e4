"""Whether a move leaves room to stop. Points are complex, x ahead + iy left of the body's centre.

Three things can be in the way: what a sensor sees, a right-angled corner that hides between two
sensors, and what was seen a moment ago and now lies beside the robot where no sensor looks.
"""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.profile import Profile

SIDE_SHARE = 0.4  # of the margin: a wall beside the robot is not in its way
# The worst corner that fits the readings is seldom there, so it gets only a share of the
# margin, and of the travel during a lost message.
CORNER_SHARE, CORNER_LATENESS = 0.1, 0.5
NARROWEST_GAP, WIDEST_GAP = math.radians(5), math.radians(50)
MEMORY_BODY_LENGTHS = 3.0
MAX_MEMORY_STEPS = 100
ON_RAY = 0.08  # radians
REFUTED_DECAY = 0.98
MOST_REFUTED, REFUTED_BY_CHANCE = 0.2, 16.0  # a share of the echoes checked, and a count


class CollisionCheck:
    def __init__(self, profile: Profile, margin: float, reaction_time: float, count: int) -> None:
        """`margin` is the gap, in metres, to leave beyond the sensors' blind distance."""
        self._profile, self._margin = profile, margin
        self._blind = profile.blind_distance
        self.reaction_time = reaction_time
        self._facing = np.cos(profile.bearings)
        half_width = math.radians(profile.sensor_width) / 2
        # Each sensor with its neighbour to the left, and the angle between their fields of view.
        right = np.argsort(profile.bearings % math.tau)
        left = np.roll(right, -1)
        starts = profile.bearings[right] % math.tau
        gaps = np.diff(starts, append=starts[0] + math.tau) - 2 * half_width
        pairs = np.stack([right, left])
        edges = np.exp(1j * (profile.bearings[pairs] + [[half_width], [-half_width]]))
        # A corner comes into a gap at the side only past a sensor, so there memory serves.
        head_on = (np.abs(edges.real) > 0.5).all(axis=0) & (gaps <= WIDEST_GAP)
        hiding = gaps > NARROWEST_GAP
        self._pairs, self._edges = pairs[:, hiding & head_on], edges[:, hiding & head_on]
        self._flanking = np.unique(pairs[hiding & ~head_on & (edges.real > -0.1)])
        self._flank_directions = np.exp(1j * profile.bearings[self._flanking])
        passing = MEMORY_BODY_LENGTHS * profile.body_diameter / profile.driving_speed
        steps = min(MAX_MEMORY_STEPS, math.ceil(passing / profile.period))
        self._seen = np.full((count, steps, len(self._flanking)), np.nan, complex)
        self._oldest = 0
        self.traction: Floats = np.ones(2)
        self._excess_refuted = np.zeros(count)

    @property
    def _horizon(self) -> float:
        return self._profile.period + self.reaction_time

    def stoppable_speed(self) -> float:
        """The speed past which an obstacle at the end of the sensors' reach is already too near."""
        profile = self._profile
        room = 0.9 * (profile.sensor_reach - self._blind - self._margin)
        braking = profile.max_wheel_acceleration * (self._horizon + profile.sensor_period)
        return math.sqrt(braking**2 + 2 * profile.max_wheel_acceleration * room) - braking

    def blocked(self, ranges: Floats, wheels: Floats) -> Flags:
        """Whether going on at `wheels` for one more period would leave too little room to stop."""
        profile = self._profile
        left, right = wheels[:, :1], wheels[:, 1:]
        speed = (left + right) / 2
        abs_speed = np.abs(speed)
        duration = self._horizon + abs_speed / (2 * profile.max_wheel_acceleration)
        toward = np.sign(speed) * self._facing
        # The margin doubles as room for a reading that is one sensor period old, or lost.
        gap = np.maximum(
            self._margin * np.minimum(SIDE_SHARE + toward, 1),
            abs_speed * profile.sensor_period * toward,
        )
        too_near = (toward > -0.1) & (ranges < self._blind + gap + abs_speed * duration * toward)
        blocked: Flags = too_near.any(axis=1)
        # A weak wheel bends the path, but is not relied on to shorten it.
        turn = np.diff(wheels * self.traction) * duration / profile.wheel_separation
        move = speed * duration * np.exp(0.5j * turn)
        if self._pairs.size:
            lateness = CORNER_LATENESS * profile.sensor_period / duration
            blocked |= self._corner_in_way(ranges, move * (1 + lateness))
        if self._flanking.size:
            room = profile.radius + SIDE_SHARE * self._margin
            trusted = self._excess_refuted < REFUTED_BY_CHANCE
            blocked |= trusted & _nears(self._seen.reshape(len(move), -1), room, move)
        return blocked & (abs_speed[:, 0] > 1e-9)

    def forget(self, robots: Flags | slice = slice(None)) -> None:
        self._seen[robots] = np.nan

    def remember(self, ranges: Floats, wheels: Floats) -> None:
        """Stores the echoes of the sensors beside a gap, then moves all echoes by one period."""
        if not self._flanking.size:
            return
        profile, flanks = self._profile, ranges[:, self._flanking]
        distances = np.where(flanks < profile.sensor_reach, profile.radius + flanks, np.nan)
        self._seen[:, self._oldest] = distances * self._flank_directions
        self._oldest = (self._oldest + 1) % self._seen.shape[1]
        left, right = (wheels * self.traction).T[..., None, None] * profile.period
        half_turn = np.exp(-0.5j * (right - left) / profile.wheel_separation)
        self._seen = (self._seen * half_turn - (left + right) / 2) * half_turn

    def verify_memory(self, ranges: Floats, robots: Flags) -> None:
        """Checks stored echoes against sensors that now point at them, as in a turn on the spot.

        Sensors that are wired to the wrong bearings put echoes in open space, which would hold
        the robot for ever. While the sensors keep seeing through the echoes, they are ignored.
        """
        profile = self._profile
        stored = self._seen.reshape(len(robots), self._seen[0].size, 1)[robots] * np.exp(
            -1j * profile.bearings
        )
        near = stored.real < profile.radius + profile.sensor_reach / 2
        checked = near & (np.abs(stored.imag) < ON_RAY * stored.real)
        seen_past = profile.radius + ranges[robots, None] > stored.real + profile.sensor_reach / 3
        excess = (checked * (seen_past - MOST_REFUTED)).sum(axis=(1, 2))
        self._excess_refuted[robots] = REFUTED_DECAY * self._excess_refuted[robots] + excess

    def _corner_in_way(self, ranges: Floats, move: Any) -> Flags:
        """By Thales, such a corner lies within the circle whose diameter joins the two echoes."""
        radius, reach = self._profile.radius, self._profile.sensor_reach
        distances = np.where(ranges < reach, radius + ranges, 4 * (radius + reach))
        echoes = distances[:, self._pairs] * self._edges
        first, second = echoes[:, 0], echoes[:, 1]
        room = radius + CORNER_SHARE * self._margin + np.abs(first - second) / 2
        return _nears((first + second) / 2, room, move)


def _nears(points: Any, room: Any, move: Any) -> Flags:
    """Whether `move` ends within `room` of a point, and nearer to it than it began."""
    nears: Flags = (np.abs(points - move) < np.minimum(room, np.abs(points))).any(axis=1)
    return nears

"""Whether a move leaves room to stop. Points are complex, x ahead + iy left of the body's centre.

Three things can be in the way: what a sensor sees, a right-angled corner that hides between two
sensors, and what was seen a moment ago and now lies where no sensor looks. All are judged from
where the robot will be once the commands that are already on their way have been carried out.
"""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.hidden_obstacles import Followers, HiddenObstacles
from cbrl_ros.robot.kinematics import seen_after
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
    """In each step, call `look` and then ask `blocked`."""

    def __init__(self, profile: Profile, margin: float, count: int) -> None:
        """`margin` is the gap, in metres, to leave beyond the sensors' blind distance."""
        self._profile, self._margin, self._body = profile, margin, profile.outline
        self._blind, self._rim = profile.blind_distance, profile.rim_points
        self._directions = np.exp(1j * profile.bearings)
        half_width = math.radians(profile.sensor_width) / 2
        # Each sensor with its neighbour to the left, and the angle between their fields of view.
        right = np.argsort(profile.bearings % math.tau)
        left = np.roll(right, -1)
        starts = profile.bearings[right] % math.tau
        gaps = np.diff(starts, append=starts[0] + math.tau) - 2 * half_width
        pairs = np.stack([right, left])
        to_edges = np.exp(1j * np.array([[half_width], [-half_width]]))
        facing = (self._directions[pairs] * to_edges).real
        head_on = (np.abs(facing) > 0.5).all(axis=0) & (gaps <= WIDEST_GAP)
        hiding = gaps > NARROWEST_GAP
        self._pairs, self._to_edges = pairs[:, hiding & head_on], to_edges
        shares = np.linspace(0, 1, 7)[1:-1, None]
        self._between = np.exp(1j * (starts + half_width + shares * gaps)[:, hiding & head_on])
        # The corners of a polygon swing out in a turn, toward whatever it has passed.
        self._remembered = np.unique(pairs[hiding & (facing > -0.1) | bool(profile.footprint)])
        # A scanner with no gaps needs no guess at what lies beside an echo.
        self._sees_outlines = bool(profile.footprint) and profile.range_type == "LaserScan"
        widest = gaps.argmax()
        self._unwatched = np.exp(1j * (starts[widest] + half_width + gaps[widest] / 2))
        has_one_gap = self._sees_outlines and hiding.sum() <= 1
        self._unwatched_cosine = math.cos(max(gaps[widest], 0) / 2) if has_one_gap else -1.0
        self._neighbours = np.stack([left, np.roll(right, 1)])[:, right.argsort()]
        self._head_on = np.abs(self._directions.real) > 0.85
        passing = MEMORY_BODY_LENGTHS * profile.body_diameter / profile.driving_speed
        steps = min(MAX_MEMORY_STEPS, math.ceil(passing / profile.period))
        self._seen = np.full((count, steps, len(self._remembered)), np.nan, complex)
        self._oldest = 0
        self._ranges: Floats = np.full((count, profile.sensor_count), profile.sensor_reach)
        has_gap_behind = (hiding & (facing < 0).any(axis=0)).any()
        self._followers = Followers(profile, count) if has_gap_behind else None
        can_hide = HiddenObstacles.can_occur(profile)
        self._hidden = HiddenObstacles(profile, count) if can_hide else None
        self._excess_refuted = np.zeros(count)
        self.horizon: Floats = np.full(count, profile.period)  # s for which a command may hold

    def stoppable_speed(self, delay: Floats) -> Floats:
        """The speed past which an obstacle at the end of the sensors' reach is already too near."""
        profile = self._profile
        room = 0.9 * (profile.sensor_reach - self._blind - self._margin)
        braking = profile.max_wheel_acceleration * (profile.period + delay + profile.sensor_period)
        speed: Floats = np.sqrt(braking**2 + 2 * profile.max_wheel_acceleration * room) - braking
        return speed

    def look(
        self, ranges: Floats, moved: Floats, since: Floats, in_flight: Floats, beams: Any = None
    ) -> None:
        """Takes a step's ranges, and three travels of the wheels (robots, 1 or sensors, 2): from
        the last step's odometry to this one's, from each range to this odometry, and from there
        until the next command takes effect. `beams` (robots, beams) are the points of a scan.
        """
        separation = self._profile.wheel_separation
        # An echo ahead that is gone may be a dropout, so for one step it still hints at a corner.
        # One at the side has most likely just been passed.
        gone = self._head_on & (ranges >= self._profile.sensor_reach)
        self._held = np.where(gone, self._ranges, ranges)
        self._ranges, self._beams = ranges.copy(), beams
        # Sensors that are wired to the wrong bearings turn the wrong way: then only ahead counts.
        self._trusted = self._excess_refuted < REFUTED_BY_CHANCE
        ahead = since + in_flight
        if not self._trusted.all():
            ahead[~self._trusted] = ahead[~self._trusted].mean(axis=2, keepdims=True)
        self._in_flight, self._shift = in_flight, seen_after(ahead, separation)
        self._early_shift = seen_after(ahead / 3, separation)
        if self._followers:
            self._followers.update(ranges)
        if self._hidden:
            self._hidden.update(ranges, *seen_after(moved, separation))
        if self._remembered.size:
            turn, shift = seen_after(moved, separation)
            self._seen = self._seen * turn[..., None] + shift[..., None]
            echoes = self._echoes(ranges)
            if since.any():
                turn, shift = seen_after(since, separation)
                echoes = echoes * turn + shift
            self._seen[:, self._oldest] = echoes[:, self._remembered]
            self._oldest = (self._oldest + 1) % self._seen.shape[1]

    def blocked(self, wheels: Floats, nearer: Floats | None = None) -> Flags:
        """Whether going on at `wheels` for one more period would leave too little room to stop.

        With `nearer` (robots, 1), each range that sees something counts as so many times shorter.
        """
        profile, ranges = self._profile, self._ranges
        if nearer is not None:
            ranges = np.where(ranges < profile.sensor_reach, ranges / nearer, ranges)
        left, right = wheels[:, :1], wheels[:, 1:]
        speed, turn_rate = (left + right) / 2, (right - left) / profile.wheel_separation
        fastest = np.maximum(np.abs(left), np.abs(right)) if profile.footprint else np.abs(speed)
        duration = self.horizon[:, None] + fastest / (2 * profile.max_wheel_acceleration)
        echoes = self._echoes(ranges) if self._beams is None or nearer is not None else self._beams
        if self._sees_outlines:
            (turn, shift), room = self._shift, self._blind + SIDE_SHARE * self._margin
            farther = (wheels * (duration + profile.sensor_period))[:, None]
            blocked = self._nears(echoes * turn + shift, room, farther)
        else:
            (turn, shift), (early_turn, early_shift) = self._shift, self._early_shift
            on_the_way = [echoes * turn + shift, self._on_walls(echoes) * early_turn + early_shift]
            blocked = self._wall_in_way(np.hstack(on_the_way), speed, turn_rate, duration)
        if self._hidden and self._hidden.exist:
            blocked |= self._wall_in_way(self._hidden.points, speed, turn_rate, duration)
        travel = (wheels * duration)[:, None]
        held = self._held if nearer is None else ranges
        if (held[:, self._pairs] < profile.sensor_reach).any():
            blocked |= self._corner_in_way(held, travel, duration)
        if self._remembered.size:
            seen = self._seen.reshape(len(wheels), -1)
            if self._unwatched_cosine > -1:
                # Where a scanner still looks, old echoes would only add up its noise.
                is_out = (seen * self._unwatched.conj()).real > self._unwatched_cosine * abs(seen)
                seen = np.where(is_out, seen, np.nan)
            turn, shift = seen_after(self._in_flight, profile.wheel_separation)
            seen = seen * turn + shift
            blocked |= self._trusted & self._nears(seen, SIDE_SHARE * self._margin, travel)
        return blocked & (fastest[:, 0] > 1e-9)

    def forget(self, robots: Flags | slice = slice(None)) -> None:
        self._seen[robots] = np.nan
        if self._hidden:
            self._hidden.forget(robots)

    def may_be_followed(self) -> Flags:
        return self._followers.possible if self._followers else np.zeros(len(self._seen), bool)

    def verify_memory(self, robots: Flags) -> None:
        """Checks stored echoes against sensors that now point at them, as in a turn on the spot.

        Sensors that are wired to the wrong bearings put echoes in open space, which would hold
        the robot for ever. While the sensors keep seeing through the echoes, they are ignored.
        """
        if not self._remembered.size:
            return
        reach = self._profile.sensor_reach
        seen = self._seen.reshape(len(robots), self._seen[0].size, 1)[robots]
        stored = (seen - self._rim) * self._directions.conj()
        on_ray = np.abs(stored.imag) < ON_RAY * (stored.real + np.abs(self._rim))
        checked = on_ray & (stored.real < reach / 2)
        seen_past = self._ranges[robots, None] > stored.real + reach / 3
        excess = (checked * (seen_past - MOST_REFUTED)).sum(axis=(1, 2))
        self._excess_refuted[robots] = REFUTED_DECAY * self._excess_refuted[robots] + excess

    def _echoes(self, ranges: Floats) -> Any:
        seen = np.where(ranges < self._profile.sensor_reach, ranges, np.nan)
        return self._rim + seen * self._directions

    def _on_walls(self, echoes: Any) -> Any:
        """Those that may lie on a wall, which goes on once they are passed, and not on a post."""
        if echoes.shape != self._ranges.shape:
            return echoes
        flanked = self._ranges[:, self._neighbours].min(axis=1) < self._profile.sensor_reach / 2
        return np.where(flanked | self._head_on, echoes, np.nan)

    def _wall_in_way(self, echoes: Any, speed: Floats, turn_rate: Floats, time: Floats) -> Flags:
        """Each echo stands for a wall that faces the robot."""
        gaps, normals = self._body.gap_and_normal(echoes)
        approach, scale = speed * normals.real, np.abs(speed)
        if self._profile.footprint:
            swing = turn_rate * (echoes.conj() * normals).imag
            approach, scale = approach + swing, scale + np.abs(swing)
        toward = approach / (scale + 1e-12)
        # The margin doubles as room for a reading that is one sensor period old, or lost.
        spare = np.maximum(
            self._margin * np.minimum(SIDE_SHARE + toward, 1),
            approach * self._profile.sensor_period,
        )
        too_near = (toward > -0.1) & (gaps < self._blind + spare + approach * time)
        if self._profile.footprint:
            too_near &= scale > 1e-6
        walls: Flags = too_near.any(axis=1)
        return walls

    def _corner_in_way(self, ranges: Floats, travel: Floats, duration: Floats) -> Flags:
        """By Thales, such a corner lies within the circle whose diameter joins the two echoes."""
        profile, (turn, shift) = self._profile, self._shift
        far = 3 * profile.radius + 4 * profile.sensor_reach
        echoes = self._rim + np.where(ranges < profile.sensor_reach, ranges, far) * self._directions
        edges = echoes[:, self._pairs] * self._to_edges
        centre, radius = edges.mean(axis=1), np.abs(edges[:, 0] - edges[:, 1]) / 2
        # It comes nearest on the part of that circle which faces the robot between the two rays.
        rays = self._between * centre[:, None].conj()
        depth = np.sqrt(np.maximum(radius[:, None] ** 2 - rays.imag**2, 0))
        bulge = (rays.real - depth) * self._between - centre[:, None]
        # By then the rays lie closer together there, and less can hide between them.
        nearest = np.abs((echoes * turn + shift)[:, self._pairs]).min(axis=1)
        shrunk = np.minimum(nearest / np.abs(edges).min(axis=1), 1)
        corners = centre[:, None] + shrunk[:, None] * bulge
        own = self._pairs[0] % turn.shape[1]
        corners = (corners * turn[:, None, own] + shift[:, None, own]).reshape(len(ranges), -1)
        lateness = CORNER_LATENESS * profile.sensor_period / duration[..., None]
        return self._nears(corners, CORNER_SHARE * self._margin, travel * (1 + lateness))

    def _nears(self, points: Any, room: float, travel: Floats) -> Flags:
        """Whether `travel` leads within `room` of a point, and nearer to it than it began."""
        body, separation = self._body, self._profile.wheel_separation
        nears = np.zeros(len(points), bool)
        longest = np.abs(travel).max(axis=2)
        robots, near = (np.abs(points) < body.radius + room + longest).nonzero()
        if not len(robots):
            return nears
        # No part of the way is so long that a point could be jumped.
        parts = np.ceil(longest / body.inner_radius * (1 + bool(body.corners.size)) + 1e-9)
        shares = np.minimum(np.arange(1, parts.max() + 1) / parts, 1)
        turn, shift = seen_after(travel * shares[..., None], separation)
        points = points[robots, near]
        gaps = body.gap(points[:, None] * turn[robots] + shift[robots]).min(axis=1)
        nears[robots[gaps < np.minimum(room, body.gap(points) - 1e-9)]] = True
        return nears

"""Obstacles that move. They do not steer round a robot: one that walks into it stops there."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.outlines import Outlines, distances_to_sides
from cbrl_ros.worlds.world import MovingObstacle, World

PURPOSE = 32
LEGS = 12
START_RADII = 6.0, 30.0  # how far from the robot an added obstacle starts, where it can
LONGEST_LEG_RADII = 40.0
# So that the tremor of a turn on the spot is not a contact that the robot made.
STOPPING_GAP_M = 0.005
PATIENCE_S = 2.0  # an obstacle that the robot has held up for so long turns back


def moving_obstacles(floor: Floor, profile: Profile, seed: int) -> tuple[MovingObstacle, ...]:
    """The world's own, and those that its settings add."""
    world = floor.world
    if not world.added_obstacles:
        return world.moving
    random, start = np.random.default_rng([seed, PURPOSE]), floor.start_pose(seed)
    places = floor.places(random, 4000)
    radii = np.hypot(*(places - start[:2]).T) / profile.radius
    places = places[np.argsort(np.abs(radii - radii.clip(*START_RADII)), kind="stable")]
    shape = World("", (), np.array([[0, 0, profile.radius]]))
    added = []
    for place in places[: world.added_obstacles]:
        points = _walk(floor, place, LONGEST_LEG_RADII * profile.radius, random)
        points = np.vstack([points, points[-2::-1]])
        lengths = np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T)
        times = lengths.cumsum() / (world.added_speed * profile.driving_speed)
        added.append(MovingObstacle(shape, times, np.pad(points, [(0, 0), (0, 1)])))
    return (*world.moving, *added)


def _walk(floor: Floor, place: Floats, longest: float, random: np.random.Generator) -> Floats:
    """Straight legs over the floor, each the longest of a few random ones."""
    steps = np.arange(0, longest, floor.grid.spacing / 2)[:, None]
    points = [place]
    for angles in random.uniform(-np.pi, np.pi, (LEGS, 4, 1)):
        legs = points[-1] + steps * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        lengths = floor.grid.holds(floor.reachable, legs).cumprod(axis=1).sum(axis=1)
        end = legs[lengths.argmax(), max(lengths.max() - 1, 0)]
        points.append(floor.grid.position(floor.grid.index(end)))
    return np.array(points)


class Traffic:
    """A row of obstacles for each robot. The rows have the same shapes, but paths of their own."""

    def __init__(self, rows: Sequence[Sequence[MovingObstacle]], body_radius: float) -> None:
        self._rows, self._body_radius = list(rows), body_radius
        shapes = [obstacle.shape for obstacle in rows[0]]
        self._edges = np.hstack([shape.edges for shape in shapes])
        self._circles = np.vstack([shape.circles for shape in shapes]).T
        owners = np.arange(len(shapes))
        self._edge_owners = owners.repeat([shape.edges.shape[1] for shape in shapes])
        self._circle_owners = owners.repeat([len(shape.circles) for shape in shapes])
        self._clocks, self._waited = np.zeros((2, len(rows), len(shapes)))
        self._directions = np.ones_like(self._clocks)
        self.outlines: Outlines
        self._tabulate()

    def renew(self, row: int, obstacles: Sequence[MovingObstacle]) -> None:
        self._rows[row] = obstacles
        self._clocks[row], self._waited[row], self._directions[row] = 0, 0, 1
        self._tabulate()

    def advance(self, duration: float, robots: Floats) -> None:
        """`robots` are points (rows, 2)."""
        clocks = self._clocks + duration * self._directions
        gaps = self._gaps(self._outlines_at(clocks), robots)
        is_held = (gaps < self._body_radius + STOPPING_GAP_M) & (
            gaps < self._gaps(self.outlines, robots)
        )
        self._clocks = np.where(is_held, self._clocks, clocks)
        self._waited = (self._waited + duration) * is_held
        turns = self._waited > PATIENCE_S
        self._directions[turns] *= -1
        self._waited[turns] = 0
        self._directions[~self._loops & (self._clocks <= 0)] = 1
        self.outlines = self._outlines_at(self._clocks)

    def poses(self, clocks: Floats | None = None) -> Floats:
        """((x, y, yaw), rows, obstacles)."""
        clocks = self._clocks if clocks is None else clocks
        times = np.where(self._loops, clocks % self._periods, clocks.clip(0, self._periods))
        return np.array([np.interp(times + self._offsets, self._times, p) for p in self._poses])

    def _tabulate(self) -> None:
        """Lays all paths end to end, so that one interpolation finds every pose."""
        obstacles, shape = [each for row in self._rows for each in row], self._clocks.shape
        periods = np.array([max(obstacle.times[-1], 1e-9) for obstacle in obstacles])
        offsets = (periods + 1).cumsum() - periods
        self._periods, self._offsets = periods.reshape(shape), offsets.reshape(shape)
        self._loops = np.reshape([obstacle.loops for obstacle in obstacles], shape)
        self._times = np.concatenate([o.times + t for o, t in zip(obstacles, offsets, strict=True)])
        self._poses = np.ascontiguousarray(np.vstack([each.poses for each in obstacles]).T)
        self.outlines = self._outlines_at(self._clocks)

    def _outlines_at(self, clocks: Floats) -> Outlines:
        x, y, yaw = self.poses(clocks)
        places, turns = x + 1j * y, np.exp(1j * yaw)
        corners, sides = self._edges[::2, None] + 1j * self._edges[1::2, None]
        corners = corners * turns[:, self._edge_owners] + places[:, self._edge_owners]
        sides = sides * turns[:, self._edge_owners]
        centres = (self._circles[0] + 1j * self._circles[1]) * turns[:, self._circle_owners]
        centres += places[:, self._circle_owners]
        radii = np.broadcast_to(self._circles[2], centres.shape)
        return Outlines(
            np.array([corners.real, corners.imag, sides.real, sides.imag]),
            np.array([centres.real, centres.imag, radii]),
        )

    def _gaps(self, outlines: Outlines, robots: Floats) -> Floats:
        """From each robot's centre to each of its obstacles."""
        from_x, from_y = robots[:, :1], robots[:, 1:]
        x, y, radius = outlines.circles
        to_sides = np.sqrt(distances_to_sides(outlines.edges, from_x, from_y))
        gaps = np.full(self._clocks.shape, np.inf)
        np.minimum.at(gaps.T, self._edge_owners, to_sides.T)
        np.minimum.at(gaps.T, self._circle_owners, (np.hypot(from_x - x, from_y - y) - radius).T)
        return gaps

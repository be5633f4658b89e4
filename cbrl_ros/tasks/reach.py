"""Drive to goals among obstacles. Lengths count in sensor ranges, to serve robots of any size."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from cbrl_ros.arrays import Flags, Floats, wrapped
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.navigation.maps import read_map_points
from cbrl_ros.progress import Advance
from cbrl_ros.robot.kinematics import advance_pose, carried
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.tasks.attempts import Attempt, score_attempts
from cbrl_ros.tasks.episodes import Ending, RobotState
from cbrl_ros.tasks.history import ActionHistory, StepHistory
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.tasks.routes import Routes, SimulatedRoute
from cbrl_ros.tasks.task import FIRST_UNSEEN_SEED, Player, Scores
from cbrl_ros.worlds.world import World

TIME_ALLOWED = 30.0  # an attempt may last as long as a straight drive of this many sensor ranges
ARRIVAL_REWARD = 1.0
STOP_REWARD = -3.0
STEP_REWARD = -0.02
HASTE_REWARD, HASTE_S = -1.0, 0.6  # for a speed that would meet an echo sooner than this
ASIDE_REWARD = -0.9  # for each radian between the heading and the next point
NEAR_REWARD = -1.0  # at a range of zero
PROGRESS_REWARD = 4.0  # for each sensor range
GOALS_A_ROBOT, MAX_ROBOTS = 10, 100


class Reach(RobotTask):
    """An attempt ends at the goal, at a guard stop or a contact, or when its time is up.

    The agent is shown the next point of a planned route. The settings `map` and `localiser` say
    what the robot knows beyond its sensors.
    """

    name = "reach"
    default_world = "arena"
    score_name = "success"
    has_goals = True
    episodes = 200
    evaluation_seed = FIRST_UNSEEN_SEED
    turn_share = 0.5
    goal_scale = 1.5  # sensor ranges; a goal this far away has the nearness 1/e
    spreads: tuple[float, ...] = (0.25, 0.5, 0.2, 1, 1)  # of what is observed after the ranges
    sectors = 0  # if set, neighbouring sensors are joined so that it shows no more than this
    stored_numbers = ("turn_share", "goal_scale", "sectors")
    plans_route = True  # or else the next point is the goal itself

    def __init__(
        self,
        world: str | Path | World | None = None,
        robot: str | Path | Profile | None = None,
        **settings: Any,
    ) -> None:
        own = {name: settings.pop(name) for name in SimulatedRoute.model_fields if name in settings}
        self.route_settings = SimulatedRoute.checked(own)
        super().__init__(world, robot, **settings)

    @cached_property
    def map_points(self) -> Any:
        name = self.route_settings.map
        return read_map_points(name) if name else np.empty(0, complex)

    @property
    def scaling(self) -> Scaling:
        usual = super().scaling
        return replace(usual, spread=np.append(usual.spread[:-5], np.array(self.spreads, "f4")))

    def observe(self, state: RobotState) -> Floats:
        """Each sensor's nearness, the next point's nearness, the cosine and sine of its bearing,
        and the action that the wheels carry out. All lie in [-1, 1].
        """
        sight, (distance, bearing) = self.profile.sensor_reach, seen_from_robot(state)
        ranges, joined = state.ranges, -(-self.profile.sensor_count // (self.sectors or 10**6))
        if joined > 1:
            ranges = ranges[:, wrapped(self.profile.bearings).argsort()]
            ranges = np.minimum.reduceat(ranges, range(0, ranges.shape[1], joined), axis=1)
        observation = np.empty((len(distance), ranges.shape[1] + 5), np.float32)
        observation[:, :-5] = 1 - ranges / sight
        observation[:, -5] = np.exp(-distance / (self.goal_scale * sight))
        observation[:, -4], observation[:, -3] = np.cos(bearing), np.sin(bearing)
        observation[:, -2:] = self.action_of(state.wheels)
        return observation.clip(-1, 1, out=observation)

    def state_of(self, observation: Floats) -> RobotState:
        """As far as `observe` shows it: the robot is at the origin, and its next point the goal."""
        sight, no = self.profile.sensor_reach, np.zeros(len(observation), bool)
        distance = -self.goal_scale * sight * np.log(observation[:, -5:-4].clip(1e-9, 1 - 1e-6))
        ranges, wheels = (1 - observation[:, :-5]) * sight, self.wheels(observation[:, -2:])
        goal = distance * observation[:, -4:-2]
        return RobotState(ranges, np.zeros((len(no), 3)), wheels, no, no, goal)

    def turn_for(self, angle: Floats) -> Floats:
        """The action's turn that would turn the robot by `angle` in one control period."""
        profile = self.profile
        wheel_speed = angle / profile.period * profile.wheel_separation / 2
        return wheel_speed / (self.turn_share * profile.driving_speed)

    def reward(self, before: RobotState, after: RobotState) -> Floats:
        """Progress counts once it is commanded, as the robot's delay would hide what earned it."""
        profile, point = self.profile, before.next_point
        pose = advance_pose(before.pose, after.wheels, profile.wheel_separation, profile.period)
        distance, bearing = seen_from_robot(before._replace(pose=pose))
        gained = _distance(before, point) - distance
        too_near = np.maximum(1 - after.ranges.min(axis=1) / profile.penalty_distance, 0)
        on_the_way = PROGRESS_REWARD * gained / profile.sensor_reach + NEAR_REWARD * too_near**2
        closing = after.wheels.mean(axis=1, keepdims=True) * np.cos(profile.bearings)
        gaps = np.maximum(before.ranges - profile.blind_distance, 1e-6)
        on_the_way += HASTE_REWARD * ((HASTE_S * closing / gaps).max(axis=1) - 1).clip(0, 1)
        at_the_end = ARRIVAL_REWARD * self._arrived(after) + STOP_REWARD * after.stopped
        reward: Floats = on_the_way + ASIDE_REWARD * np.abs(bearing) + STEP_REWARD + at_the_end
        return reward

    def endings(self, state: RobotState) -> NDArray:
        return np.where(state.stopped, Ending.GUARD_STOP.value, self._arrived(state))

    def steps_allowed(self, state: RobotState) -> Floats:
        profile = self.profile
        stride = profile.driving_speed * profile.period / profile.sensor_reach
        steps: Floats = np.ceil(
            np.maximum(TIME_ALLOWED, 4 * _distance(state, state.goal) / profile.sensor_reach)
            / stride
        )
        return steps

    def goal_sources(self, simulator: Any, seeds: Sequence[int]) -> list[RandomGoals]:
        batch = getattr(simulator, "worlds", None)
        places = (batch.worlds, batch.floors) if batch else ([simulator.world], [simulator.floor])
        rows = zip(*places, seeds, strict=True)
        return [RandomGoals(world, floor, self.profile, seed) for world, floor, seed in rows]

    def routes(self, simulator: Any) -> Routes:
        localised, points = self.route_settings.localiser, self.map_points
        routes = Routes(self.profile, len(simulator.pose), self.plans_route, localised=localised)
        if len(points) and simulator.world.seed is not None:
            raise UserError("No map fits worlds that are generated; leave the map out.")
        for row, navigator in enumerate(routes.navigators if len(points) else ()):
            frames = simulator.pose[row], (simulator.pose if localised else simulator.odometry)[row]
            places = carried(np.column_stack([points.real, points.imag]), *frames)
            navigator.memory.set_map(places @ [1, 1j])
        return routes

    def adapted(self, profile: Profile | None, description: Mapping[str, Any]) -> Self:
        task = super().adapted(profile, description)
        task.sectors = description.get("sectors", 0)
        return task

    def identity(self) -> list[object]:
        given = self.route_settings.model_dump(exclude_defaults=True)
        return super().identity() + [given, str(self.map_points.sum())] * bool(given)

    def history(self, environment: Any, rows: int, steps: int) -> StepHistory:
        return ActionHistory(environment, np.empty((steps, rows, 2), np.float32))

    def score(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> list[Scores]:
        each = self.attempt(agent, episodes, first_seed)
        return [score_attempts(attempts, self.profile.period) for attempts in each]

    def attempt(
        self,
        agent: Player,
        goals: int,
        first_seed: int,
        simulator: Any = None,
        advance: Advance = lambda _: None,
    ) -> list[list[Attempt]]:
        """So many `goals` for each of the agent's seeds, shared among robots that drive at once.
        A limit on time would count too few of the slow failures.
        """
        count = 1 if simulator else robots_for(goals)
        seeds = range(first_seed, first_seed + count)
        robots, copies = self.begin([*seeds] * len(agent.seeds), simulator), agent.frozen(seeds)
        robots.changes_world = robots.changes_robot = False
        left = np.tile(
            [len(range(robot, goals, count)) for robot in range(count)], len(agent.seeds)
        )
        attempts: list[list[Attempt]] = [[] for _ in left]
        places, begins = [robots.simulator.pose[:, :2].copy()], np.zeros(len(left), int)
        while left.any():
            aims = robots.true_goal.copy()
            copies.step(robots)
            places.append(robots.simulator.pose[:, :2].copy())
            for row in (robots.endings * left).nonzero()[0]:
                path = np.array([place[row] for place in places[begins[row] :]])
                attempts[row].append(Attempt(aims[row], path, Ending(robots.endings[row])))
                begins[row] = len(places) - 1
                left[row] -= 1
                advance(1)
        return [[*chain(*attempts[at : at + count])] for at in range(0, len(left), count)]

    def _arrived(self, state: RobotState) -> Flags:
        return (_distance(state, state.goal) < self.tolerance) & ~(state.stopped | state.passing)


def robots_for(goals: int) -> int:
    return min(MAX_ROBOTS, -(-goals // GOALS_A_ROBOT))


def seen_from_robot(state: RobotState) -> tuple[Floats, Floats]:
    """The next point's distance, and its bearing in radians from -π to π."""
    offset = (state.next_point - state.pose[:, :2]) @ [1, 1j] * np.exp(-1j * state.pose[:, 2])
    return np.abs(offset), np.angle(offset)


def _distance(state: RobotState, point: Floats) -> Floats:
    return np.hypot(*(point - state.pose[:, :2]).T)

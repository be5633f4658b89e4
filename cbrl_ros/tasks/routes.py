"""Adds to each robot's state the next point of its route, for the trainer and the nodes alike."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats, pairs
from cbrl_ros.navigation.background import plan_now
from cbrl_ros.navigation.navigator import NO_POINTS, Navigator, Planner
from cbrl_ros.robot.kinematics import advance_pose, carried
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting
from cbrl_ros.tasks.episodes import RobotState

LONGEST_DELAY_S = 1.0
PUSH_S, HELD_SHARE = 1.5, 0.2  # held: for so long, it has moved less than this of its commands
DRIFT_MEMORY = 10.0  # body diameters of driving: without a localiser, a new goal keeps no more
GROUND_TIME, MOST_GROUND = 4.0, 100  # times as long as crossing it takes; squares that earn that


class RouteSettings(Settings):
    map: str = setting("", "The YAML file of an occupancy map, to plan with from the start.")


class SimulatedRoute(RouteSettings):
    localiser: bool = setting(
        False, "Tell a simulated robot its true pose, as a localiser would. Odometry alone drifts."
    )


class Routes:
    """Call `follow` after each step, and `begin` at a new goal.

    `located` is the pose that a localiser gives; goals and obstacles are then kept in its frame.
    Without `plans`, as for a baseline that heads for the goal itself, only the goal is kept.
    """

    def __init__(
        self,
        profile: Profile,
        count: int,
        plans: bool = True,
        *,
        localised: bool = False,
        planner: Planner = plan_now,
    ) -> None:
        self._profile, self._plans, self.localised = profile, plans, localised
        self.navigators = [Navigator(profile, planner) for _ in range(count)]
        steps = math.ceil(LONGEST_DELAY_S / profile.period)
        self._wheels: Floats = np.zeros((count, steps, 2))  # the latest first
        self._pushes: list[list[tuple[complex, float]]] = [[] for _ in range(count)]
        self._visited: list[set[tuple[int, int]]] = [set() for _ in range(count)]

    def move(self, rows: Flags, state: RobotState, located: Floats | None = None) -> None:
        """These robots are in another place, or another frame."""
        self._wheels[rows] = 0
        for row in rows.nonzero()[0].tolist():
            self.navigators[row].memory.forget()
            self._pushes[row].clear()
            self._see(row, state, located)

    def begin(
        self, state: RobotState, rows: Flags, located: Floats | None = None, path: Any = NO_POINTS
    ) -> RobotState:
        """For the goals that `state` holds. `path` is in the frame of `located`."""
        goals = state.goal if located is None else carried(state.goal, state.pose, located)
        for row in rows.nonzero()[0].tolist():
            navigator = self.navigators[row]
            navigator.head_for(complex(*goals[row]), path)
            self._visited[row].clear()
            if located is None:
                navigator.memory.forget(but_last=DRIFT_MEMORY * self._profile.body_diameter)
        return self._guide(state, rows, located)

    def follow(self, state: RobotState, located: Floats | None = None) -> RobotState:
        self._wheels = np.concatenate([state.wheels[:, None], self._wheels[:, :-1]], axis=1)
        for row in range(len(self.navigators)):
            self._see(row, state, located)
        return self._guide(state, np.ones(len(self.navigators), bool), located)

    def _see(self, row: int, state: RobotState, located: Floats | None) -> None:
        x, y, yaw = (state.pose if located is None else located)[row].tolist()
        if self._plans and math.isfinite(x + y + yaw):
            self.navigators[row].memory.see(complex(x, y), yaw, state.ranges[row])
            if self._is_held(row, complex(x, y), state.wheels[row].sum() / 2):
                self.navigators[row].memory.feel(complex(x, y), yaw)

    def _is_held(self, row: int, place: complex, speed: float) -> bool:
        """Whether it is told to drive on, and stays where it is. A slow command may be lost in
        the motors' dead band, and the first second in the robot's delay.
        """
        profile, pushes = self._profile, self._pushes[row]
        pushes.append((place, speed))
        if speed < HELD_SHARE * profile.driving_speed:
            pushes.clear()
        if len(pushes) * profile.period < PUSH_S:
            return False
        commanded = profile.period * sum(speed for _, speed in pushes)
        moved = max(abs(place - earlier) for earlier, _ in pushes)
        del pushes[: len(pushes) if moved < HELD_SHARE * commanded else 1]
        return bool(moved < HELD_SHARE * commanded)

    def _guide(self, state: RobotState, rows: Flags, located: Floats | None) -> RobotState:
        goals = np.array([navigator.goal for navigator in self.navigators])
        goal, pose = pairs(goals.real, goals.imag), state.pose if located is None else located
        state = state._replace(goal=goal if located is None else carried(goal, pose, state.pose))
        if not self._plans:
            return state
        soon, points, extra = self.predicted(pose, state.delay), goals.copy(), np.zeros(len(goal))
        for row in (rows & np.isfinite(goals + soon.sum(axis=1))).nonzero()[0].tolist():
            points[row] = self.navigators[row].next_point(complex(*soon[row, :2]))
            extra[row] = self._extra_steps(row, pose[row])
        aim = carried(pairs(points.real, points.imag), soon, state.pose)
        aim = aim if state.aim is None else np.where(rows[:, None], aim, state.aim)
        passing = np.array([not navigator.may_arrive for navigator in self.navigators])
        return state._replace(aim=aim, extra_steps=extra, passing=passing)

    def predicted(self, pose: Floats, delay: Floats | float) -> Floats:
        """Once the commands that are on their way have been carried out."""
        period, separation = self._profile.period, self._profile.wheel_separation
        ages = period * np.arange(self._wheels.shape[1])
        held = (np.reshape(delay, (-1, 1)) - ages).clip(0, period)
        return advance_pose(pose, (self._wheels * held[..., None]).sum(axis=1), separation, 1.0)

    def _extra_steps(self, row: int, pose: Floats) -> float:
        """A way through unknown rooms may be longer than it seemed, so new ground earns time."""
        profile, visited = self._profile, self._visited[row]
        side = 2 * (profile.radius + profile.sensor_reach)
        square = int(pose[0] // side), int(pose[1] // side)
        if square in visited or len(visited) > MOST_GROUND:
            return 0.0
        visited.add(square)
        return (len(visited) > 1) * GROUND_TIME * side / (profile.driving_speed * profile.period)

"""A robot task as it runs in a simulator: one robot for each seed, each behind its guard."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.guard import Executed, Guard, GuardSettings
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.sim.environment import Environment, Outcome
from cbrl_ros.sim.scoring import Trace, nearness_penalty
from cbrl_ros.tasks.episodes import (
    Ending,
    EpisodeRules,
    Episodes,
    RobotState,
    is_terminal,
    true_endings,
)
from cbrl_ros.tasks.routes import Routes
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.generated import next_seed
from cbrl_ros.worlds.world import World


class RobotRules(EpisodeRules, Protocol):
    guard: GuardSettings

    @property
    def true_tolerance(self) -> float: ...
    def observe(self, state: RobotState) -> Floats: ...
    def wheels(self, action: Floats) -> Floats: ...
    def routes(self, simulator: Any) -> Routes | None: ...


class SimulatedRobots(Environment):
    """`simulator` is the built-in one, or Gazebo. The next episode begins where the robot is,
    or in a new world if that is `generated`. It draws new flaws too. A run that is scored keeps
    each seed's world and flaws.

    A robot is told once where its goal lies, and then has only its odometry. `true_goal`, `endings`
    and `signals` are for scoring.
    """

    def __init__(self, rules: RobotRules, simulator: Any, goal_sources: Sequence[Any]) -> None:
        self._rules, self.simulator, self._goal_sources = rules, simulator, goal_sources
        count = len(simulator.pose)
        self.guard = Guard(simulator.profile, rules.guard, count)
        self._episodes = Episodes(rules, count)
        self.executed: Executed | None = None
        self.true_goal: Floats = np.full((count, 2), np.nan)
        self.endings = np.zeros(count, int)
        no, wheels = np.zeros(count, bool), np.zeros((count, 2))
        self.state = RobotState(simulator.sense(), simulator.odometry, wheels, no, no, wheels)
        self.signals: tuple[Any, ...] = ()  # the last step's, as `Trace` ends: from penalty on
        self.changes_world = self.changes_robot = False
        self.routes = rules.routes(simulator)
        if self.routes:
            self.routes.move(~no, self.state, self._located)
        self.restart(~no)
        self.changes_world = hasattr(simulator, "renew") and simulator.world.seed is not None
        self.changes_robot = getattr(simulator, "imperfect", False)

    @property
    def succeeded(self) -> Flags:
        succeeded: Flags = self.endings == Ending.REACHED
        return succeeded

    @property
    def _located(self) -> Floats | None:
        pose = getattr(self.simulator, "sensed_pose", self.simulator.pose)
        return pose if self.routes and self.routes.localised else None

    def observe(self) -> Floats:
        return self._rules.observe(self.state)

    def restart(self, rows: Flags) -> None:
        if self.changes_world:
            self._change_world(rows)
        if self.changes_robot:
            for row in rows.nonzero()[0].tolist():
                self.simulator.redraw(row)
            self.guard.motion.forget(rows)
        pose = getattr(self.simulator, "sensed_pose", self.simulator.pose)
        for row in rows.nonzero()[0].tolist() if self._goal_sources else ():
            self.true_goal[row] = self._goal_sources[row].draw(pose[row])
        goal = self.state.goal.copy()
        goal[rows] = carried(self.true_goal[rows], pose[rows], self.state.pose[rows])
        self.state = self.state._replace(goal=goal)
        if self.routes:
            self.state = self.routes.begin(self.state, rows, self._located)
        self._episodes.begin(self.state, rows)

    def move_to(self, rooms: Sequence[World], seeds: Sequence[int]) -> None:
        """Before the first step, puts each robot in a room of its own."""
        simulator, worlds = self.simulator, self.simulator.worlds
        worlds.set_obstacles(rooms)
        worlds.floors = [floor_of(room, simulator.profile.radius) for room in rooms]
        starts = [floor.start_pose(seed) for floor, seed in zip(worlds.floors, seeds, strict=True)]
        simulator.resume(np.array(starts), 0)
        self.state = self.state._replace(ranges=simulator.sense(), pose=simulator.odometry)

    def _change_world(self, rows: Flags) -> None:
        simulator = self.simulator
        for row in rows.nonzero()[0].tolist():
            simulator.renew(row, next_seed(simulator.worlds.worlds[row].seed))
            if self._goal_sources:
                self._goal_sources[row].move_to(simulator.worlds.floors[row])
        self.guard.restart(rows)
        # Without noise, so that the other robots' noise does not depend on these.
        seen = simulator.true_ranges().clip(0, simulator.profile.sensor_reach)
        self.state = self.state._replace(
            ranges=np.where(rows[:, None], seen, self.state.ranges),
            wheels=self.state.wheels * ~rows[:, None],
            overridden=self.state.overridden & ~rows,
        )
        if self.routes:
            self.routes.move(rows, self.state, self._located)

    def drive(self, wanted: Floats) -> None:
        """One control period, from wheel speeds in m/s."""
        simulator, self.pose_before = self.simulator, self.simulator.pose
        self.executed = executed = self.guard.step(self.state.ranges, wanted, self.state.pose)
        simulator.step(executed.commands)
        moved = executed.wheels, executed.stopped | simulator.touching, executed.overridden
        self.state = RobotState(simulator.sense(), simulator.odometry, *moved, self.state.goal)
        if self.routes:
            self.state = self.state._replace(delay=executed.delay)
            self.state = self.routes.follow(self.state, self._located)

    def step(self, action: Floats) -> Outcome:
        before = self.state
        self.drive(self._rules.wheels(np.asarray(action)))
        reward, self.endings = self._episodes.judge(before, self.state)
        self.signals = nearness_penalty(before.ranges, self.simulator.profile), reward, 0, 0
        terminated, ended = is_terminal(self.endings), self.endings > 0
        observation = final_observation = self.observe()
        if ended.any():
            miss = np.hypot(*(self.true_goal - self.simulator.pose[:, :2]).T)
            astray = miss > self._rules.true_tolerance
            self.endings = true_endings(self.endings, astray, self.simulator.touching)
            self.restart(ended)
            observation = self.observe()
        return Outcome(reward, observation, terminated, ended ^ terminated, final_observation)


class TraceHistory:
    """The `Trace` of all robots. They resume at rest where they were, as after a pause."""

    def __init__(self, robots: SimulatedRobots, steps: int) -> None:
        self._robots, shape = robots, (steps, len(robots.endings))
        robots.changes_world = robots.changes_robot = False
        flags, signals = np.empty((2, *shape), bool), np.empty((4, *shape), np.float32)
        self.trace = Trace(np.empty((*shape, 3), np.float32), *flags, *signals)

    def add(self, step: int, action: Floats) -> None:
        robots = self._robots
        assert robots.executed
        row = robots.pose_before, robots.simulator.touching, robots.executed.stopped
        for column, values in zip(vars(self.trace).values(), row + robots.signals, strict=True):
            column[step] = values

    def arrays(self, steps: int) -> dict[str, NDArray]:
        """With each robot's motion model, as a column of `Motion`'s numbers."""
        motion = self._robots.guard.motion
        models = np.array([motion.of(row) for row in range(len(motion.delay))])
        return vars(self.trace[:steps]) | {"motion": models.T}

    def resume(self, arrays: Mapping[str, NDArray]) -> None:
        steps, robots = len(arrays["pose"]), self._robots
        for name, column in vars(self.trace).items():
            column[:steps] = arrays[name]
        if steps:
            robots.simulator.resume(arrays["pose"][-1].astype(float), steps)
            ranges, odometry = robots.simulator.sense(), robots.simulator.odometry
            robots.state = robots.state._replace(ranges=ranges, pose=odometry)

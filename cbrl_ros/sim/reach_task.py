"""The robot task: a simulated robot, behind the guard, drives to one random goal after another."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.reaching import Ending, Reaching, carried, distance_to
from cbrl_ros.sim.goal_task import Outcome
from cbrl_ros.sim.random_goals import RandomGoals
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.world import World


class Simulator(Protocol):
    """The built-in simulator, or Gazebo."""

    world: World
    profile: Profile
    floor: Floor

    @property
    def pose(self) -> Floats: ...
    @property
    def odometry(self) -> Floats: ...
    @property
    def touching(self) -> Flags: ...
    def sense(self) -> Floats: ...
    def step(self, wheels: Floats) -> None: ...


class ReachTask:
    """An attempt ends at the goal, at a guard stop or a contact, or when its time is up.

    The next begins at once from where the robot is. The robot is told where each goal lies from
    there, and then has only its odometry. `endings` and `true_goal` are for scoring.
    """

    def __init__(
        self, simulator: Simulator, seeds: Sequence[int], guard: GuardSettings | None = None
    ) -> None:
        self.simulator, profile, count = simulator, simulator.profile, len(seeds)
        self.rules = Reaching(profile)
        self._guard = Guard(profile, guard or GuardSettings(), count)
        self._goals = [RandomGoals(simulator.world, simulator.floor, profile, s) for s in seeds]
        self.true_goal, self._goal = np.zeros((2, count, 2))
        self._steps_left = np.zeros(count)
        self._wheels: Floats = np.zeros((count, 2))
        self._ranges = simulator.sense()
        self.endings = np.zeros(count, int)
        self.restart(np.ones(count, bool))

    def observe(self) -> Floats:
        return self.rules.observe(self._ranges, self.simulator.odometry, self._goal, self._wheels)

    def restart(self, robots: Flags) -> None:
        pose, odometry = self.simulator.pose, self.simulator.odometry
        for robot in robots.nonzero()[0]:
            self.true_goal[robot] = self._goals[robot].draw(pose[robot])
        self._goal[robots] = carried(self.true_goal[robots], pose[robots], odometry[robots])
        distance = distance_to(self._goal, odometry)
        self._steps_left[robots] = self.rules.steps_allowed(distance[robots])

    def step(self, action: Floats) -> Outcome:
        simulator, rules = self.simulator, self.rules
        before = distance_to(self._goal, simulator.odometry)
        executed = self._guard.step(self._ranges, rules.wheels(np.clip(action, -1, 1)))
        simulator.step(executed.wheels)
        self._wheels, self._ranges = executed.wheels, simulator.sense()
        self._steps_left -= 1
        distance = distance_to(self._goal, simulator.odometry)
        failed = executed.stopped | simulator.touching
        arrived = (distance < rules.tolerance) & ~failed
        reward = rules.reward(before - distance, self._ranges, arrived, failed)
        terminated = arrived | failed
        ended = terminated | (self._steps_left <= 0)
        observation = final_observation = self.observe()
        self.endings = np.zeros_like(self.endings)
        if ended.any():
            truly = distance_to(self.true_goal, simulator.pose) < rules.true_tolerance
            self.endings = np.select(
                [simulator.touching, executed.stopped, arrived & truly, arrived, ended],
                [Ending.CONTACT, Ending.GUARD_STOP, Ending.REACHED, Ending.MISSED, Ending.TIMEOUT],
            )
            self.restart(ended)
            observation = self.observe()
        return Outcome(reward, observation, terminated, ended ^ terminated, final_observation)

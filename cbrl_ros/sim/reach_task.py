"""The robot task: a simulated robot, behind the guard, drives to one random goal after another."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.reaching import AttemptRules, carried, distance_to, is_terminal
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
        self.rules = AttemptRules(profile, count)
        self._guard = Guard(profile, guard or GuardSettings(), count)
        self._goals = [RandomGoals(simulator.world, simulator.floor, profile, s) for s in seeds]
        self.true_goal = np.zeros((count, 2))
        self._wheels: Floats = np.zeros((count, 2))
        self._ranges = simulator.sense()
        self.endings = np.zeros(count, int)
        self.restart(np.ones(count, bool))

    def observe(self) -> Floats:
        rules = self.rules
        return rules.observe(self._ranges, self.simulator.odometry, rules.goal, self._wheels)

    def restart(self, robots: Flags) -> None:
        pose, odometry = self.simulator.pose, self.simulator.odometry
        for robot in robots.nonzero()[0]:
            self.true_goal[robot] = self._goals[robot].draw(pose[robot])
        goals = carried(self.true_goal[robots], pose[robots], odometry[robots])
        self.rules.aim(goals, odometry, robots)

    def step(self, action: Floats) -> Outcome:
        simulator, rules = self.simulator, self.rules
        executed = self._guard.step(self._ranges, rules.wheels(np.clip(action, -1, 1)))
        simulator.step(executed.wheels)
        self._wheels, self._ranges = executed.wheels, simulator.sense()
        failed = executed.stopped | simulator.touching
        reward, self.endings = rules.judge(self._ranges, simulator.odometry, failed)
        terminated, ended = is_terminal(self.endings), self.endings > 0
        observation = final_observation = self.observe()
        if ended.any():
            miss = distance_to(self.true_goal, simulator.pose)
            self.endings = rules.true_endings(self.endings, miss, simulator.touching)
            self.restart(ended)
            observation = self.observe()
        return Outcome(reward, observation, terminated, ended ^ terminated, final_observation)

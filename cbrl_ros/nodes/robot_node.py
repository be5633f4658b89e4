"""A node that knows its robot, its world and its agent."""

from functools import cached_property
from typing import Any

from cbrl_ros.control.agent import Agent
from cbrl_ros.control.controllers import make_agent
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.nodes.base import BaseNode
from cbrl_ros.nodes.settings import RobotChoice, Wiring
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.settings import Settings, given_values
from cbrl_ros.tasks.catalogue import make_robot_task
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World


class RobotNode(BaseNode):
    """One that knows which robot it is for, and in a simulator which world."""

    def __init__(self, name: str, *groups: type[Settings], **options: Any) -> None:
        super().__init__(name, RobotChoice, Wiring, WorldSettings, *groups, **options)
        self.profile = load_profile(self.settings(RobotChoice).robot)
        self.sensor_count = self.profile.sensor_count

    @cached_property
    def world(self) -> World | None:
        name, seed = self.settings(Wiring).world, self.settings(RobotChoice).seed
        return load_world(name, self.profile, self.settings(WorldSettings), seed) if name else None

    def make_task(self) -> RobotTask:
        return make_robot_task(self.settings(AgentChoice).task, robot=self.profile)

    def make_agent(self) -> Agent:
        choice, name = self.settings(RobotChoice), self.settings(AgentChoice).agent
        agent = make_agent(
            choice.policy, name, choice.seed, **given_values(self.settings(LearnerSettings))
        )
        return agent.attach(self.make_task())

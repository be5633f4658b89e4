"""The ROS half of a simulator, and the built-in one."""

from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.topics import GuardStep, SimState
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS, time_message
from cbrl_ros.nodes.commands import COMMAND_CLASSES, COMMAND_QOS
from cbrl_ros.nodes.message_types import has_tf
from cbrl_ros.nodes.namespace_check import CHECK_S, NamespaceCheck, other_robot
from cbrl_ros.nodes.namespaces import is_own_namespace
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.nodes.settings import RealTime, RobotChoice, Wiring
from cbrl_ros.nodes.simulation.driver_messages import (
    DriverMessages,
    hazard_publishers,
    odometry_message,
)
from cbrl_ros.nodes.simulation.transforms import TransformPublisher
from cbrl_ros.robot.kinematics import twist_from_wheels
from cbrl_ros.robot.motion import wheels_of
from cbrl_ros.robot.ranges import stamp_seconds
from cbrl_ros.settings import Settings
from cbrl_ros.sim.faults import Faults, FaultySimulator
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.settings import WorldSettings

LOOK_S = 0.02


class SimulatorNode(RobotNode):
    """A subclass calls `publish` once after `begin`, and once after each `drive`.

    In lockstep, a period passes when the guard has answered the last readings. Otherwise periods
    pass by the clock, with the latest command on the robot's command topic.
    """

    def __init__(self, *groups: type[Settings], **options: Any) -> None:
        super().__init__("sim", RealTime, *groups, **options)
        profile = self.profile
        self._lockstep = self.settings(Wiring).lockstep
        self._driver = DriverMessages(profile)
        self._range_publishers = [
            self.create_publisher(self._driver.message_class, topic, LOOP_QOS)
            for topic in profile.range_topics
        ]
        self._odometry = self.create_publisher(Odometry, profile.odometry_topic, LOOP_QOS)
        self._transforms = TransformPublisher(self, profile) if has_tf() else None
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        self._publish_state = self.record_publisher(topics.SIM_STATE, HISTORY_QOS)
        kind = "twist" if profile.command_type == "auto" else profile.command_type
        self.create_subscription(
            COMMAND_CLASSES[kind], profile.command_topic, self._on_command, COMMAND_QOS
        )
        if self._lockstep:
            self.on_record(topics.EXECUTED, self._on_executed, LOOP_QOS)
        self._wheels: Floats = np.zeros(2)
        self._stamp: float | None = None
        self._answered = self._due = False
        self._factor = self.settings(RealTime).real_time_factor or float(not self._lockstep)
        hazard_publishers(self, profile)  # silent, for a guard that is not in lockstep
        self._namespace_check = NamespaceCheck(lambda: other_robot(self, profile, own=1))
        if is_own_namespace(self.get_namespace()):
            self._namespace_check.passed = True
        else:
            self.every(CHECK_S, self._check_namespace)
        self._looking = self.every(LOOK_S, self._look_for_listeners)

    def begin(self) -> None:
        raise NotImplementedError

    def drive(self, wheels: Floats) -> None:
        """Lets one control period pass at these wheel speeds, in m/s."""
        raise NotImplementedError

    def publish(
        self, seconds: float, ranges: Floats, odometry: Floats, pose: Floats, touching: bool
    ) -> None:
        """`seconds` is the simulator's time, above 0, and `pose` the true one."""
        if self._lockstep or self.get_parameter("use_sim_time").value:
            stamp = time_message(seconds)
            self._clock_publisher.publish(Clock(clock=stamp))
        else:
            stamp = self.get_clock().now().to_msg()
        speed, turn_rate = twist_from_wheels(self._wheels, self.profile.wheel_separation)
        motion = odometry_message(odometry, float(speed), float(turn_rate), stamp)
        self._stamp = stamp_seconds(motion) or 0.0
        x, y, yaw = pose.tolist()
        self._publish_state(SimState(self._stamp, x, y, yaw, touching))
        if self._transforms:
            self._transforms.publish(odometry, pose, stamp)
        self._odometry.publish(motion)
        messages = self._driver.messages(ranges, stamp)
        for publisher, message in zip(self._range_publishers, messages, strict=True):
            publisher.publish(message)

    def close(self) -> None:
        self._namespace_check.raise_if_failed()

    def _check_namespace(self) -> None:
        if self._namespace_check.check():
            self.finish()

    def _look_for_listeners(self) -> None:
        awaited = self.settings(Wiring).awaited
        for topic in (self.profile.odometry_topic, topics.SIM_STATE):
            listeners = self.get_subscriptions_info_by_topic(self.resolve_topic_name(topic))
            awaited -= {listener.node_name for listener in listeners}
        if self._namespace_check.passed and not awaited and not self._looking.is_canceled():
            self._looking.cancel()
            if self._factor:
                self.every(self.profile.period / self._factor, self._on_period)
            self.begin()

    def _on_command(self, command: Any) -> None:
        if not self._lockstep:
            self._wheels = np.nan_to_num(wheels_of(command, self.profile))

    def _on_executed(self, data: Any) -> None:
        step = GuardStep(*data)
        if step.stamp == self._stamp:
            self._wheels, self._answered = np.array([step.left, step.right]), True
            self._advance()

    def _on_period(self) -> None:
        self._due = True
        self._advance()

    def _advance(self) -> None:
        if (self._answered or not self._lockstep) and (self._due or not self._factor):
            self._answered = self._due = False
            self.drive(self._wheels)


class BuiltinSimNode(SimulatorNode):
    def __init__(self, **options: Any) -> None:
        super().__init__(Faults, **options)
        world = self.world or load_world("corridor", self.profile, self.settings(WorldSettings))
        seeds = [self.settings(RobotChoice).seed]
        self._simulator = FaultySimulator(world, self.profile, seeds, self.settings(Faults))
        self._periods = 0

    def begin(self) -> None:
        self._sense()

    def drive(self, wheels: Floats) -> None:
        self._simulator.step(wheels[None])
        self._sense()

    def _sense(self) -> None:
        simulator = self._simulator
        self._periods += 1
        self.publish(
            self._periods * self.profile.period,
            simulator.sense()[0],
            simulator.odometry[0],
            simulator.pose[0],
            bool(simulator.touching[0]),
        )

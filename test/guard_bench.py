"""A guard node, with the test as its robot, its actor and its clock.

Time passes only in `step` and `wait`, so deadlines are judged by that clock and by no stopwatch.
The guard's steady clock counts the bench's ticks, so a pause of the whole process is no fault.
"""

from types import SimpleNamespace

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, Float64MultiArray, String

from cbrl_ros.control import topics
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS, time_message
from cbrl_ros.nodes.commands import COMMAND_CLASSES
from cbrl_ros.nodes.guard.node import GuardNode
from cbrl_ros.nodes.simulation.driver_messages import DriverMessages, odometry_message
from cbrl_ros.robot.holds import NO_STATES
from cbrl_ros.robot.kinematics import advance_pose
from cbrl_ros.robot.motion import wheels_of

DEFAULTS = {"robot": "khepera", "use_sim_time": True, "arm": True}
TICK_S = 0.01
CREEP_S = 1e-7  # a clock that stood quite still would be a fault of its own


class GuardBench:
    def __init__(self, graph, monkeypatch, listens_for="twist", **parameters):
        self._ticks, self._clock_runs = 0, True
        steady = SimpleNamespace(monotonic=lambda: self._ticks * TICK_S)
        monkeypatch.setattr("cbrl_ros.nodes.guard.node.time", steady)
        self.graph, node = graph, graph.node
        self.guard = graph.add(GuardNode, **{**DEFAULTS, **parameters})
        self.profile = profile = self.guard.profile
        self.time = 100.0
        self.ranges = np.full(profile.sensor_count, profile.sensor_reach)
        self.wanted = (0.2, 0.2)
        self.silent = set()
        self.age = 0.0
        self.pose, self.wedged = np.zeros(3), False
        self.commands = graph.collect(COMMAND_CLASSES[listens_for], profile.command_topic)
        self.joint_speeds = graph.collect(Float64MultiArray, topics.WHEEL_SPEEDS)
        self.executed = graph.collect(Float64MultiArray, topics.EXECUTED)
        self.events = graph.collect(String, topics.GUARD_EVENTS, HISTORY_QOS)
        self.diagnostics = graph.collect(DiagnosticArray, topics.DIAGNOSTICS)
        self._driver = DriverMessages(profile)
        self._sensors = [
            node.create_publisher(self._driver.message_class, topic, qos_profile_sensor_data)
            for topic in profile.range_topics
        ]
        self._odometry = node.create_publisher(Odometry, "odom", qos_profile_sensor_data)
        self._actor = node.create_publisher(Float64MultiArray, topics.WANTED, LOOP_QOS)
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._button = node.create_publisher(Bool, topics.EMERGENCY_STOP, 1)
        self._teleop = node.create_publisher(Twist, topics.TELEOP, 1)
        self._stamped_teleop = node.create_publisher(TwistStamped, topics.TELEOP_STAMPED, 1)
        node.create_timer(TICK_S, self._tick)
        inputs = [*self._sensors, self._odometry, self._actor, self._button, self._teleop]
        graph.until(lambda: all(publisher.get_subscription_count() for publisher in inputs))
        graph.until(lambda: self.commands)

    @property
    def wheels(self):
        return wheels_of(self.commands[-1], self.profile) if self.commands else np.zeros(2)

    @property
    def state(self):
        kinds = (event.data.partition(":")[0] for event in reversed(self.events))
        return next((kind for kind in kinds if kind not in NO_STATES), "")

    def wait(self, seconds):
        self.time += seconds
        self.graph.until(lambda: abs(self.guard.now() - self.time) < 1e-3)

    def step(self, seconds=None):
        """One period later, all that is not in `silent` sends, and the guard has taken it in."""
        seconds = seconds or self.profile.period
        if not self.wedged:
            self.pose = advance_pose(self.pose, self.wheels, self.profile.wheel_separation, seconds)
        self.wait(seconds)
        began, stamp = self.guard.now(), time_message(self.time - self.age)
        readings = self.guard.readings
        messages = self._driver.messages(self.ranges, stamp)
        messages = [*messages, odometry_message(self.pose, 0, 0, time_message(self.time))]
        publishers = [*self._sensors, self._odometry]
        names = [*self.profile.range_topics, "odom"]

        def all_heard():
            channels = [*readings.sensors, readings.odometry]
            unheard = [
                (publisher, message)
                for name, channel, publisher, message in zip(
                    names, channels, publishers, messages, strict=True
                )
                if name not in self.silent and not 0 <= channel.heard - began < 0.01
            ]
            for publisher, message in unheard[:1]:
                publisher.publish(message)
            return not unheard

        self.graph.until(all_heard)
        if "actor" not in self.silent:
            self._actor.publish(Float64MultiArray(data=[self.time, *self.wanted]))
            self.settle()

    def settle(self):
        """Until the guard has looked at its state anew, and what it sent has arrived."""
        ticks = self.time + 3 * CREEP_S
        self.graph.until(lambda: self.guard.now() > ticks)

    def step_until(self, condition, each=lambda: None):
        for _ in range(500):
            each()
            self.step()
            if condition():
                return
        raise AssertionError(f"it never came about; the guard says {self.events[-1].data}")

    def drive(self):
        """Until the wheels turn at the wanted speed."""
        self.step_until(lambda: np.allclose(self.wheels, self.wanted) and self.state == "driving")

    def until_held(self, kind):
        self.graph.until(lambda: self.state == kind and not self.wheels.any())

    def stays_still(self, steps=4):
        first = len(self.commands)
        for _ in range(steps):
            self.step()
        self.graph.until(lambda: len(self.commands) > first)
        return not any(wheels_of(command, self.profile).any() for command in self.commands[first:])

    def stop_clock(self):
        self._clock_runs = False

    def start_clock(self):
        self._clock_runs = True

    def press(self, pressed):
        self._button.publish(Bool(data=pressed))

    def steer(self, speed, turn_rate, stamped=False):
        command = TwistStamped()
        command.twist.linear.x, command.twist.angular.z = speed, turn_rate
        if stamped:
            self._stamped_teleop.publish(command)
        else:
            self._teleop.publish(command.twist)

    def _tick(self):
        self._ticks += 1
        if self._clock_runs:
            self.time += CREEP_S
            self._clock.publish(Clock(clock=time_message(self.time)))

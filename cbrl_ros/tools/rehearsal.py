"""A simulated robot on its own clock, which speaks as its driver does, over an imperfect link."""

import heapq
import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import count
from queue import Empty, Queue
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future
from rosgraph_msgs.msg import Clock

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.commands import COMMAND_CLASSES
from cbrl_ros.nodes.simulation.driver_messages import (
    DriverMessages,
    driver_qos,
    hazard_message,
    hazard_publishers,
    odometry_message,
)
from cbrl_ros.robot.hazards import Hazard
from cbrl_ros.robot.kinematics import twist_from_wheels
from cbrl_ros.robot.motion import wheels_of
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import stamp_seconds
from cbrl_ros.sim.driven_robot import DrivenRobot
from cbrl_ros.sim.rehearsal_settings import Fault, RehearsalSettings
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.worlds.world import World

SIM_CLOCK_START_S = 100.0
BOOT_S = 5.0
CLOCK_JUMP_S = -30.0
TICK_S = 0.016
COMMANDS_KEPT = 10_000


class Received(NamedTuple):
    wall_time: float  # time.monotonic()
    robot_time: float
    wheels: Floats


class RehearsalRobot(Node):
    """Call `run`, in a thread if need be; `fault` may be set from any other."""

    def __init__(
        self, profile: Profile, world: World, settings: RehearsalSettings, seed: int, **options: Any
    ) -> None:
        self._driver = DriverMessages(profile)
        self.robot = DrivenRobot(world, profile, seed, settings.imperfect)
        super().__init__("robot", start_parameter_services=False, enable_rosout=False, **options)
        self.fault: Fault = "none"
        self.commands: deque[Received] = deque(maxlen=COMMANDS_KEPT)
        self._profile, self._settings, self._flaws = profile, settings, self.robot.simulator.flaws
        self._random = np.random.default_rng([seed, 4])
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        self._epoch = SIM_CLOCK_START_S if settings.clock_speed else 0.0
        self._wall_at_step = self._told_time = self._time = 0.0
        self._last_fresh_stamp = Time()
        self._command_due = False
        self._inbox: Queue[tuple[float, Any]] = Queue()
        self._range_publishers = [
            self.create_publisher(self._driver.message_class, topic, driver_qos(profile))
            for topic in profile.range_topics
        ]
        self._hazard_publishers = hazard_publishers(self, profile)
        self._last_lengths: tuple[Floats, Any] | None = None
        self._odometry = self.create_publisher(Odometry, profile.odometry_topic, 5)
        self._clock_out = (
            self.create_publisher(Clock, "/clock", 5) if settings.clock_speed else None
        )
        kind = "twist" if profile.command_type == "auto" else profile.command_type
        self.create_subscription(COMMAND_CLASSES[kind], profile.command_topic, self._hear, 10)
        self.repeat(profile.period, lambda: self._moved().log_pose())
        self.repeat(profile.odometry_period, self._measure_odometry)
        topics = range(len(profile.range_topics))
        turns = [[topic] for topic in topics] if profile.sensors_fire_in_turn else [list(topics)]
        for place, firing in enumerate(turns):
            measure = partial(self._measure_ranges, firing)
            self.repeat(profile.sensor_period, measure, place / len(turns))
        if settings.fault != "none":
            self._at(settings.fault_at, partial(self._stage, settings.fault))
            self._at(settings.fault_at + settings.fault_duration, partial(self._stage, "none"))

    def run(self, until: Callable[[], bool]) -> None:
        executor = SingleThreadedExecutor(context=self.context)
        executor.add_node(self)
        over: Future = Future()
        listener = Thread(target=executor.spin_until_future_complete, args=(over,))
        listener.start()
        self._wall_at_step = time.monotonic()
        try:
            while not until():
                self._next_event()
        finally:
            over.set_result(None)
            executor.wake()
            listener.join()
            executor.remove_node(self)
            executor.shutdown()

    def repeat(self, period: float, action: Callable[[], object], turn: float = 0) -> None:
        """Calls `action` every `period` of the robot's time."""

        def act_and_repeat() -> None:
            action()
            self.repeat(period, action, turn + 1)

        self._at(turn * period, act_and_repeat)

    def jump_clock(self, seconds: float) -> None:
        """Shifts all later stamps, and /clock."""
        self._epoch += seconds

    def trace(self) -> Trace:
        """A row for each control period."""
        return self.robot.trace()

    @property
    def _speed(self) -> float:
        speed = self._settings.clock_speed or 1.0
        return min(speed, 1.0) if self._command_due else speed

    def _next_event(self) -> None:
        moment = self._events[0][0]
        due = self._wall_at_step + (moment - self._time) / self._speed
        try:
            self._receive(*self._inbox.get(timeout=max(0.0, due - time.monotonic())))
        except Empty:
            # Wall time passes whatever happens; a simulated clock does not rush to catch up.
            self._wall_at_step = time.monotonic() if self._clock_out else due
            self._time = moment
            heapq.heappop(self._events)[2]()

    def _at(self, moment: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._events, (round(moment, 9), next(self._order), action))

    def _stage(self, fault: Fault) -> None:
        self.get_logger().info(f"Fault: {fault}")
        self.fault = fault
        if fault == "clock_jump":
            self.jump_clock(CLOCK_JUMP_S)

    def _seconds(self) -> float:
        """What the robot's clock showed at its present step."""
        if self._clock_out:
            return self._epoch + self._time
        return self._epoch + time.time() - (time.monotonic() - self._wall_at_step)

    def _stamp(self) -> Time:
        own = {"boot": BOOT_S + self._time, "zero": 0.0}.get(self._settings.stamps)
        return _time(self._seconds() if own is None else own)

    def _arrival(self, flaw: Floats) -> float:
        """Of a message that is sent now."""
        jitter = self._profile.delay_jitter and self._random.uniform(0, self._profile.delay_jitter)
        return self._time + self._settings.delay + float(flaw[0, 0]) + jitter

    def _moved(self) -> DrivenRobot:
        self.robot.restrain(wedged=self.fault == "stall", slipping=self.fault == "slip")
        self.robot.advance_to(self._time)
        return self.robot

    def _lost(self) -> bool:
        return bool(self._random.random() < self._settings.loss + self._profile.message_loss)

    def _hear(self, command: Any) -> None:
        self._inbox.put((time.monotonic(), command))

    def _receive(self, wall_time: float, command: Any) -> None:
        wheels = wheels_of(command, self._profile)
        passed = (wall_time - self._wall_at_step) * self._speed
        passed = max(0.0, min(passed, self._events[0][0] - self._time))
        self._wall_at_step += passed / self._speed
        self._time += passed
        self._command_due = False
        self.commands.append(Received(wall_time, self._time, wheels))
        stamp, arrival = stamp_seconds(command), self._arrival(self._flaws.command_delay)
        delay = arrival - self._time
        age = 0.0 if stamp is None else self._seconds() + delay - stamp
        if not self._lost():
            self._at(arrival, lambda: self._moved().command(wheels, age))

    def _measure_odometry(self) -> None:
        twist = twist_from_wheels(self._moved().wheels, self._profile.wheel_separation)
        message = odometry_message(self.robot.simulator.odometry[0], *twist, self._stamp())
        self._at(self._arrival(self._flaws.sensor_delay), partial(self._send_odometry, message))

    def _send_odometry(self, message: Odometry) -> None:
        if self._tell_time() and self.fault != "no_odometry" and not self._lost():
            self._odometry.publish(message)

    def _measure_ranges(self, topics: list[int]) -> None:
        layout = self._scan_layout() if self._profile.range_type == "LaserScan" else None
        robot = self._moved()
        lengths = robot.beams(*layout) if layout else robot.simulator.sense()[0]
        send = partial(self._send_ranges, topics, lengths, layout, self._stamp())
        self._at(self._arrival(self._flaws.sensor_delay), send)

    def _scan_layout(self) -> tuple[float, float, int]:
        if beams := self._settings.scan_beams:
            return 0.0, math.tau / beams, beams
        beams = int(self._random.integers(215, 235))
        return self._random.uniform(0, math.tau / beams), math.tau / beams, beams - 1

    def _send_ranges(self, topics: list[int], lengths: Floats, layout: Any, stamp: Time) -> None:
        fault = self.fault
        if not self._tell_time():
            return
        if fault != "stale":
            self._last_fresh_stamp = stamp
        if fault == "frozen" and self._last_lengths:
            lengths, layout = self._last_lengths
        self._last_lengths = lengths.copy(), layout
        if fault == "invalid":
            lengths[slice(None) if layout else 0] = math.nan
        messages = (
            [self._driver.scan(lengths, layout[0], layout[1], stamp)]
            if layout
            else self._driver.messages(lengths, stamp)
        )
        if fault == "stale" and hasattr(messages[0], "header"):
            messages[0].header.stamp = self._last_fresh_stamp
        for index in topics:
            if not (self._lost() or (index == 0 and fault == "silent")):
                self._range_publishers[index].publish(messages[index])
        self._send_hazards()
        self._expect_command()

    def _send_hazards(self) -> None:
        present = {hazard for hazard in Hazard if hazard.name.lower() == self.fault}
        if self.robot.simulator.touching[0]:
            present.add(Hazard.BUMP)
        for source, publisher in self._hazard_publishers:
            publisher.publish(hazard_message(source, present))

    def _tell_time(self) -> bool:
        """Whether anything is sent at all: a paused simulator is silent."""
        passed, self._told_time = self._time - self._told_time, self._time
        if self._clock_out and self.fault == "clock_stopped":
            self._epoch -= passed
        elif self._clock_out and passed:
            self._clock_out.publish(Clock(clock=_time(self._seconds())))
        return self.fault != "clock_stopped"

    def _expect_command(self) -> None:
        if not (self._clock_out and self.commands) or self._command_due:
            return
        waited = self._time - self.commands[-1].robot_time
        if waited > self._profile.period - 2 * self._profile.sensor_period:
            self._command_due = True
            self._tick(self.commands[-1])

    def _tick(self, last: Received) -> None:
        if self.commands[-1] is last:
            self._tell_time()
            self._at(self._time + TICK_S, partial(self._tick, last))


def _time(seconds: float) -> Time:
    whole, nanoseconds = divmod(max(0, round(seconds * 1e9)), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)

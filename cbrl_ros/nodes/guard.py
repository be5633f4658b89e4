"""The guard node: the only way to the wheels. Whenever something is wrong, it sends zero."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from std_msgs.msg import Bool, Empty

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.topics import GuardStep, Mode, Wanted
from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.clock_watch import ClockWatch
from cbrl_ros.nodes.guard_status import DRIVING, ENDED, TELEOP, GuardStatus
from cbrl_ros.nodes.interlock import CLOCK_JUMPED, Interlock
from cbrl_ros.nodes.readings import FUTURE_S, Fault
from cbrl_ros.nodes.sensing import SensingNode
from cbrl_ros.nodes.settings import Safety, Wiring
from cbrl_ros.nodes.wheels import STILL, Wheels
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.kinematics import EVEN
from cbrl_ros.robot.motion import wheels_of

WATCH_S = 0.03
HEARTBEAT_S = 0.2
TELEOP_LASTS_S = 0.5
TELEOP_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
OVERDUE = 1.5  # control periods
NO_COMMANDS = Fault("no commands", "no commands come from the critic and the actor")
UNWATCHED = Fault("no watchdog", "the watchdog cannot reach the robot yet")


class GuardNode(SensingNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("guard", GuardSettings, Safety, **options)
        self._safety = safety = self.settings(Safety)
        self._timeout = safety.timeout_for(self.profile.period)
        self._guard = Guard(self.profile, self.settings(GuardSettings))
        self._interlock = interlock = Interlock(safety.arm)
        self._clock_watch = ClockWatch(self.get_parameter("use_sim_time").value, self._timeout)
        self._status = GuardStatus(self, self.profile.name)
        self._wheels = Wheels(self, self.profile)
        self._publish_executed = self.record_publisher(topics.EXECUTED, LOOP_QOS)
        self._mode = Mode.HELD
        self._stamp = 0.0
        self._waiting: Wanted | None = None
        self._wanted = self._teleop = STILL
        self._balance = EVEN
        self._teleop_at = -math.inf  # in real time, as the person at the controls lives it
        self._wanted_at = self._sent_at = -math.inf
        # Were this node to die before the watchdog is ready, nothing would stop the wheels.
        self._unwatched = "watchdog" in self.settings(Wiring).awaited

        self.on_record(topics.WANTED, self._on_wanted, LOOP_QOS)
        self.create_subscription(Twist, topics.TELEOP, self._on_teleop, TELEOP_QOS)
        self.create_subscription(TwistStamped, topics.TELEOP_STAMPED, self._on_teleop, TELEOP_QOS)
        # No one subscription hears a best-effort, a reliable and a latched button each at its best.
        for qos in (qos_profile_sensor_data, QoSProfile(depth=10), LOOP_QOS):
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            self.create_subscription(
                Bool, topics.EMERGENCY_STOP, self._on_button, qos, event_callbacks=quiet
            )
        for action in (
            interlock.arm,
            interlock.disarm,
            interlock.emergency_stop,
            interlock.release,
        ):
            self.serve(action.__name__, partial(self._switch, action))
        self.every(1.0, self._status.publish_diagnostics)
        if not self.lockstep:
            heartbeat = self.create_publisher(Empty, topics.HEARTBEAT, 1)
            self.every(HEARTBEAT_S, lambda: heartbeat.publish(Empty()))
            self.every(WATCH_S, self._watch)
            self.create_subscription(Empty, topics.WATCHDOG_READY, self._on_watchdog_ready, 1)

    def close(self) -> None:
        self._wheels.stop_for_good()
        self._status.show(ENDED)

    def on_reading(self) -> None:
        if self._waiting and self.readings.all_fresh:
            wanted, self._waiting = self._waiting, None
            self.readings.mark_used()
            self._answer(wanted, wanted.stamp, self._interlock.fault)

    def _on_wanted(self, data: Any) -> None:
        wanted = Wanted(*data)
        if self.lockstep:
            self._waiting = wanted
            self.on_reading()
            return
        now = self._checked_time()
        if -FUTURE_S <= now - wanted.stamp <= self._timeout + self._safety.max_delay:
            self._wanted_at = now
            self._answer(wanted, now, self._fault(now))

    def _answer(self, wanted: Wanted, now: float, fault: Fault | None) -> None:
        self._stamp, self._wanted = wanted.stamp, np.array([wanted.left, wanted.right])
        self._balance = np.array([wanted.balance])
        if fault:
            self._hold(fault, report=True)
        elif not self._teleoperated:
            self._drive(Mode.LEARNER, self._wanted, now)
        elif self.lockstep:
            self._drive_by_hand(now)

    def _watch(self) -> None:
        """Runs in real time, so it notices what sends no message: silence, and a stopped clock."""
        if self.lockstep:
            return
        self._wheels.repeat_stop()
        now = self._checked_time()
        if fault := self._fault(now):
            self._hold(fault)
        elif self._teleoperated:
            if (
                self._mode != Mode.TELEOP
                or now - self._sent_at >= self.profile.period - WATCH_S / 2
            ):
                self._drive_by_hand(now)
        elif now - self._wanted_at > self._timeout:
            self._hold(NO_COMMANDS)
        elif self._mode == Mode.LEARNER and now - self._sent_at > OVERDUE * self.profile.period:
            # The last command is still in force, and must not outrun the room it was given.
            self._drive(Mode.LEARNER, self._wanted, now)

    def _checked_time(self) -> float:
        now = self.now()
        if self._clock_watch.jumped(now, time.monotonic()):
            self.readings.forget()
            self._wanted_at = -math.inf
            if self._safety.disarm_on_clock_jump:
                self._interlock.disarm(CLOCK_JUMPED)
        return now

    def _fault(self, now: float) -> Fault | None:
        return (
            self._interlock.fault
            or self._clock_watch.fault(time.monotonic())
            or self.readings.fault(now, self._safety)
            or self._wheels.fault()
            or (UNWATCHED if self._unwatched else None)
        )

    @property
    def _teleoperated(self) -> bool:
        return time.monotonic() - self._teleop_at < self._safety.teleop_priority

    def _drive_by_hand(self, now: float) -> None:
        recent = time.monotonic() - self._teleop_at < TELEOP_LASTS_S
        self._drive(Mode.TELEOP, self._teleop if recent else STILL, now)

    def _drive(self, mode: Mode, wanted: Floats, now: float) -> None:
        ranges = self.readings.ranges if self.lockstep else self._ranges_by_now(now)
        executed = self._guard.step(
            ranges[None].copy(), wanted[None], self._balance, recover=mode == Mode.LEARNER
        )
        self._wheels.send(executed.wheels[0])
        self._mode, self._sent_at = mode, now
        left, right = executed.wheels[0].tolist()
        stopped, overridden = float(executed.stopped[0]), float(executed.overridden[0])
        self._publish_executed(GuardStep(self._stamp, mode, left, right, stopped, overridden))
        self._status.show(DRIVING if mode == Mode.LEARNER else TELEOP)
        if stopped and mode == Mode.LEARNER:
            self._status.note_obstacle()

    def _ranges_by_now(self, now: float) -> Floats:
        """What is seen came nearer while its reading aged past the time that stops allow for."""
        ranges = self.readings.ranges
        late = np.maximum(self.readings.ages(now) - self.settings(GuardSettings).reaction_time, 0)
        approach = np.maximum(self._wheels.speed * np.cos(self.profile.bearings), 0) * late
        return np.where(
            ranges < self.profile.sensor_reach, np.maximum(ranges - approach, 0), ranges
        )

    def _hold(self, fault: Fault, report: bool = False) -> None:
        was_moving, self._mode = self._mode != Mode.HELD, Mode.HELD
        if was_moving or self.lockstep or self._wheels.idle_time > self.profile.period:
            self._wheels.send(STILL)
        if was_moving or report:
            self._guard.halt()
            self._publish_executed(GuardStep(self._stamp, Mode.HELD))
        self._status.show(fault)

    def _on_watchdog_ready(self, _sign: Empty) -> None:
        self._unwatched = False

    def _on_teleop(self, command: Any) -> None:
        self._teleop, self._teleop_at = wheels_of(command, self.profile), time.monotonic()
        self._watch()

    def _on_button(self, pressed: Bool) -> None:
        self._interlock.button(pressed.data)
        self._watch()

    def _switch(self, action: Callable[[], str]) -> str:
        answer = action()
        self._watch()
        return answer

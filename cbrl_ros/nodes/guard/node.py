"""The guard node: the only way to the wheels. Whenever something is wrong, it sends zero."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, Empty

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.topics import GuardStep, Mode, Wanted
from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.channel import FUTURE_S, Fault
from cbrl_ros.nodes.guard.clock_watch import ClockWatch
from cbrl_ros.nodes.guard.command_watch import CommandWatch
from cbrl_ros.nodes.guard.hazard_inputs import HazardInputs, subscribe_to_switch
from cbrl_ros.nodes.guard.interlock import TAKEN_OVER, Interlock
from cbrl_ros.nodes.guard.status import DRIVING, ENDED, STARTING, TELEOP, GuardStatus
from cbrl_ros.nodes.guard.wheels import STILL, Wheels
from cbrl_ros.nodes.namespace_check import (
    CHECK_S,
    NamespaceCheck,
    count_publishers,
    other_guard,
    other_robot,
)
from cbrl_ros.nodes.sensing import SensingNode
from cbrl_ros.nodes.settings import RobotChoice, Safety, Wiring
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.hazards import Hazard
from cbrl_ros.robot.monitor.history import SAMPLE_S
from cbrl_ros.robot.motion import wheels_of
from cbrl_ros.robot.supervisor import Supervisor
from cbrl_ros.robot.survey.startup import StartupCheck

WATCH_S = 0.03
HEARTBEAT_S = 0.2
TELEOP_LASTS_S = 0.5
TELEOP_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
PASSING, LONGEST_PAUSE_S = ("silent", "stale", "no commands"), 1.0  # a recovery outlasts these
OVERDUE = 1.5  # control periods
NO_COMMANDS = Fault("no commands", "no commands come from the critic and the actor")
UNWATCHED = Fault("no watchdog", "the watchdog cannot reach the robot yet")
NOT_ALONE = Fault("not alone", "another guard or robot is in this namespace")


class GuardNode(SensingNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("guard", GuardSettings, Safety, **options)
        self._safety = safety = self.settings(Safety)
        self._timeout = safety.timeout_for(self.profile.period)
        self._supervisor = Supervisor(self.profile, self.settings(GuardSettings))
        self._startup = StartupCheck(self.profile)
        self._interlock = interlock = Interlock(safety.arm, max(safety.max_outage, self._timeout))
        self._clock_watch = ClockWatch(self.get_parameter("use_sim_time").value, self._timeout)
        self._status = GuardStatus(self, self.profile.name)
        self._wheels = Wheels(self, self.profile)
        self._publish_executed = self.record_publisher(topics.EXECUTED, LOOP_QOS)
        self._mode = Mode.HELD
        self._stamp = 0.0
        self._waiting: Wanted | None = None
        self._wanted = self._teleop = STILL
        self._teleop_at = -math.inf  # in real time, as the person at the controls lives it
        self._wanted_at = self._sent_at = self._observed_at = -math.inf
        # Were this node to die before the watchdog is ready, nothing would stop the wheels.
        self._unwatched = self._deployed = "watchdog" in self.settings(Wiring).awaited
        # A physical robot is always named, so a guard with the default one is for a simulator.
        self._simulated = "robot" not in self.settings(RobotChoice).model_fields_set
        self._namespace_check = NamespaceCheck(self._objection)
        self._graph_fault: Fault | None = None

        self.on_record(topics.WANTED, self._on_wanted, LOOP_QOS)
        self.create_subscription(Twist, topics.TELEOP, self._on_teleop, TELEOP_QOS)
        self.create_subscription(TwistStamped, topics.TELEOP_STAMPED, self._on_teleop, TELEOP_QOS)
        subscribe_to_switch(self, topics.EMERGENCY_STOP, self._on_button)
        for action in (self.arm, interlock.disarm, interlock.emergency_stop, interlock.release):
            self.serve(action.__name__, partial(self._switch, action))
        self._publish_motion = self.record_publisher(topics.MOTION, LOOP_QOS)
        self.every(1.0, self._tell_state)
        if not self.lockstep:
            self._hazards = HazardInputs(self, self.profile, self._on_hazards)
            self._command_watch = CommandWatch(self, self.profile, self._wheels)
            heartbeat = self.create_publisher(Empty, topics.HEARTBEAT, 1)
            self.every(HEARTBEAT_S, lambda: heartbeat.publish(Empty()))
            self.every(WATCH_S, self._watch)
            self.every(CHECK_S, self._check_graph)
            self.create_subscription(Empty, topics.WATCHDOG_READY, self._on_watchdog_ready, 1)

    def arm(self) -> str:
        answer = self._interlock.arm()
        self._supervisor.reset()
        if self._startup.contradiction:
            self._startup = StartupCheck(self.profile)
        return answer

    def close(self) -> None:
        # A guard that was refused has sent nothing, and must not disturb the robot now.
        if math.isfinite(self._wheels.idle_time):
            self._wheels.stop_for_good()
        self._supervisor.halt()
        self._report()
        self._status.show(ENDED)
        self._namespace_check.raise_if_failed()

    def on_distances(self, topic: int, distances: float | Floats, message: Any) -> None:
        if not self.lockstep:
            self._supervisor.monitor.add_message(topic, np.atleast_2d(distances))
        if self._deployed:
            driving = self._mode != Mode.HELD and self._safety.needs_odometry
            pose = self.readings.pose if driving else None
            self._startup.add(topic, message, np.atleast_1d(distances), pose)

    def on_pose(self) -> None:
        if self._safety.needs_odometry and not self.lockstep:
            self._supervisor.measure(self.readings.odometry.time, self.readings.pose)

    def on_reading(self) -> None:
        if self._waiting and self.readings.all_fresh:
            wanted, self._waiting = self._waiting, None
            self.readings.mark_used()
            self._answer(wanted, wanted.stamp, self._interlock.fault)
        elif not self.lockstep and self.last_arrival - self._observed_at > SAMPLE_S:
            self._watch()  # a simulator's clock may outrun the timer

    def on_malformed(self, topic: str) -> None:
        self._status.note_malformed(topic)

    def _on_wanted(self, data: Any) -> None:
        wanted = Wanted(*data[:3])
        if self.lockstep:
            self._waiting = wanted
            self.on_reading()
            return
        now = self._checked_time()
        if -FUTURE_S <= now - wanted.stamp <= self._timeout + self._safety.max_delay:
            self._wanted_at = now
            self._observe(now)
            self._answer(wanted, now, self._fault(now))

    def _answer(self, wanted: Wanted, now: float, fault: Fault | None) -> None:
        self._stamp, self._wanted = wanted.stamp, np.array([wanted.left, wanted.right])
        if fault := fault or self._awaiting_person:
            self._hold(fault, report=True)
        elif not self._teleoperated:
            self._drive(Mode.LEARNER, self._wanted, now)
        elif self.lockstep:
            self._drive_by_hand(now)

    def _watch(self) -> None:
        """Runs in real time, so it notices what sends no message: silence, and a stopped clock."""
        if self.lockstep:
            return
        now = self._checked_time()
        urgent = self._observe(now)
        self._wheels.repeat_stop()
        waited = now - self._sent_at
        if fault := self._fault(now) or self._awaiting_person:
            self._hold(fault)
        elif self._teleoperated:
            if urgent or self._mode != Mode.TELEOP or waited >= self.profile.period - WATCH_S / 2:
                self._drive_by_hand(now)
        elif self._mode == Mode.LEARNER and (urgent or waited > OVERDUE * self.profile.period):
            # The last command is still in force, and must not outrun the room it was given.
            self._drive(Mode.LEARNER, self._wanted, now)

    def _checked_time(self) -> float:
        now = self.now()
        if self._clock_watch.jumped(now, time.monotonic()):
            self.readings.forget()
            self._wanted_at = -math.inf
            self._interlock.note_clock_jump(self._safety.disarm_on_clock_jump)
        return now

    def _observe(self, now: float) -> bool:
        """Comes before each new command, and gives whether one is needed at once."""
        supervisor, self._observed_at = self._supervisor, now
        pose, distances = self.readings.recent(now)
        if not self._safety.needs_odometry:
            pose = pose * math.nan
        by_hand = self._teleoperated or self._interlock.taken_over
        urgent = supervisor.observe(now, self._wheels.recent[-1], pose, distances, by_hand)
        if supervisor.failure:
            self._interlock.disarm_for(Fault(*supervisor.failure))
        if cause := self._startup.contradiction:
            self._interlock.disarm_for(Fault("wrong profile", cause[0].lower() + cause[1:-1]))
        return urgent

    def _fault(self, now: float) -> Fault | None:
        timeout = max(self._timeout, self.readings.timeout(now, self._safety))
        idle = now - self._wanted_at > timeout and not self._interlock.taken_over
        fault = (
            (None if self._admitted else STARTING)
            or self._clock_watch.fault(time.monotonic())
            or self.readings.fault(now, self._safety)
            or self._graph_fault
            or self._wheels.fault()
            or (UNWATCHED if self._unwatched else None)
            or (NO_COMMANDS if idle and not self._teleoperated else None)
        )
        self._interlock.note_readiness(now, fault)
        return self._interlock.fault or fault

    def _check_graph(self) -> None:
        self._simulated |= count_publishers(self, topics.SIM_STATE) > 0
        if self._namespace_check.check():
            self.finish()
        crowded = self._namespace_check.objection or other_guard(self, own=1)
        self._graph_fault = NOT_ALONE if crowded else self._hazards.fault()
        if self._admitted and (intrusion := self._command_watch.check()):
            self._interlock.disarm_for(intrusion)

    def _objection(self) -> str:
        """Of two guards, the newcomer leaves."""
        if not self._namespace_check.passed and (objection := other_guard(self, own=1)):
            return objection
        if not self._simulated or self._deployed:
            return ""
        robot = other_robot(self, self.profile, own=count_publishers(self, topics.SIM_STATE))
        return robot and f"{robot} To drive that robot, use cbrl deploy."

    @property
    def _admitted(self) -> bool:
        """A deployment has looked for another before it started."""
        return self._deployed or self._namespace_check.passed

    @property
    def _teleoperated(self) -> bool:
        return time.monotonic() - self._teleop_at < self._safety.teleop_priority

    @property
    def _awaiting_person(self) -> Fault | None:
        return TAKEN_OVER if self._interlock.taken_over and not self._teleoperated else None

    def _drive_by_hand(self, now: float) -> None:
        recent = time.monotonic() - self._teleop_at < TELEOP_LASTS_S
        self._drive(Mode.TELEOP, self._teleop if recent else STILL, now)

    def _drive(self, mode: Mode, wanted: Floats, now: float) -> None:
        readings, supervisor, by_hand = self.readings, self._supervisor, mode == Mode.TELEOP
        if self.lockstep:
            executed = supervisor.step(readings.ranges, wanted, readings.pose, by_hand)
        else:
            known = self._safety.needs_odometry
            timing = readings.timing(now, known, self._safety)
            if self._deployed and known and not by_hand:
                share = min(timing.speed_share, self._startup.speed_share)
                timing = timing._replace(speed_share=share)
            pose = readings.pose if known else None
            executed = supervisor.step(
                readings.ranges, wanted, pose, by_hand, timing, readings.beams
            )
        self._wheels.send(executed.commands[0])
        self._mode, self._sent_at = mode, now
        flags = executed.stopped[0], executed.overridden[0]
        expected = executed.wheels[0] * supervisor.speed_share
        numbers = [*executed.commands[0], *flags, *expected, np.max(executed.delay)]
        self._publish_executed(GuardStep(self._stamp, mode, *map(float, numbers)))
        self._status.show(DRIVING if mode == Mode.LEARNER else TELEOP)
        self._report()

    def _hold(self, fault: Fault, report: bool = False) -> None:
        was_moving, self._mode = self._mode != Mode.HELD, Mode.HELD
        due = was_moving or self._wheels.idle_time > self.profile.period
        if self.lockstep or (due and self._admitted):
            self._wheels.send(STILL)
            self._supervisor.pause(None if self.lockstep else self.now())
        if fault.kind not in PASSING or self.now() - self._sent_at > LONGEST_PAUSE_S:
            self._supervisor.halt()
        if was_moving or report:
            self._publish_executed(GuardStep(self._stamp, Mode.HELD))
            self._report()
        self._status.show(fault)

    def _tell_state(self) -> None:
        if self._safety.needs_odometry:
            motion = self._supervisor.motion.of()
            self._status.note_motion(motion)
            self._publish_motion(motion)
        if not self.lockstep:
            self._status.link = self.readings.link()
        self._status.publish_diagnostics()

    def _report(self) -> None:
        while self._supervisor.events:
            self._status.note(self._supervisor.events.pop(0))

    def _on_watchdog_ready(self, _sign: Empty) -> None:
        self._unwatched = False

    def _on_hazards(self, hazards: set[Hazard]) -> None:
        self._supervisor.hazards = hazards
        self._watch()

    def _on_teleop(self, command: Any) -> None:
        self._teleop, self._teleop_at = wheels_of(command, self.profile), time.monotonic()
        self._interlock.taken_over = True
        self._watch()

    def _on_button(self, pressed: Bool) -> None:
        self._interlock.button(pressed.data)
        self._watch()

    def _switch(self, action: Callable[[], str]) -> str:
        answer = action()
        self._watch()
        return answer

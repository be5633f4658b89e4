"""The guard of a robot that may not do as told: it stops, tries to get free, or gives up."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.escape import LONGEST_REVERSE_S, Escape
from cbrl_ros.robot.guard import RECOVERY_SPEED, Executed, Guard, GuardSettings, Timing
from cbrl_ros.robot.hazards import Hazard
from cbrl_ros.robot.monitor.motion_monitor import Alarm, MotionMonitor
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.stop_outcome import StopOutcome

ATTEMPTS = 2
RELAPSE_S = 4.0  # an alarm so soon after an escape shows that the robot did not get free
SLOWDOWN_WINDOW_S, SLOWEST_SHARE = 0.3, 0.1
IN_THE_WAY = (Hazard.CLIFF, Hazard.BUMP, Hazard.STALL)
# Only these count as a stop. Range sensors see no cliff or fault, so the critic cannot avoid one.
CONTACTS = (Hazard.BUMP, Hazard.STALL, Alarm.STALL, Alarm.SLIP)

Trouble = Alarm | Hazard


class Event(NamedTuple):
    kind: str
    text: str


class Supervisor:
    """Call `observe` often and `step` once a control period, and keep `hazards` up to date.

    After either, take `events` away, and disarm the robot if there is a `failure`.
    """

    def __init__(self, profile: Profile, settings: GuardSettings) -> None:
        self._profile = profile
        self._guard = guard = Guard(profile, settings)
        self._outcome = StopOutcome(profile, guard.margin)
        self.monitor = MotionMonitor(profile, guard.top_speed)
        self.motion = guard.motion
        self.hazards: set[Hazard] = set()
        self.events: list[Event] = []
        self.speed_share = 1.0  # of its commands, which a robot keeps to while it slows itself
        self._speed = RECOVERY_SPEED * guard.top_speed
        self._room_behind = 0.0  # metres that it has just driven over
        self._blocked_way = 1.0  # ahead, or -1 for behind
        self._hazards_before: set[Hazard] = set()
        self._now = self._stepped_at = -math.inf
        self.reset()

    def reset(self) -> None:
        """A person has dealt with the robot, and may have moved it."""
        self.failure: Event | None = None
        self.trouble: Trouble | None = None
        self._escape: Escape | None = None
        self._attempts, self._room_behind, self._freed_at = 0, 0.0, -math.inf
        self._forget()

    def halt(self) -> None:
        """The wheels were set to zero from outside. An escape goes on where it was."""
        self._guard.halt()
        self._report_stop(self._outcome.interrupt())

    def pause(self, now: float | None) -> None:
        """As `halt`, but a recovery goes on too."""
        self._guard.pause(now)

    def measure(self, time: float, pose: Floats) -> None:
        """Each odometry message. A robot that is held back shows nothing of its motors."""
        hindered = self.trouble or self.hazards or self.failure
        self.motion.measure(time, pose[None] * (math.nan if hindered else 1))

    def observe(
        self, now: float, commands: Floats, pose: Floats, distances: Floats, by_hand: bool = False
    ) -> bool:
        """Arguments are as for `MotionMonitor.update`. Gives whether to `step` at once."""
        self._now, slowed = now, Hazard.PROXIMITY in self.hazards
        alarms = self.monitor.update(now, commands[None], pose[None], distances[None], slowed)
        if alarms:
            self._measure(slowed)
        new_hazard = any(h in self.hazards - self._hazards_before for h in IN_THE_WAY)
        if new_hazard:
            self._blocked_way = -1.0 if commands.sum() < 0 and (by_hand or self._escape) else 1.0
        self._hazards_before = set(self.hazards)
        alarm = next((alarm for alarm, robots in alarms.items() if robots[0]), None)
        relapsed = 0 <= now - self._freed_at < RELAPSE_S
        if Hazard.WHEEL_DROP in self.hazards:
            self._fail(Hazard.WHEEL_DROP)
        elif alarm is Alarm.BLIND or (alarm and (by_hand or relapsed)):
            self._fail(alarm)
        elif not (self.trouble or by_hand):
            hazards: list[Trouble] = [hazard for hazard in IN_THE_WAY if hazard in self.hazards]
            self.trouble = hazards[0] if hazards else alarm
            return self.trouble is not None
        return new_hazard

    def step(
        self,
        ranges: Floats,
        wanted: Floats,
        pose: Floats | None = None,
        by_hand: bool = False,
        timing: Timing | None = None,
        beams: Any = None,
    ) -> Executed:
        """As `Guard.step`, for one robot."""
        if by_hand:
            self.trouble, self._escape, self._attempts = None, None, 0
        begins = self.trouble is not None and self._escape is None
        if self.trouble:
            wanted = self._escape_wheels(self.trouble, ranges)
        escaping = self.trouble is not None
        if Hazard.BACKUP_LIMIT in self.hazards:
            self._guard.forbid_reversing()
        if self._is_forbidden(wanted, by_hand):
            self._guard.halt()
            wanted = np.zeros(2)
        executed = self._guard.step(
            ranges[None].copy(),
            wanted[None],
            None if pose is None else pose[None],
            recover=not (by_hand or escaping),
            timing=timing,
            beams=None if beams is None else beams[None],
        )
        stopped = bool(executed.stopped[0]) and not (by_hand or escaping)
        self._report_stop(self._outcome.step(ranges, stopped, Hazard.BUMP in self.hazards))
        self._stepped_at = self._now
        if not escaping:
            return executed
        contact = begins and self.trouble in CONTACTS
        return replace(executed, stopped=np.array([contact]), overridden=np.array([True]))

    def _escape_wheels(self, trouble: Trouble, ranges: Floats) -> Floats:
        if self._escape is None:
            self.events.append(Event(_kind(trouble), f"{trouble.value}; trying to get free"))
            self._begin_escape(float(self._guard.freer_side(ranges[None])[0]))
            return np.zeros(2)
        self._escape.elapsed += min(max(self._now - self._stepped_at, 0), 2 * self._profile.period)
        if not self._escape.finished:
            return self._escape.wheels
        if self._is_free(trouble, self._escape.elapsed):
            self.events.append(Event("free", "the robot got free"))
            self.trouble, self._escape, self._attempts = None, None, 0
            self._freed_at = self._now if isinstance(trouble, Alarm) else -math.inf
            self._forget()
        elif self._attempts < ATTEMPTS:
            self._begin_escape(-self._escape.turn)
        else:
            self._fail(trouble, ", and it could not get free")
        return np.zeros(2)

    def _begin_escape(self, turn: float) -> None:
        self._escape = Escape(self._profile, self._speed, self._room_behind, turn)
        self._attempts += 1
        self._guard.halt()
        self._guard.forget()

    def _is_free(self, trouble: Trouble, seconds: float) -> bool:
        if self.hazards.intersection(IN_THE_WAY):
            return False
        return isinstance(trouble, Hazard) or bool(self.monitor.has_cleared(trouble, seconds)[0])

    def _is_forbidden(self, wanted: Floats, by_hand: bool) -> bool:
        speed = wanted[0] + wanted[1]
        if self.failure or (speed < 0 and Hazard.BACKUP_LIMIT in self.hazards):
            return True
        if not self.hazards.intersection(IN_THE_WAY):
            return False
        if speed == 0:
            # A turn at the edge could put a wheel over it.
            return Hazard.CLIFF in self.hazards and not by_hand
        return bool(speed * self._blocked_way > 0)

    def _measure(self, slowed: bool) -> None:
        history = self.monitor.history
        known = np.isfinite(history.measured[0, 0]).all()
        travel = np.nan_to_num((history.measured if known else history.commanded)[0, 0])
        # The slower wheel counts, so that a turn, which swings the rear about, earns less.
        room = self._room_behind + float(travel.min())
        self._room_behind = min(max(room, 0.0), LONGEST_REVERSE_S * self._speed)
        share = self.monitor.achieved_share(SLOWDOWN_WINDOW_S).mean() if slowed and known else 1
        self.speed_share = min(max(float(share), SLOWEST_SHARE), 1.0)

    def _forget(self) -> None:
        self.monitor.history.clear()
        self._guard.forget()

    def _fail(self, trouble: Trouble, ending: str = "") -> None:
        self.failure = self.failure or Event(_kind(trouble), trouble.value + ending)

    def _report_stop(self, outcome: str) -> None:
        if outcome:
            self.events.append(Event("obstacle", outcome))


def _kind(trouble: Trouble) -> str:
    return trouble.name.lower().replace("_", " ")

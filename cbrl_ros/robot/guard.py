"""The guard's rules: limit the wheels, stop short of an obstacle, and back away from it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.collision_check import CollisionCheck
from cbrl_ros.robot.kinematics import limit_wheels, wheel_travel
from cbrl_ros.robot.motion_model import MotionModel
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting

REVERSE_S = 0.4
RECOVERY_SPEED = 0.5  # of the speed limit
CREEP_SPEED = 0.2  # of the speed limit
ROOMY = 1.5  # a turn ends where the ranges are this many times what a stop needs
UNSEEN_TURN = 0.8  # radians that a recovery may turn before the ranges show it
SPARE_S = 0.05  # beyond the measured delay
SIGHT_IN_FLIGHT = 1 / 3  # the most of the sensors' reach that it may cover during the delay
DEVIATIONS = 2.0  # of the measured delay, which stops allow for as well


class GuardSettings(Settings):
    speed_limit: float = setting(
        1.0, "Share of the robot's driving speed that the guard allows.", low=0.05, high=1
    )
    stop_margin: float = setting(
        0.35,
        "Gap left after a stop, as a share of the way from the sensors' blind distance to the "
        "penalty distance. Too small, and noise or a late message ends in a contact.",
        low=0.05,
        high=0.95,
    )
    reaction_time: float = setting(
        SPARE_S,
        "Delay from a reading to the wheels, beyond one control period, that stops allow for at "
        "least. The robot measures its delay, so only one with no odometry needs this.",
        unit="s",
        low=0,
        high=2,
    )


@dataclass(frozen=True)
class Executed:
    """What the wheels were made to do in one step."""

    wheels: Floats  # (robots, 2), m/s: the speeds that the motion model expects
    stopped: Flags  # (robots,): the guard stopped the robot in this step
    overridden: Flags  # (robots,): the guard chose these speeds, not the driver
    delay: Floats | float = 0.0  # s from the ranges to the wheels, beyond the control period
    sent: Floats | None = None

    @property
    def commands(self) -> Floats:
        """What must be sent to get `wheels`."""
        return self.wheels if self.sent is None else self.sent


class Timing(NamedTuple):
    """For readings that keep their own time. All are on the clock of `now`."""

    now: float
    pose: float
    ranges: Floats  # (topics,)
    speed_share: float = 1.0  # of the speed limit that the link allows just now


class Guard:
    """Call `step` once a control period. The rules are the same whoever drives."""

    def __init__(self, profile: Profile, settings: GuardSettings, count: int = 1) -> None:
        self._profile, self._settings = profile, settings
        self.margin = settings.stop_margin * (profile.penalty_distance - profile.blind_distance)
        self.motion = MotionModel(profile, count)
        self._collisions = CollisionCheck(profile, self.margin, count)
        self._driving_speed = profile.driving_speed
        self._sight = profile.sensor_reach - profile.blind_distance
        self.top_speed = float(self._speed_limit(np.full(count, settings.reaction_time))[0, 0])
        facing = np.cos(profile.bearings)
        self._leftward = np.sin(profile.bearings) * (facing > -0.1)
        self._reverse_steps = max(1, round(REVERSE_S * profile.control_rate))
        self._steps, self._pose_time = 0, 0.0
        self._pose: Floats = np.full((count, 3), np.nan)
        self._wheels: Floats = np.zeros((count, 2))
        self._recovery_step = np.zeros(count, dtype=int)  # 0 while the driver drives
        self._turn = np.ones(count)
        self._laps: Floats = np.zeros(count)  # that this recovery has turned
        self._cramped = np.zeros(count, dtype=bool)
        self._free_behind: Floats = np.zeros(count)  # metres that it has just driven over
        self._is_ahead = facing > 0.3
        self._shuffle: Floats = np.zeros(count)  # 1 or -1: a step ahead or back, to make room
        self._swept_behind = profile.radius - float(profile.outline.exit(0j, np.array(-1 + 0j)))
        self._room_to_back: Floats = np.full(count, self._swept_behind)

    def halt(self) -> None:
        """Forgets any manoeuvre, and starts again from rest."""
        self._wheels = np.zeros_like(self._wheels)
        self._recovery_step[:] = 0
        self._free_behind[:] = 0

    def pause(self, now: float | None = None) -> None:
        """The wheels were set to zero from outside, at `now` or else in place of a step."""
        self._steps += 1
        self._wheels = np.zeros_like(self._wheels)
        self.motion.command(
            self._steps * self._profile.period if now is None else now, self._wheels
        )

    def forget(self) -> None:
        """The robot did not move as commanded, so what it has passed is no longer where it was."""
        self._collisions.forget()

    def forbid_reversing(self) -> None:
        """A recovery that begins in the next step, or has begun, only turns."""
        self._free_behind[:] = self._room_to_back[:] = self._shuffle[:] = 0
        step = self._recovery_step
        step[(step > 0) & (step <= self._reverse_steps)] = self._reverse_steps + 1

    def freer_side(self, ranges: Floats) -> Floats:
        """1 for left, and -1 for right."""
        return np.where((self._profile.sensor_reach - ranges) @ self._leftward > 0, -1.0, 1.0)

    def restart(self, robots: Flags) -> None:
        """These robots were put down in another place."""
        self._wheels = np.where(robots[:, None], 0.0, self._wheels)
        self._recovery_step[robots], self._free_behind[robots], self._cramped[robots] = 0, 0, False
        self._collisions.forget(robots)

    def step(
        self,
        ranges: Floats,
        wanted: Floats,
        pose: Floats | None = None,
        *,
        recover: bool = True,
        timing: Timing | None = None,
        beams: Any = None,
    ) -> Executed:
        """`pose` is the odometry; without it, the wheels are taken to do as they are told.
        Without `recover`, as for a human driver, a stop is not followed by backing away.

        Without `timing`, calls are a period apart and the readings have just arrived. With it,
        the caller tells `motion` of the odometry, and of any command that it sends itself.
        """
        motion, self._steps = self.motion, self._steps + 1
        if timing is None:
            now = self._steps * self._profile.period
            timing = Timing(now, now, np.array([now]))
            if pose is not None:
                motion.measure(now, pose)
        delay = self._look(ranges, pose, timing, beams)
        limit = timing.speed_share * self._speed_limit(delay)
        blind = np.logical_or(np.isnan(ranges).any(axis=1), ~np.isfinite(wanted).all(axis=1))
        wanted = limit_wheels(np.where(blind[:, None], 0.0, wanted), limit)
        if not recover:
            self._recovery_step[:], self._cramped[:] = 0, False
        if self._recovery_step.any():
            self._collisions.verify_memory(self._recovery_step > self._reverse_steps)
            wanted = self._recover(wanted, limit, delay)
        if self._cramped.any():
            wanted = self._creep(wanted, limit)
        recovering = self._recovery_step > 0
        wanted = self._accelerate(wanted)
        commands = limit_wheels(motion.commands_for(wanted), self.top_speed)
        wheels = motion.wheels_for(commands)
        blocked = self._collisions.blocked(wheels)
        stopped = blocked & ~recovering & ~blind
        jammed = blocked & (self._recovery_step > self._reverse_steps)
        self._recovery_step += recovering
        if self._profile.footprint:
            self._room_to_back[~(blocked | recovering)] = self._swept_behind
            self._make_room(jammed, ranges, limit)
        if recover and stopped.any():
            self._begin_recovery(ranges, stopped, limit)
        free = ~(blocked | blind)[:, None]
        self._wheels, commands, wheels = wanted * free + 0.0, commands * free + 0.0, wheels * free
        motion.command(timing.now, commands)
        self._track(wheels)
        measured = motion.delay if pose is not None else np.zeros(len(ranges))
        age = timing.now - timing.ranges.mean()
        return Executed(wheels, stopped, recovering | stopped | blind, measured + age, commands)

    def _look(self, ranges: Floats, pose: Floats | None, timing: Timing, beams: Any) -> Floats:
        """Gives the longest that the delay is likely to be."""
        profile, motion = self._profile, self.motion
        stated = self._settings.reaction_time
        delay, doubt = motion.delay, DEVIATIONS * motion.deviation
        if pose is None:
            delay = doubt = np.zeros(len(ranges))
        spare = np.maximum(np.maximum(stated - delay, doubt), min(stated, SPARE_S))
        self._collisions.horizon = profile.period + spare
        # The commands that the readings show were sent a delay before them.
        shown = np.array([self._pose_time, timing.pose, *timing.ranges]) - delay[:, None]
        ahead = motion.travel(shown, np.full((1, 1), timing.now))
        in_flight = ahead[:, 1:2]
        moved = ahead[:, :1] - in_flight
        if pose is not None:
            measured = wheel_travel(self._pose, pose, profile, timing.pose - self._pose_time)
            moved = np.where(np.isnan(measured[:, None]), moved, measured[:, None])
        self._pose = self._pose * np.nan if pose is None else pose.copy()
        self._pose_time = timing.pose
        self._collisions.look(ranges, moved, ahead[:, 2:] - in_flight, in_flight, beams)
        return delay + spare

    def _speed_limit(self, delay: Floats) -> Floats:
        """For commands, of which the weaker wheel reaches only its share."""
        steerable = SIGHT_IN_FLIGHT * self._sight / (delay + 1e-9)
        speed = np.minimum(self._collisions.stoppable_speed(delay), steerable)
        speed /= np.minimum(self.motion.gains.min(axis=1), 1)
        return self._settings.speed_limit * np.minimum(speed, self._driving_speed)[:, None]

    def _accelerate(self, wanted: Floats) -> Floats:
        most = self._profile.max_wheel_acceleration * self._profile.period
        return self._wheels + limit_wheels(wanted - self._wheels, most)

    def _track(self, wheels: Floats) -> None:
        # The slower wheel counts, so that a turn, which swings the rear about, earns less.
        free = self._free_behind + wheels.min(axis=1) * self._profile.period
        longest = RECOVERY_SPEED * self.top_speed * self._profile.period * self._reverse_steps
        self._free_behind = np.minimum(np.maximum(free, 0), longest)

    def _begin_recovery(self, ranges: Floats, stopped: Flags, limit: Floats) -> None:
        """It reverses only over ground that it has just covered, so it needs no rear sensor,
        and not if something may have moved onto that ground.
        """
        self._turn[stopped], self._laps[stopped] = self.freer_side(ranges[stopped]), 0
        travel = RECOVERY_SPEED * limit[stopped, 0] * self._profile.period
        allowed = np.minimum(self._free_behind[stopped] / travel + 1e-6, self._reverse_steps)
        # A round body can turn wherever it stands; corners need room.
        stays = self._cramped & (not self._profile.footprint) | self._collisions.may_be_followed()
        allowed = allowed.astype(int) * ~stays[stopped]
        self._recovery_step[stopped] = 1 + self._reverse_steps - allowed

    def _make_room(self, jammed: Flags, ranges: Floats, limit: Floats) -> None:
        """A corner of the body is in the way of the turn, so it steps away from what is nearest:
        back no farther than the turn would sweep. If that fails, it tries the other way round.
        """
        may_back = (self._room_to_back > 0) & ~self._collisions.may_be_followed()
        away = np.where(self._is_ahead[ranges.argmin(axis=1)], -1.0 * may_back, 1.0)
        self._shuffle = away * (jammed & (self._shuffle == 0))
        travel = CREEP_SPEED * limit[:, 0] * self._profile.period
        self._room_to_back -= (self._shuffle < 0) * travel
        self._turn[jammed & (self._shuffle == 0)] *= -1

    def _recover(self, wanted: Floats, limit: Floats, delay: Floats) -> Floats:
        """Reverse a little, then turn on the spot until the way ahead is free.

        After a whole turn in vain, any way wide enough to creep along will do.
        """
        step, separation = self._recovery_step, self._profile.wheel_separation
        turned = step - self._reverse_steps
        self._cramped |= (self._laps > 1) & (step > 0)
        free = self._way_is_free(self._cramped[:, None], limit)
        step[((turned > 2) & free) | (self._laps > 2.3)] = 0
        speed = RECOVERY_SPEED * limit
        turning = np.minimum(speed, UNSEEN_TURN * separation / 2 / (delay[:, None] + 1e-9))
        self._laps += (turned > 0) * turning[:, 0] * self._profile.period / (math.pi * separation)
        recovery = np.where(turned[:, None] > 0, turning * self._turn[:, None] * [-1, 1], -speed)
        shuffle = self._shuffle[:, None]
        recovery = np.where(shuffle, shuffle * CREEP_SPEED * limit, recovery)
        return np.where((step > 0)[:, None], recovery, wanted)

    def _creep(self, wanted: Floats, limit: Floats) -> Floats:
        self._cramped &= ~self._way_is_free(np.zeros((len(wanted), 1), dtype=bool), limit)
        slow = limit_wheels(wanted, CREEP_SPEED * limit)
        return np.where((self._cramped & (self._recovery_step == 0))[:, None], slow, wanted)

    def _way_is_free(self, creeping: Flags, limit: Floats) -> Flags:
        straight = np.where(creeping, CREEP_SPEED, np.ones(2)) * limit
        return ~self._collisions.blocked(straight, nearer=np.where(creeping, 1.0, ROOMY))

"""The guard's rules: limit the wheels, stop short of an obstacle, and back away from it."""

import math
from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.collision_check import CollisionCheck
from cbrl_ros.robot.kinematics import EVEN, limit_wheels, traction
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting

REVERSE_S = 0.4
RECOVERY_SPEED = 0.5  # of the speed limit
CREEP_SPEED = 0.2  # of the speed limit
ROOMY = 1.5  # a turn ends where the ranges are this many times what a stop needs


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
        0.05,
        "Delay from a reading to the wheels, beyond one control period, that stops allow for. "
        "On a robot, the measured delay counts where it is longer.",
        unit="s",
        low=0,
        high=2,
    )


@dataclass(frozen=True)
class Executed:
    """What really went to the wheels in one step."""

    wheels: Floats  # (robots, 2), m/s
    stopped: Flags  # (robots,): the guard stopped the robot in this step
    overridden: Flags  # (robots,): the guard chose these speeds, not the driver


class Guard:
    """Call `step` once a control period. The rules are the same whoever drives."""

    def __init__(self, profile: Profile, settings: GuardSettings, count: int = 1) -> None:
        self._profile = profile
        self.margin = settings.stop_margin * (profile.penalty_distance - profile.blind_distance)
        self._collisions = CollisionCheck(profile, self.margin, settings.reaction_time, count)
        self.top_speed = settings.speed_limit * min(
            profile.driving_speed, self._collisions.stoppable_speed()
        )
        self._safe_speed = self.top_speed
        facing = np.cos(profile.bearings)
        self._leftward = np.sin(profile.bearings) * (facing > -0.1)
        self._recovery_travel = RECOVERY_SPEED * self.top_speed * profile.period
        self._reverse_steps = max(1, round(REVERSE_S * profile.control_rate))
        self._lap_steps = math.pi * profile.wheel_separation / self._recovery_travel
        self._wheels: Floats = np.zeros((count, 2))
        self._recovery_step = np.zeros(count, dtype=int)  # 0 while the driver drives
        self._turn = np.ones(count)
        self._cramped = np.zeros(count, dtype=bool)
        self._free_behind: Floats = np.zeros(count)  # metres that it has just driven over

    def halt(self) -> None:
        """The wheels were set to zero from outside: forget any manoeuvre and start from rest."""
        self._wheels = np.zeros_like(self._wheels)
        self._recovery_step[:] = 0
        self._free_behind[:] = 0

    def allow_for(self, reaction_time: float) -> None:
        """Stops allow for this delay from now on, in place of that of the settings."""
        self._collisions.reaction_time = reaction_time
        self._safe_speed = min(self.top_speed, self._collisions.stoppable_speed())

    def forget(self) -> None:
        """The robot did not move as commanded, so what it has passed is no longer where it was."""
        self._collisions.forget()

    def forbid_reversing(self) -> None:
        """A recovery that begins in the next step, or has begun, only turns."""
        self._free_behind[:] = 0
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
        balance: Floats = EVEN,
        *,
        recover: bool = True,
        speed_share: float = 1.0,
    ) -> Executed:
        """Without `recover`, as for a human driver, a stop is not followed by backing away.

        The wheels' `balance` tells it how a command will curve, and `speed_share` how much of it
        a robot that slows itself down keeps to. Neither changes a command.
        """
        self._collisions.traction = traction(balance)
        blind = np.logical_or(np.isnan(ranges).any(axis=1), ~np.isfinite(wanted).all(axis=1))
        wanted = limit_wheels(np.where(blind[:, None], 0.0, wanted), self._safe_speed)
        if not recover:
            self._recovery_step[:], self._cramped[:] = 0, False
        if self._recovery_step.any():
            self._collisions.verify_memory(ranges, self._recovery_step > self._reverse_steps)
            wanted = self._recover(ranges, wanted)
        if self._cramped.any():
            wanted = self._creep(ranges, wanted)
        recovering = self._recovery_step > 0
        wheels = self._accelerate(wanted)
        blocked = self._collisions.blocked(ranges, wheels)
        stopped = blocked & ~recovering & ~blind
        self._recovery_step += recovering
        if recover and stopped.any():
            self._begin_recovery(ranges, stopped)
        self._wheels = np.where((blocked | blind)[:, None], 0.0, wheels)
        self._track(ranges, speed_share * self._wheels)
        return Executed(self._wheels, stopped, recovering | stopped | blind)

    def _accelerate(self, wanted: Floats) -> Floats:
        most = self._profile.max_wheel_acceleration * self._profile.period
        return self._wheels + limit_wheels(wanted - self._wheels, most)

    def _track(self, ranges: Floats, wheels: Floats) -> None:
        self._collisions.remember(ranges, wheels)
        # The slower wheel counts, so that a turn, which swings the rear about, earns less.
        free = self._free_behind + wheels.min(axis=1) * self._profile.period
        self._free_behind = np.minimum(
            np.maximum(free, 0), self._reverse_steps * self._recovery_travel
        )

    def _begin_recovery(self, ranges: Floats, stopped: Flags) -> None:
        """It reverses only over ground that it has just covered, so it needs no rear sensor."""
        self._turn[stopped] = self.freer_side(ranges[stopped])
        allowed = (self._free_behind[stopped] / self._recovery_travel + 1e-6).astype(int)
        self._recovery_step[stopped] = 1 + self._reverse_steps - allowed * ~self._cramped[stopped]

    def _recover(self, ranges: Floats, wanted: Floats) -> Floats:
        """Reverse a little, then turn on the spot until the way ahead is free.

        After a whole turn in vain, any way wide enough to creep along will do.
        """
        step = self._recovery_step
        turned = step - self._reverse_steps
        self._cramped |= turned > self._lap_steps
        free = self._way_is_free(ranges, self._cramped[:, None])
        step[((turned > 2) & free) | (turned > 2.3 * self._lap_steps)] = 0
        turning = self._turn[:, None] * [-1.0, 1.0]
        recovery = RECOVERY_SPEED * self.top_speed * np.where(turned[:, None] > 0, turning, -1.0)
        return np.where((step > 0)[:, None], recovery, wanted)

    def _creep(self, ranges: Floats, wanted: Floats) -> Floats:
        self._cramped &= ~self._way_is_free(ranges, np.zeros((len(ranges), 1), dtype=bool))
        slow = limit_wheels(wanted, CREEP_SPEED * self.top_speed)
        return np.where((self._cramped & (self._recovery_step == 0))[:, None], slow, wanted)

    def _way_is_free(self, ranges: Floats, creeping: Flags) -> Flags:
        wary = (ranges < self._profile.sensor_reach) & ~creeping
        straight = np.where(creeping, CREEP_SPEED, np.ones(2)) * self.top_speed
        return ~self._collisions.blocked(np.where(wary, ranges / ROOMY, ranges), straight)

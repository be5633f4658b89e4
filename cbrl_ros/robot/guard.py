"""The guard's rules: limit the wheels, stop short of an obstacle, and back away from it."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting

REVERSE_S = 0.4
LONGEST_TURN_S = 6.0
RECOVERY_SPEED = 0.5  # of the speed limit


class GuardSettings(Settings):
    speed_limit: float = setting(
        1.0, "Share of the profile's top wheel speed that the guard allows.", low=0.05, high=1
    )
    stop_margin: float = setting(
        0.35,
        "Gap left after a stop, as a share of the penalty distance. Too small, and a corner "
        "between two sensors is hit.",
        low=0.05,
        high=0.95,
    )
    reaction_time: float = setting(
        0.05,
        "Delay from a reading to the wheels, beyond one control period, that stops allow for.",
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
        self._profile, self._settings = profile, settings
        self._top_speed = settings.speed_limit * profile.max_wheel_speed
        self._margin = settings.stop_margin * profile.penalty_distance
        self._facing = np.cos(profile.bearings)
        self._leftward = np.sin(profile.bearings)
        self._reverse_steps = max(1, round(REVERSE_S * profile.control_rate))
        self._wheels: Floats = np.zeros((count, 2))
        self._recovery_step = np.zeros(count, dtype=int)  # 0 while the driver drives
        self._turn = np.ones(count)

    def halt(self) -> None:
        """The wheels were set to zero from outside: forget any manoeuvre and start from rest."""
        self._wheels = np.zeros_like(self._wheels)
        self._recovery_step[:] = 0

    def step(self, ranges: Floats, wanted: Floats, *, recover: bool = True) -> Executed:
        """Without `recover`, as for a human driver, a stop is not followed by backing away."""
        blind = np.isnan(ranges).any(axis=1) | ~np.isfinite(wanted).all(axis=1)
        wanted = limit_wheels(np.where(blind[:, None], 0.0, wanted), self._top_speed)
        if not recover:
            self._recovery_step[:] = 0
        if self._recovery_step.any():
            wanted = self._recover(ranges, wanted)
        recovering = self._recovery_step > 0
        wheels = self._accelerate(wanted)
        blocked = self._blocked(ranges, wheels.mean(axis=1))
        stopped = blocked & ~recovering & ~blind
        if recover and stopped.any():
            nearness = 1 - ranges / self._profile.sensor_reach
            on_left = (nearness * self._leftward * (self._facing > -0.1)).sum(axis=1) > 0
            self._turn = np.where(stopped, np.where(on_left, -1.0, 1.0), self._turn)
        self._recovery_step += recovering | (stopped & recover)
        self._wheels = np.where((blocked | blind)[:, None], 0.0, wheels)
        return Executed(self._wheels, stopped, recovering | stopped | blind)

    def _accelerate(self, wanted: Floats) -> Floats:
        most = self._profile.max_wheel_acceleration * self._profile.period
        return self._wheels + limit_wheels(wanted - self._wheels, most)

    def _blocked(self, ranges: Floats, speed: Floats) -> Flags:
        """Whether going on at `speed` for one more period would leave too little room to stop."""
        profile = self._profile
        pace = np.abs(speed)[:, None]
        travel = pace * (profile.period + self._settings.reaction_time)
        travel += pace**2 / (2 * profile.max_wheel_acceleration)
        toward = np.sign(speed)[:, None] * self._facing
        # A side sensor needs less of a gap: a wall beside the robot is not in its way.
        gap = self._margin * np.clip(0.4 + toward, 0, 1)
        too_near = (toward > -0.1) & (ranges < gap + travel * toward)
        blocked: Flags = too_near.any(axis=1) & (pace[:, 0] > 1e-9)
        return blocked

    def _recover(self, ranges: Floats, wanted: Floats) -> Floats:
        """Reverse a little, then turn on the spot until the way ahead is free."""
        profile, step = self._profile, self._recovery_step
        reversing = step <= self._reverse_steps
        roomy = ~self._blocked(ranges / 1.5, np.full(len(step), self._top_speed))
        open_ahead = (ranges[:, self._facing > 0.5] >= profile.sensor_reach).all(axis=1)
        gave_up = step > self._reverse_steps + LONGEST_TURN_S * profile.control_rate
        step[((step > self._reverse_steps + 2) & (roomy | open_ahead)) | gave_up] = 0
        turning = np.stack([-self._turn, self._turn], axis=1)
        recovery = RECOVERY_SPEED * self._top_speed * np.where(reversing[:, None], -1.0, turning)
        return np.where((step > 0)[:, None], recovery, wanted)

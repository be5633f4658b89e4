"""Small, slow moves of a robot whose profile may be wrong. Nothing here needs rclpy.

The guard trusts the profile's bearings, so it cannot protect these moves. They rest on rules
that hold whichever way a sensor points: see `nudge.py`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.robot.kinematics import twist_from_wheels, wheel_travel
from cbrl_ros.robot.motion import pose_of
from cbrl_ros.robot.motion_model import MotionModel
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.readings import quaternion_problem
from cbrl_ros.tools.diagnosis import Heard, poses_at

TICK_S = 0.05
PATIENCE_S = 10.0
LONGEST_DELAY_S = 1.0
STILL_S = 0.3
FASTEST_SHARE = 0.6  # of the top speed
RAMP = 0.12  # of the top speed, each second
ABOVE_DEAD_BAND = 0.04  # of the top speed
STIRRED_M = 0.0003  # of a wheel
NOT_MOVED = (
    "The robot did not move: switch its motors on and release its own stop; if it takes "
    "TwistStamped, synchronise the clocks, since it drops commands with old stamps."
)
WRONG_UNIT = (
    "The odometry moves far faster than the wheels can: in the driver, give its position in "
    "metres and its heading in radians, and see that nothing makes it jump."
)
WAS_RESET = "The odometry jumped to zero during the nudge: find what resets it, and try again."


class Hindered(UserError):
    """Why the robot cannot be moved any more, with the fix."""


class RobotLink(Protocol):
    sensors: list[Heard]
    odometry: Heard

    def now(self) -> float: ...

    def drive(self, wheels: Floats, seconds: float) -> None:
        """Sends one command, and listens for that long."""

    def interruption(self) -> str:
        """Why the robot must stand just now."""


class Move(NamedTuple):
    """`told` and `made` are (metres ahead, radians left). The robot stands at both times.

    `speed_share` is the usual speed by the odometry over the commanded one.
    """

    start: float
    end: float
    told: Floats
    made: Floats
    speed_share: float


class RobotMover:
    def __init__(self, link: RobotLink, profile: Profile) -> None:
        self._link, self._profile = link, profile
        self.model = MotionModel(profile)
        self.dead_band = self._slowest = 0.0
        self._read = len(link.odometry.messages)
        self._made = np.zeros(2)
        self.pose = pose_of(link.odometry.messages[-1])

    @property
    def delay(self) -> float:
        """From a command to the latest odometry."""
        return self.model.of().delay + self._profile.odometry_period / 2

    def find_dead_band(self, angle: float) -> Move:
        """Speeds up slowly until it turns, and then makes a turn of `angle` from rest.

        The motion model would need the robot to drive inside its dead band again and again.
        """
        top = self._profile.max_wheel_speed
        speed, stirred_at, before = 0.0, 0.0, self._made.copy()
        while (rolled := self._rolled(self._made - before)) < 5 * STIRRED_M:
            if speed > (FASTEST_SHARE + RAMP * LONGEST_DELAY_S) * top:
                raise Hindered(self._why_still())
            stirred_at = speed if rolled < STIRRED_M else stirred_at
            speed += RAMP * top * self._tick(min(speed, FASTEST_SHARE * top) * np.array([-1, 1]))
        self._settle()
        self._slowest = min(speed, FASTEST_SHARE * top)
        move = self.turn(angle, 0.6)
        self.dead_band = max(stirred_at - RAMP * top * (self.delay + TICK_S), 0.0)
        self._slowest = min(self._slowest, self.dead_band + ABOVE_DEAD_BAND * top)
        return move

    def turn(self, angle: float, rate: float) -> Move:
        half = self._profile.wheel_separation / 2
        wheels = math.copysign(rate * half, angle) * np.array([-1, 1])
        return self._move(wheels, abs(angle) * half, bool)

    def go(
        self, metres: float, speed: float, until: Callable[[], bool] = bool, curve: float = 0.0
    ) -> Move:
        """`curve` is in radians for each metre."""
        aside = curve * self._profile.wheel_separation / 2
        wheels = math.copysign(speed, metres) * np.array([1 - aside, 1 + aside])
        return self._move(wheels, abs(metres) * (1 + abs(aside)), until)

    def _move(self, wheels: Floats, travel: float, until: Callable[[], bool]) -> Move:
        """Until the faster wheel has rolled `travel`, by the odometry or else by the commands."""
        profile, start, before = self._profile, self._link.now(), self._made.copy()
        wheels = wheels * min(1, FASTEST_SHARE * profile.max_wheel_speed / np.abs(wheels).max())
        wheels = wheels * max(1, self._slowest / np.abs(wheels).min())
        speed, driven, first = float(np.abs(wheels).max()), 0.0, self._read
        twist = np.array(twist_from_wheels(wheels, profile.wheel_separation))
        # A wheel that is wired the wrong way makes a turn a drive, which nothing has allowed for.
        astray = 0.1 * profile.radius if not twist[0] else math.inf
        while not until():
            made = self._made - before
            rolled = self._rolled(made)
            if rolled + speed * min(driven, self.delay) >= travel or speed * driven > 1.5 * travel:
                break
            if abs(made[0]) > astray + 0.4 * self._rolled(made * [0, 1]):
                break
            driven += self._tick(wheels)
        self._settle()
        share = self._usual_speed(first) / speed
        return Move(start, self._link.now(), twist * driven, self._made - before, share)

    def _usual_speed(self, first: int) -> float:
        """Of the faster wheel since that message. Half of the travel was made at least so fast."""
        times = np.unique(self._link.odometry.times[first - 1 :])
        x, y, turn = np.diff(poses_at(self._link.odometry, times), axis=0).T
        travel = np.hypot(x, y) + np.abs(turn) * self._profile.wheel_separation / 2
        speeds = travel / np.diff(times)
        order = speeds.argsort()
        return float(speeds[order][travel[order].cumsum().searchsorted(travel.sum() / 2)])

    def _tick(self, wheels: Floats) -> float:
        """Gives for how long the wheels were told to turn."""
        link, waited = self._link, 0.0
        while reason := link.interruption():
            self.model.command(link.now(), np.zeros((1, 2)))
            link.drive(np.zeros(2), TICK_S)
            if (waited := waited + TICK_S) > PATIENCE_S:
                raise Hindered(f"The nudge was cut short: {reason}; fix that, and try again.")
        before = link.now()
        self.model.command(before, wheels[None])
        link.drive(wheels, TICK_S)
        self._follow_odometry()
        return link.now() - before

    def _settle(self) -> None:
        """Until the odometry stands still, and every sensor has been read since."""
        profile, waited, still = self._profile, 0.0, 0.0
        needed = max(STILL_S, 1.5 * profile.odometry_period, 1.5 * profile.sensor_period)
        marked = self._made.copy()
        while still < needed or waited < self.delay + 2 * self.model.of().delay_deviation:
            passed = self._tick(np.zeros(2))
            waited, still = waited + passed, still + passed
            if self._rolled(self._made - marked) > 3 * STIRRED_M:
                still, marked = 0.0, self._made.copy()
            if waited > PATIENCE_S:
                raise Hindered("The odometry goes on moving after a stop: fix the driver.")

    def _follow_odometry(self) -> None:
        messages = self._link.odometry.messages
        if problem := quaternion_problem([messages[0], messages[-1]]):
            raise Hindered(f"{self._link.odometry.topic}: {problem}.")
        arrivals = self._link.odometry.arrivals[self._read :]
        for message, time in zip(messages[self._read :], arrivals, strict=True):
            pose = pose_of(message)
            self.model.measure(time, pose[None])
            travel = wheel_travel(self.pose, pose, self._profile, LONGEST_DELAY_S)
            if np.isnan(travel).any():
                raise Hindered(WRONG_UNIT if pose[:2] @ pose[:2] > 0.01 else WAS_RESET)
            self._made = self._made + twist_from_wheels(travel, self._profile.wheel_separation)
            self.pose = pose
        self._read = len(messages)

    def _rolled(self, move: Floats) -> float:
        """Of the faster wheel."""
        return float(abs(move[0]) + abs(move[1]) * self._profile.wheel_separation / 2)

    def _why_still(self) -> str:
        odometry = self._link.odometry
        if abs(odometry.messages[-1].twist.twist.angular.z) < 0.1:
            return NOT_MOVED
        return (
            f"{odometry.topic}: its twist shows a turn, but the quaternion of its pose stays the "
            "same: in the driver, set z = sin(yaw / 2) and w = cos(yaw / 2)."
        )

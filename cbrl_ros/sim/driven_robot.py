"""One simulated robot in continuous time, whose wheels obey commands as its driver makes them."""

import math
from array import array

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.scan import beam_bearings
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.worlds.world import World


class DrivenRobot:
    """The wheels have inertia, and keep their last command unless the driver has a timeout."""

    def __init__(self, world: World, profile: Profile, seed: int, imperfect: bool = False) -> None:
        self.simulator = DriveSimulator(world, profile, [seed], inertia=True, imperfect=imperfect)
        self.time = 0.0
        self._profile = profile
        self._random = np.random.default_rng([seed, 3])
        self._target: Floats = np.zeros(2)
        self._expiry = math.inf
        self._touched = False
        self._restraint = False, False
        self._log = array("f")

    @property
    def wheels(self) -> Floats:
        speeds: Floats = self.simulator.motors.speeds[0]
        return speeds

    def command(self, wheels: Floats, age: float = 0.0) -> None:
        """As diff_drive_controller does, a driver with a timeout counts it from the stamp."""
        timeout = self._profile.command_timeout or math.inf
        if age < timeout and np.isfinite(wheels).all():
            self._target = wheels
            self._expiry = self.time + timeout - age

    def restrain(self, *, wedged: bool, slipping: bool) -> None:
        """Wedged wheels stop turning. Slipping ones turn, and the odometry counts that."""
        if (wedged, slipping) != self._restraint:
            self._restraint = wedged, slipping
            self.simulator.motors.gain = float(not wedged)
            self.simulator.traction = np.full(2, float(not slipping))

    def advance_to(self, time: float) -> None:
        if self._expiry < time:
            self._drive(self._expiry - self.time)
            self.time, self._expiry, self._target = self._expiry, math.inf, np.zeros(2)
        self._drive(time - self.time)
        self.time = time

    def beams(self, first: float, step: float, count: int) -> Floats:
        """Noisy lengths of the scanner's beams."""
        profile = self._profile
        x, y, yaw = self.simulator.pose[0]
        origin = complex(x, y) + complex(*profile.scan_position) * np.exp(1j * yaw)
        angles = yaw + beam_bearings(profile, first, step, count)
        lengths = self.simulator.worlds.all_visible().cast(
            np.array([[origin.real, origin.imag]]), angles[None]
        )
        flaws = self.simulator.flaws
        noisy: Floats = lengths[0] * flaws.range_gains.mean()
        noisy += flaws.range_noise[0] * self._random.standard_normal(count)
        if flaws.range_dropout.any():
            noisy[self._random.random(count) < flaws.range_dropout[0]] = math.inf
        return np.maximum(noisy, 0.0)

    def log_pose(self) -> None:
        self._log.extend([*self.simulator.pose[0], self._touched])
        self._touched = False

    def trace(self) -> Trace:
        """True poses and contacts, a row for each `log_pose`. The learner's signals are zero."""
        rows = np.array(self._log).reshape(-1, 4)
        zeros = np.zeros(len(rows))
        return Trace(rows[:, :3], rows[:, 3] > 0, zeros > 0, zeros, zeros, zeros, zeros)

    def _drive(self, duration: float) -> None:
        moves = self.wheels.any() or self._target.any() or self.simulator.worlds.traffic
        if duration < 1e-6 or not moves:
            return
        self.simulator.step(self._target[None], duration)
        self._touched |= bool(self.simulator.touching[0])

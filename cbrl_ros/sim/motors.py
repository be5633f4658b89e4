"""How the wheels of simulated robots follow their commands. Speeds are (robots, 2), in m/s."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.profile import Profile


class Motors:
    """Without `inertia` a wheel takes its new speed at once; the guard has already limited the
    change. The flaws, which the odometry sees, are one value for all or an array by robot.
    """

    def __init__(self, profile: Profile, count: int, inertia: bool) -> None:
        self._profile, self._inertia = profile, inertia
        self.speeds: Floats = np.zeros((count, 2))
        self.gain: Floats | float = 1.0  # share of its command that a wheel reaches
        self.dead_band: Floats | float = 0.0  # a slower command does not turn the wheel
        self.time_constant: Floats | float = 0.0  # in seconds; needs inertia

    def run(self, commands: Floats, duration: float) -> Floats:
        """Gives the mean speeds over `duration`."""
        # Rounding makes a command that went through a Twist the same as one that did not.
        commands = commands.astype(np.float32).astype(float)
        target = limit_wheels(commands, self._profile.max_wheel_speed)
        target = target * self.gain * (np.abs(target) >= self.dead_band)
        if not self._inertia:
            self.speeds = target
            return target
        left_over = np.exp(-duration / np.maximum(self.time_constant, 1e-9))
        wanted = (target - self.speeds) * (1 - left_over)
        most = self._profile.max_wheel_acceleration * duration
        change = limit_wheels(wanted, most)
        ramp_share = np.abs(change).max(axis=1, keepdims=True) / most
        self.speeds = self.speeds + change
        mean: Floats = self.speeds - change * ramp_share / 2
        return mean

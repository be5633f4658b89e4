"""How the wheels of simulated robots follow their commands. Speeds are (robots, 2), in m/s."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.flaws import Flaws

INSTANT_S = 1e-9


class Motors:
    """τ dv/dt = gain u - v, where a command u inside the dead band counts as 0.

    Only `inertia` holds them to the profile's acceleration; without it the guard has done so.
    """

    def __init__(self, profile: Profile, flaws: Flaws, inertia: bool) -> None:
        self._profile, self._flaws, self._inertia = profile, flaws, inertia
        self.gain: Floats | float = 1.0  # on top of the flaws, for a fault that comes later
        self.speeds: Floats = np.zeros_like(flaws.wheel_gains)

    def run(self, commands: Floats, duration: Floats | float) -> Floats:
        """Gives the mean speeds over `duration`, which may be (robots, 1)."""
        flaws = self._flaws
        # Rounding makes a command that went through a Twist the same as one that did not.
        commands = commands.astype(np.float32).astype(float)
        target = limit_wheels(commands, self._profile.max_wheel_speed)
        target = target * self.gain * flaws.wheel_gains * (np.abs(target) >= flaws.dead_band)
        if not (self._inertia or flaws.motor_time_constant.any()):
            self.speeds = target
            return target
        duration = np.maximum(duration, INSTANT_S)
        lags = flaws.motor_time_constant / duration
        followed = -np.expm1(-1 / np.maximum(lags, INSTANT_S))
        change = (target - self.speeds) * followed
        mean: Floats = target - lags * change
        if self._inertia:
            ramp = np.abs(change).max(axis=1, keepdims=True)
            ramp /= self._profile.max_wheel_acceleration * duration
            change /= np.maximum(ramp, 1)
            mean = self.speeds + change * (1 - np.clip(lags, np.minimum(ramp, 1) / 2, 0.5))
        self.speeds = self.speeds + change
        return mean

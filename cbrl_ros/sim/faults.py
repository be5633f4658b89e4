"""The built-in simulator with late, missing or wrong readings, or a failing wheel."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import ndtr

from cbrl_ros.arrays import Floats
from cbrl_ros.noise import normal_stream
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.worlds.world import World

WEAK_WHEEL = 0.7


class Faults(Settings):
    sensor_delay: float = setting(0.0, "Age of every simulated reading.", unit="s", low=0, high=5)
    dropout: float = setting(0.0, "Share of readings that miss an obstacle.", low=0, high=1)
    fault: Literal["none", "swapped_sensors", "stuck_sensor", "weak_wheel"] = setting(
        "none",
        "Left and right sensors swap places, a front sensor sees nothing, or the left wheel "
        "loses 30% of its speed. The learner is not told.",
    )
    fault_minute: float = setting(0.0, "When the fault begins.", unit="min", low=0, high=6000)


class FaultySimulator(DriveSimulator):
    def __init__(
        self, world: World, profile: Profile, seeds: Sequence[int], faults: Faults
    ) -> None:
        super().__init__(world, profile, seeds)
        self._faults = faults
        self._steps_to_fault = profile.steps_in(faults.fault_minute)
        self._luck = normal_stream(seeds, 6, profile.sensor_count)
        self._readings: deque[Floats] = deque(
            maxlen=1 + round(faults.sensor_delay / profile.period)
        )
        directions = np.exp(1j * profile.bearings)
        self._opposite = np.abs(directions[:, None] - directions.conj()).argmin(axis=1)
        self._front = directions.real.argmax()

    def resume(self, pose: Floats, steps: int) -> None:
        """Puts the robots where they were after so many steps of an earlier run."""
        start, self.pose = self.worlds.starts, pose
        place = carried(pose[:, :2], start, np.zeros_like(pose))
        self.odometry = np.column_stack([place, pose[:, 2] - start[:, 2]])
        self._steps_to_fault -= steps
        self._readings.clear()

    def sense(self) -> Floats:
        faults, ranges, nothing = self._faults, super().sense(), self.profile.sensor_reach
        fault = faults.fault if self._steps_to_fault <= 0 else "none"
        self._steps_to_fault -= 1
        if fault == "swapped_sensors":
            ranges = ranges[:, self._opposite]
        elif fault == "stuck_sensor":
            ranges[:, self._front] = nothing
        elif fault == "weak_wheel":
            self.traction = np.array([WEAK_WHEEL, 1.0])
        if faults.dropout:
            ranges[ndtr(next(self._luck)) < faults.dropout] = nothing
        self._readings.append(ranges)
        return self._readings[0]

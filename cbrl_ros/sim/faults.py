"""The built-in simulator over its link, with a fault that may come during the run."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.delay_line import DelayLine
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import setting
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.flaws import Flaws, Imperfection
from cbrl_ros.sim.link import Link
from cbrl_ros.worlds.generated import next_seed
from cbrl_ros.worlds.world import World

WEAK_LEFT_WHEEL = np.array([0.7, 1.0])


class Faults(Imperfection):
    sensor_delay: float = setting(0.0, "Age of every simulated reading.", unit="s", low=0, high=5)
    dropout: float = setting(0.0, "Share of readings that miss an obstacle.", low=0, high=1)
    fault: Literal["none", "swapped_sensors", "stuck_sensor", "weak_wheel", "slipping_wheel"] = (
        setting(
            "none",
            "Left and right sensors swap places, a front sensor sees nothing, or the left wheel "
            "loses 30% of its speed; odometry misses that if it slips. The learner is not told.",
        )
    )
    fault_minute: float = setting(0.0, "When the fault begins.", unit="min", low=0, high=6000)


class FaultySimulator(DriveSimulator):
    """`odometry` is what has arrived, and `sensed_pose` where the robot truly was at that time."""

    def __init__(
        self, world: World, profile: Profile, seeds: Sequence[int], faults: Faults
    ) -> None:
        flawed = {
            "sensor_delay": profile.sensor_delay + faults.sensor_delay,
            "range_dropout": profile.range_dropout + faults.dropout,
        }
        super().__init__(
            world, profile.model_copy(update=flawed), seeds, imperfect=faults.imperfect
        )
        self._flawed, self.profile, self._faults = self.profile, profile, faults
        self.imperfect, self._seeds = faults.imperfect, list(seeds)
        self._steps_to_fault = profile.steps_in(faults.fault_minute)
        link = Link(profile, seeds, self.flaws)
        self._link = None if link.is_perfect else link
        self._past = DelayLine(np.hstack([self.pose, self.odometry]), link.periods)
        self._age: Floats = np.zeros((len(seeds), 1))
        self._ranges: Floats | None = None
        directions = np.exp(1j * profile.bearings)
        self._opposite = np.abs(directions[:, None] - directions.conj()).argmin(axis=1)
        self._front = directions.real.argmax()

    @property
    def sensed_pose(self) -> Floats:
        return self._past.at(self._age)[:, :3] if self._link else self.pose

    def resume(self, pose: Floats, steps: int) -> None:
        """Puts the robots where they were after so many steps of an earlier run."""
        start, self.pose = self.worlds.starts, pose
        place = carried(pose[:, :2], start, np.zeros_like(pose))
        self.odometry = np.column_stack([place, pose[:, 2] - start[:, 2]])
        self._steps_to_fault -= steps
        self.worlds.advance(steps * self.profile.period, pose[:, :2])
        self._past.past[:] = np.hstack([self.pose, self.odometry])

    def renew(self, row: int, seed: int) -> None:
        super().renew(row, seed)
        self._past.past[:, row] = np.hstack([self.pose[row], self.odometry[row]])
        if self._link:
            self._link.drop_commands(row)

    def redraw(self, row: int) -> None:
        """An imperfect robot becomes another one."""
        self._seeds[row] = next_seed(self._seeds[row])
        self.flaws.replace(row, Flaws.of(self._flawed, self._seeds[row : row + 1], imperfect=True))

    def step(self, wheels: Floats, duration: float | None = None) -> None:
        """A link that is not perfect takes whole control periods."""
        if self._link is None:
            return super().step(wheels, duration)
        arrived, self.odometry = self.odometry, self._past.past[0, :, 3:]
        self._roll(self._link.drive(self.motors, wheels), self.profile.period)
        self._past.push(np.hstack([self.pose, self.odometry]))
        self._age = self._link.reading_age()
        self.odometry = self._link.unless_lost(self._past.at(self._age)[:, 3:], arrived)

    def sense(self) -> Floats:
        ranges = self._range_errors(self._measure())
        fault = self._faults.fault if self._steps_to_fault <= 0 else "none"
        self._steps_to_fault -= 1
        if fault == "swapped_sensors":
            ranges = ranges[:, self._opposite]
        elif fault == "stuck_sensor":
            ranges[:, self._front] = self.profile.sensor_reach
        elif fault == "weak_wheel":
            self.motors.gain = WEAK_LEFT_WHEEL
        elif fault == "slipping_wheel":
            self.traction = WEAK_LEFT_WHEEL
        if self._link and self._ranges is not None:
            ranges = self._link.unless_lost(ranges, self._ranges, each=True)
        self._ranges = ranges
        return ranges

    def _measure(self) -> Floats:
        profile = self.profile
        if not profile.sensors_fire_in_turn:
            return self.true_ranges(self.sensed_pose)
        turn = profile.sensor_period / profile.period / profile.sensor_count
        columns = [
            self.true_ranges(self._past.at(self._age + turns * turn)[:, :3])[:, sensor]
            for sensor, turns in enumerate(reversed(range(profile.sensor_count)))
        ]
        return np.stack(columns, axis=1)

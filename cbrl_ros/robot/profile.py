"""A robot's one definition: its geometry, its sensors and its topics."""

from pathlib import Path
from typing import Literal

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.files import find_file, read_yaml
from cbrl_ros.settings import Settings, setting


class Profile(Settings):
    """Everywhere past the drivers, a range is the distance in metres from the body's rim along
    a sensor's bearing: `sensor_reach` where nothing is seen, and NaN where it is invalid.
    """

    name: str = setting(..., "Name shown in reports and stored in policy files.")
    body_diameter: float = setting(..., "Width of the round body.", unit="m", low=0.02, high=2)
    wheel_radius: float = setting(..., "Radius of a wheel.", unit="m", low=0.003, high=0.5)
    wheel_separation: float = setting(..., "Distance between wheels.", unit="m", low=0.01, high=2)
    max_wheel_speed: float = setting(..., "Top speed of a wheel.", unit="m/s", low=0.01, high=2)
    max_wheel_acceleration: float = setting(
        ..., "How fast a wheel can gain or lose speed.", unit="m/s²", low=0.05, high=50
    )
    control_rate: float = setting(10.0, "Commands a second.", unit="Hz", low=2, high=100)
    sensor_bearings: tuple[float, ...] = setting(
        ..., "Direction of each sensor, with 0 ahead and left positive.", unit="degrees"
    )
    sensor_width: float = setting(
        0.0, "Angle that one sensor covers; 0 is a single ray.", unit="degrees", low=0, high=120
    )
    sensor_reach: float = setting(
        ..., "How far past the rim it sees.", unit="m", low=0.005, high=20
    )
    penalty_distance: float = setting(
        ..., "A range shorter than this is penalised.", unit="m", low=0.002, high=10
    )
    range_noise: float = setting(
        0.003, "Deviation of a simulated range.", unit="m", low=0, high=0.5
    )
    wheel_noise: float = setting(
        0.02, "Deviation of a simulated wheel's speed, as a share of it.", low=0, high=0.5
    )
    range_topics: tuple[str, ...] = setting(..., "Topics that carry the ranges.")
    odometry_topic: str = setting("odom", "Topic of the wheel odometry.")
    command_topic: str = setting("cmd_vel", "Topic that the robot takes commands on.")
    command_type: Literal["auto", "twist", "twist_stamped", "wheel_speeds"] = setting(
        "auto", "Type of the commands; auto finds which Twist the robot listens for."
    )

    @property
    def radius(self) -> float:
        return self.body_diameter / 2

    @property
    def period(self) -> float:
        return 1 / self.control_rate

    @property
    def bearings(self) -> Floats:
        """In radians."""
        return np.radians(self.sensor_bearings)

    @property
    def sensor_count(self) -> int:
        return len(self.sensor_bearings)

    def steps_in(self, minutes: float) -> int:
        return round(minutes * 60 * self.control_rate)


def load_profile(name: str | Path) -> Profile:
    path = find_file(name, "robot", "config/robots", ".yaml")
    return Profile.checked({"name": path.stem} | read_yaml(path), path)

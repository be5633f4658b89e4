"""The keys of a profile, and the figures that follow from them."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.flaw_fields import FlawFields
from cbrl_ros.robot.footprint import Circle, outline_of
from cbrl_ros.settings import setting

TURNING_AWAY_S = 0.6

RangeType = Literal[
    "Range",
    "LaserScan",
    "Float32MultiArray",
    "Float64MultiArray",
    "Int16MultiArray",
    "Int32MultiArray",
    "UInt16MultiArray",
    "IrIntensityVector",
]
# Words, because JSON, in which profiles are stored, has no such numbers.
Reading = Literal["inf", "nan"] | float


class ProfileFields(FlawFields):
    """Everywhere past the drivers, a range is the distance in metres from the body's rim along
    a sensor's bearing: `sensor_reach` where nothing is seen, and NaN where it is invalid.
    """

    name: str = setting(..., "Name shown in reports and stored in policy files.")
    body_diameter: float = setting(..., "Width of the round body.", unit="m", low=0.02, high=2)
    footprint: tuple[tuple[float, float], ...] = setting(
        (), "Corners [x, y] of a body that is not round, from the middle of the axle.", unit="m"
    )
    body_height: float = setting(
        0.07, "Top of the body. It passes under what is higher.", unit="m", low=0.015, high=1.9
    )
    ground_clearance: float = setting(
        0.005, "It drives over what is lower than this.", unit="m", low=0.001, high=0.2
    )
    sensor_height: float = setting(
        0.0,
        "Height at which the sensors look; with 0, simulated ones see all that the body can hit.",
        unit="m",
        low=0,
        high=1.9,
    )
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
    range_type: RangeType = setting("Range", "Message type of the range topics.")
    range_reliability: Literal["reliable", "best_effort"] = setting(
        "best_effort", "How a test robot publishes its ranges; both are read."
    )
    sensor_rate: float = setting(
        0.0, "Readings a second; 0 is the control rate.", unit="Hz", low=0, high=1000
    )
    sensor_insets: tuple[float, ...] = setting(
        (0.0,), "How far inside the rim the sensors sit: one number, or one each.", unit="m"
    )
    sensor_positions: tuple[tuple[float, float], ...] = setting(
        (), "Place [x, y] of each sensor, in place of sensor_insets.", unit="m"
    )
    sensor_min_range: float = setting(
        0.0, "Shortest distance that a sensor measures, from itself.", unit="m", low=0, high=5
    )
    sensor_max_range: float = setting(
        0.0,
        "Longest distance that a sensor measures, from itself; 0 is as far as sensor_reach.",
        unit="m",
        low=0,
        high=200,
    )
    range_scale: float = setting(
        1.0, "Metres for each unit of a reading, such as 0.01 for centimetres.", low=1e-4, high=100
    )
    nothing_seen: tuple[Reading, ...] = setting(
        ("inf",), "Readings that mean nothing is in range, besides any past the maximum."
    )
    too_near: Literal["-inf", "minimum", "measured", "nothing_seen"] = setting(
        "-inf", "What the driver reports for an obstacle inside the minimum range."
    )
    invalid_readings: tuple[float, ...] = setting(
        (), "Readings that mean a fault, besides NaN and negative ones."
    )
    scan_position: tuple[float, float] = setting(
        (0.0, 0.0), "Scanner's place, ahead of and left of the middle of the axle.", unit="m"
    )
    scan_yaw: float = setting(
        0.0, "Bearing of the scanner's own zero angle.", unit="degrees", low=-360, high=360
    )
    scan_upside_down: bool = setting(False, "Whether the scanner hangs upside down.")
    scan_ignore_within: float = setting(
        0.0, "A beam shorter than this has hit the robot itself.", unit="m", low=0, high=2
    )
    calibration: tuple[tuple[float, float], ...] = setting(
        (), "Rows of [distance in metres, raw value], for raw intensities."
    )
    sensor_indices: tuple[int, ...] = setting(
        (), "Place of each sensor in an array of raw values; by default 0, 1, 2 and so on."
    )
    sensor_frames: tuple[str, ...] = setting(
        (), "The frame_id of each sensor in an IrIntensityVector."
    )
    bumper_topics: tuple[str, ...] = setting((), "Bool topics, true while a bumper is pressed.")
    cliff_topics: tuple[str, ...] = setting((), "Bool topics, true while a sensor sees no floor.")
    wheel_drop_topics: tuple[str, ...] = setting((), "Bool topics, true while a wheel hangs free.")
    hazard_vector_topics: tuple[str, ...] = setting(
        (), "Topics of iRobot's HazardDetectionVector, which holds all three."
    )
    odometry_topic: str = setting("odom", "Topic of the wheel odometry.")
    odometry_rate: float = setting(
        0.0, "Odometry messages a second; 0 is the sensor rate.", unit="Hz", low=0, high=1000
    )
    command_topic: str = setting("cmd_vel", "Topic that the robot takes commands on.")
    command_type: Literal["auto", "twist", "twist_stamped", "wheel_speeds"] = setting(
        "auto", "Type of the commands; auto finds which Twist the robot listens for."
    )
    command_timeout: float = setting(
        0.0,
        "After how long without a command the driver stops the wheels; 0 is never.",
        unit="s",
        low=0,
        high=60,
    )

    @property
    def radius(self) -> float:
        return self.body_diameter / 2

    @property
    def outline(self) -> Circle:
        return outline_of(self.radius, self.footprint)

    @property
    def ray_origins(self) -> Any:
        """For each sensor, as x + iy, the point that its bearing is taken from."""
        places = self.sensor_positions or [(0.0, 0.0)] * self.sensor_count
        return np.array([complex(*place) for place in places])

    @property
    def rim_points(self) -> Any:
        """For each sensor, as x + iy, the point of the rim that its range is measured from."""
        return _rim_points(self.outline, self.sensor_positions, self.sensor_bearings).copy()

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

    @property
    def sensor_period(self) -> float:
        return 1 / (self.sensor_rate or self.control_rate)

    @property
    def odometry_period(self) -> float:
        return 1 / self.odometry_rate if self.odometry_rate else self.sensor_period

    @property
    def insets(self) -> Floats:
        """For each sensor, what it reads when an obstacle touches the rim."""
        if self.sensor_positions:
            return np.asarray(np.abs(self.rim_points - self.ray_origins))
        if self.range_type != "LaserScan":
            return np.broadcast_to(self.sensor_insets, self.sensor_count)
        return np.asarray(np.abs(self.rim_points - complex(*self.scan_position)))

    @property
    def max_range(self) -> float:
        return self.sensor_max_range or self.sensor_reach + float(self.insets.max())

    @property
    def blind_distance(self) -> float:
        """How far past the rim an obstacle is too near to be measured, and may not be seen."""
        shortest = 0.0 if self.too_near == "measured" else self.sensor_min_range
        nearest = max(shortest, self.scan_ignore_within)
        if self.calibration:
            nearest = min(self.calibration)[0]
        return max(0.0, nearest - float(self.insets.min()))

    @property
    def driving_speed(self) -> float:
        """The top wheel speed, or less where the sensors see too little ahead to turn in time."""
        warning_time = TURNING_AWAY_S + self.period + self.sensor_period
        return min(self.max_wheel_speed, (self.sensor_reach - self.blind_distance) / warning_time)

    @property
    def reads_intensities(self) -> bool:
        return self.range_type not in ("Range", "LaserScan")

    @property
    def hazard_topics(self) -> tuple[str, ...]:
        switches = (*self.bumper_topics, *self.cliff_topics, *self.wheel_drop_topics)
        return (*switches, *self.hazard_vector_topics)

    def steps_in(self, minutes: float) -> int:
        return round(minutes * 60 * self.control_rate)


@lru_cache(maxsize=32)
def _rim_points(outline: Circle, places: tuple[Any, ...], bearings: tuple[float, ...]) -> Any:
    """Each control step asks for these many times, by way of the driving speed."""
    origins, directions = np.array(places or (0, 0)) @ [1, 1j], np.exp(1j * np.radians(bearings))
    return origins + outline.exit(origins, directions) * directions

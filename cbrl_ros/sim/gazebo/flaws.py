"""A robot's flaws, staged between Gazebo's perfect robot and its driver."""

from dataclasses import replace

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.flaws import Flaws
from cbrl_ros.sim.link import Link
from cbrl_ros.sim.motors import Motors
from cbrl_ros.sim.range_errors import RangeErrors


def with_true_wheels(profile: Profile, seed: int, imperfect: bool) -> Profile:
    """To build the model from. Its odometry goes by the stated radius, and so it drifts."""
    scales = Flaws.of(profile, [seed], imperfect).wheel_radius_scales[0]
    return profile.model_copy(update={"wheel_radius_scales": tuple(scales.tolist())})


class StagedFlaws:
    """The commands bear all of the delay, jitter and loss, and the sensors fire together."""

    def __init__(self, profile: Profile, seed: int, imperfect: bool) -> None:
        flaws = Flaws.of(profile, [seed], imperfect)
        flaws = replace(flaws, command_delay=flaws.command_delay + flaws.sensor_delay)
        self._link, self._motors = Link(profile, [seed], flaws), Motors(profile, flaws, False)
        self._errors = RangeErrors(profile, [seed], flaws)

    def drive(self, commands: Floats) -> Floats:
        """The wheel speeds for the next control period."""
        wheels: Floats = self._link.drive(self._motors, commands[None])[0]
        return wheels

    def sense(self, true_ranges: Floats) -> Floats:
        ranges: Floats = self._errors(true_ranges[None])[0]
        return ranges

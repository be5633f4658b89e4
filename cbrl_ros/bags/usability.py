"""What is wrong with a recording's ranges, and why a drive cannot teach a critic."""

from collections.abc import Iterator, Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.series import Series
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.finding import profile_line
from cbrl_ros.robot.survey.scan_mount import ignoring

MOST_PENALISED = 0.98
SHORTEST_DRIVE_S = 10.0  # benchmarks/bag_learning.py --short
ZERO_MEANS_NOTHING = (
    "The sensors report 0 where they see nothing, which the robot '{}' takes for a contact: add 0 "
    "to nothing_seen in its profile."
)


def false_contacts(ranges: Sequence[Series], profile: Profile) -> int:
    """How many ranges are zero with no approach before them, if most of the zeros are."""
    false = real = 0
    for series in ranges:
        for readings in series.values[:, 1:].T:
            zero = readings == 0
            before = np.maximum.accumulate(np.where(zero, -1, np.arange(len(zero))))[zero]
            approached = (before >= 0) & (readings[before] < profile.penalty_distance)
            false, real = false + int((~approached).sum()), real + int(approached.sum())
    return false if false > real else 0


def range_faults(ranges: Floats, profile: Profile) -> Iterator[str]:
    """`ranges` has a row for each step in which the robot moved."""
    # A wall that the robot follows is sometimes farther away. A part of the robot never is.
    usual, longest = np.percentile(ranges, [50, 99], axis=0)
    blocked = (longest < profile.penalty_distance) & (longest - usual <= 4 * profile.range_noise)
    if blocked.any():
        bearings = ", ".join(f"{b:g}°" for b in np.array(profile.sensor_bearings)[blocked])
        fix = "clear its view, or leave it out of the profile"
        if profile.range_type == "LaserScan":
            points = (profile.radius + longest) * np.exp(1j * profile.bearings)
            farthest = np.abs(points - complex(*profile.scan_position))[blocked].max()
            lines = (profile_line(*change) for change in ignoring(farthest, profile).items())
            fix = f"set {' and '.join(lines)} in the profile"
        yield (
            f"The range at {bearings} stays short and the same while the robot drives. If the "
            f"sensor sees the robot itself, {fix}. If the robot was stuck, record a new drive."
        )
    if (ranges.min(axis=1) < profile.penalty_distance).mean() > MOST_PENALISED:
        yield (
            f"The robot was nearly always within {profile.penalty_distance:g} m of something, so "
            "no action looks better than another: record a drive with more room, or lower the "
            "profile's penalty_distance."
        )


def missing_experience(ranges: Floats, wheels: Floats, profile: Profile) -> Iterator[str]:
    """What a new critic needs to see, and these steps lack."""
    near = ranges.min(axis=1) < profile.penalty_distance
    advice = "record a drive that goes near walls and turns away from them."
    within = f"within {profile.penalty_distance:g} m of anything"
    if not near.any():
        yield f"The robot never came {within}, so there is nothing to learn: {advice}"
    if np.ptp(np.diff(wheels)) < 0.01 * profile.driving_speed:
        yield f"The robot never changed its steering, so no turn can be learned: {advice}"
    if len(near) * profile.period < SHORTEST_DRIVE_S:
        yield f"The robot drove for less than {SHORTEST_DRIVE_S:g} s, which is too short: {advice}"

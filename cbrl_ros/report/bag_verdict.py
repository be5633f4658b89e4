"""How a recorded drive went, with the likely causes if badly."""

from collections.abc import Iterator

import numpy as np

from cbrl_ros.bags.analysis import Analysis
from cbrl_ros.bags.readers import MOTION
from cbrl_ros.bags.usability import range_faults
from cbrl_ros.report.verdict import (
    MOST_STOPS_LEARNING,
    SLOW_LINK,
    Verdict,
    body_causes,
    hold_causes,
    told,
)

LONG_GAP_S = 1.0
LATE_S = 0.8
STILL_M = 0.02
TOO_NEAR = 0.1  # of the distance that counts as a near miss


def bag_verdict(analysis: Analysis) -> Verdict:
    if causes := (*_robot_causes(analysis), *_sensor_causes(analysis), *_link_causes(analysis)):
        return Verdict(False, "Something went wrong in this recording.", told(causes))
    if not (analysis.trajectory and analysis.trajectory.length > STILL_M):
        return Verdict(None, "The recording shows no driving to judge.")
    return Verdict(True, "No fault shows in this recording.")


def _robot_causes(analysis: Analysis) -> Iterator[str]:
    drive, path, summary = analysis.drive, analysis.trajectory, analysis.summary
    moved = bool(path and path.length > STILL_M)
    driven = drive.duration - sum(hold["seconds"] for hold in summary["holds"])
    yield from hold_causes(summary["holds"], max(driven, 1e-3) * moved)
    if path and drive.commands and not moved:
        ordered = np.abs(np.nan_to_num(drive.commands[MOTION[0]][:-1])) @ np.diff(
            drive.commands.time
        )
        if ordered > 10 * STILL_M:
            yield (
                f"It was told to drive {ordered:.2g} m, and its odometry stood still. See that the "
                "motors are on, and that it takes this type of command: cbrl check --nudge tells."
            )
    if path and path.jumps.any():
        yield "The odometry jumped. Find what resets it, or whether two nodes publish it."
    stops = summary["guard_stops"] or 0
    if stops > MOST_STOPS_LEARNING * max(drive.duration / 60, 1):
        yield f"The guard stopped it {stops} times. Give it more room, or more time to learn."
    if drive.choice.profile:
        yield from body_causes(summary)


def _sensor_causes(analysis: Analysis) -> Iterator[str]:
    drive, profile = analysis.drive, analysis.drive.choice.profile
    faults = [drive.profile_fault] if drive.profile_fault else []
    if profile and drive.steps:
        faults += map(str, analysis.body.findings)
        moving = (drive.steps.given["left"] != 0) | (drive.steps.given["right"] != 0)
        ranges = drive.steps.ranges[moving & ~np.isnan(drive.steps.ranges).any(axis=1)]
        if len(ranges) * profile.period > 5:
            faults += list(range_faults(ranges, profile))[:1]
    yield from faults
    nearest = min(analysis.near_misses, key=lambda miss: miss.nearest_m, default=None)
    if nearest and nearest.nearest_m < TOO_NEAR * analysis.near and not faults:
        yield (
            f"At {nearest.nearest_at_s:.1f} s, {nearest.sensor} read {nearest.nearest_m:.3f} m, "
            "so the robot may have touched something. See the ranges before that time."
        )


def _link_causes(analysis: Analysis) -> Iterator[str]:
    names = analysis.drive.choice.names
    own = [t for t in analysis.drive.timings if t.topic in (*names["ranges"], *names["odometry"])]
    gappy = [t for t in own if t.gaps and (t.longest_interval_s or 0) > LONG_GAP_S]
    if worst := max(gappy, key=lambda timing: timing.longest_interval_s or 0, default=None):
        yield f"{worst.topic} fell silent for up to {worst.longest_interval_s:.1f} s. {SLOW_LINK}"
    if late := next((t for t in own if (t.median_delay_s or 0) > LATE_S), None):
        yield (
            f"{late.topic} was recorded {late.median_delay_s:.1f} s after its stamps. Synchronise "
            "the clocks, or fix the link."
        )

"""The findings of cbrl analyze for one drive."""

from dataclasses import dataclass
from typing import Any

import click
import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.body import Body, examine_body
from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.events import NearMiss, OdometryPath, near_misses, path_of
from cbrl_ros.bags.frozen_policy import run_frozen
from cbrl_ros.bags.predictions import Predictions, score_predictions
from cbrl_ros.bags.readers import REPORTED
from cbrl_ros.robot.holds import Holds

UNKNOWN_ROBOT_NEAR_M = 0.3


@dataclass(frozen=True)
class Analysis:
    drive: Drive
    trajectory: OdometryPath | None
    near: float
    near_misses: list[NearMiss]
    stops: Floats | None  # when the guard stopped the robot; None if no guard was recorded
    recorded: Predictions | None  # of the critic that ran
    of_policy: Predictions | None
    body: Body

    @property
    def summary(self) -> dict[str, Any]:
        drive, profile = self.drive, self.drive.choice.profile
        nearest = min((float(series[REPORTED].min()) for series in drive.ranges), default=np.inf)
        holds = Holds()
        for event in drive.guard_events:
            holds.add(*event)
        return {
            "bag": click.format_filename(drive.path),
            "robot": profile and profile.name,
            "topics": drive.choice.names,
            "duration_s": drive.duration,
            "distance_m": self.trajectory and self.trajectory.length,
            "min_range_m": nearest if np.isfinite(nearest) else None,
            "near_m": self.near,
            "near_misses": len(self.near_misses) if drive.ranges else None,
            "guard_stops": None if self.stops is None else len(self.stops),
            "recorded_critic": self.recorded and self.recorded.summary,
            "policy": self.of_policy and self.of_policy.summary,
            "motion": [self.body.motion._asdict()] if self.body.motion else [],
            "holds": holds.until(drive.duration),
            "notes": self.notes,
        }

    @property
    def notes(self) -> list[str]:
        """What was skipped or repaired, and why."""
        notes = list(self.drive.notes)
        if self.trajectory and (jumps := int(self.trajectory.jumps.sum())):
            notes.append(f"The odometry jumped ({jumps} times); the path's length leaves that out.")
        if not self.drive.choice.profile:
            notes += [f"For a profile of this robot: {each}" for each in self.body.findings]
        return notes


def analyse(drive: Drive, policy: str = "", near: float = 0.0) -> Analysis:
    """With a `policy`, also finds what that would have predicted and done, frozen."""
    profile = drive.choice.profile
    near = near or (profile.penalty_distance if profile else UNKNOWN_ROBOT_NEAR_M)
    stops = recorded = None
    if drive.executed:
        stops = drive.executed.time[np.diff(drive.executed["stopped"], prepend=0) > 0]
    if drive.run and drive.steps and drive.signals:
        recorded = score_predictions(
            drive.signals, drive.steps, drive.run.learner, drive.run.profile
        )
    return Analysis(
        drive,
        path_of(drive.odometry) if drive.odometry else None,
        near,
        near_misses(drive.ranges, near),
        stops,
        recorded,
        _try_policy(drive, policy) if policy else None,
        examine_body(drive),
    )


def _try_policy(drive: Drive, policy: str) -> Predictions:
    profile, steps = critic_steps(drive)
    signals, settings = run_frozen(steps, policy, profile)
    return score_predictions(signals, steps, settings, profile)

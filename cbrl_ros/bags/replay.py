"""What a replay plays, and how its answers compare with the recorded ones."""

import numpy as np

from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.predictions import WHEELS
from cbrl_ros.bags.run_record import RunRecord
from cbrl_ros.bags.series import Series
from cbrl_ros.bags.steps import Steps
from cbrl_ros.robot.profile import Profile


def as_recorded(run: RunRecord | None, profile: Profile, policy: str) -> bool:
    """Whether a replay repeats the bag's own run."""
    return bool(run and run.profile == profile and not policy)


def steps_to_replay(drive: Drive, policy: str) -> Steps:
    """A policy stays frozen, and a new critic learns; a recorded one does as it did."""
    profile, steps = critic_steps(drive)
    if drive.steps and as_recorded(drive.run, profile, policy):
        return drive.steps
    return steps.learning(not policy)


def largest_differences(drive: Drive, replayed: Series) -> dict[str, float]:
    """Between a replay, which may have been stopped early, and the run that `drive` recorded."""
    if not (drive.steps and drive.signals and drive.wanted):
        return {}
    count = len(replayed)
    apart = {name: replayed[name] - drive.signals[name][:count] for name in ("value", "td_error")}
    stamps = drive.steps.given["stamp"][:count]
    _, ours, theirs = np.intersect1d(stamps, drive.wanted["stamp"], return_indices=True)
    apart["wheel_speed_mps"] = np.array(
        [replayed[w][ours] - drive.wanted[w][theirs] for w in WHEELS]
    )
    return {name: float(np.abs(values).max()) for name, values in apart.items() if values.size}

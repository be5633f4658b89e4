"""The results of a replay."""

from dataclasses import replace
from pathlib import Path

from cbrl_ros.bags.analysis import analyse
from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.predictions import score_predictions
from cbrl_ros.bags.replay import largest_differences
from cbrl_ros.bags.series import Series
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.report.bag_page import write_bag_results
from cbrl_ros.results import REPORT, SETTINGS
from cbrl_ros.settings import read_settings_file


def write_replay_results(folder: Path, drive: Drive, replayed: Series, repeated: bool) -> str:
    """The bag's report, with the live nodes' answers as the policy's. Gives lines to print."""
    profile, steps = critic_steps(drive)
    learner = LearnerSettings.checked(read_settings_file(folder / SETTINGS))
    analysis = replace(
        analyse(drive), of_policy=score_predictions(replayed, steps, learner, profile)
    )
    differences = largest_differences(drive, replayed) if repeated else {}
    facts = {"steps": len(steps), "replayed": len(replayed), "largest_differences": differences}
    write_bag_results(folder, [analysis], facts)
    lines = [f"Replayed {len(replayed)} of {len(steps)} steps."]
    if differences:
        named = ", ".join(f"{name} {value:.2g}" for name, value in differences.items())
        lines.append(f"Largest differences from the recording: {named}.")
    return "\n".join([*lines, f"Report: {folder / REPORT}"])

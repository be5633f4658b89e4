"""Analysing bags and learning from them, with the results on disk. Each gives lines to print."""

from collections.abc import Sequence
from pathlib import Path

from cbrl_ros.bags.analysis import analyse
from cbrl_ros.bags.drive import Drive, read_drive
from cbrl_ros.bags.offline_learning import learn_from
from cbrl_ros.bags.settings import BagChoice, Nearness, Start
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.report.bag_page import MAX_BAGS, describe_bag, write_bag_results
from cbrl_ros.results import POLICY, REPORT, claim_folder, write_settings


def analyse_bags(
    bags: Sequence[str], out: Path | None, choice: BagChoice, nearness: Nearness
) -> str:
    analyses = [analyse(drive, choice.policy, nearness.near) for drive in _read(bags, choice)]
    folder = claim_folder(out, "analyze")
    write_settings(folder, choice, nearness)
    write_bag_results(folder, analyses)
    return "\n".join([*map(describe_bag, analyses), f"Report: {folder / REPORT}"])


def learn_from_bags(
    bags: Sequence[str], out: Path | None, choice: BagChoice, start: Start, learner: LearnerSettings
) -> str:
    """The report shows the new policy on the drives that it learned from."""
    drives = _read(bags, choice)
    result = learn_from(drives, learner, start.seed, choice.policy)
    folder = claim_folder(out, "learn")
    write_settings(folder, choice, start, **result.policy.settings)
    result.policy.save(folder / POLICY)
    analyses = [analyse(drive, str(folder / POLICY)) for drive in drives]
    learning = {"minutes": result.minutes, "penalised_fraction": result.penalised_fraction}
    write_bag_results(folder, analyses, {"learning": learning})
    learned = f"Learned from {result.minutes:.1f} minutes: {folder / POLICY}"
    return "\n".join([*map(describe_bag, analyses), learned, f"Report: {folder / REPORT}"])


def _read(bags: Sequence[str], choice: BagChoice) -> list[Drive]:
    if len(bags) > MAX_BAGS:
        raise UserError(f"{len(bags)} bags are more than the limit of {MAX_BAGS}; give fewer.")
    return [read_drive(bag, choice) for bag in bags]

"""A critic learned from recorded drives, whoever drove."""

from collections.abc import Sequence
from dataclasses import dataclass

from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.foresight import rerun
from cbrl_ros.control.controllers import make_critic
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError


@dataclass(frozen=True)
class Lesson:
    policy: Policy
    minutes: float  # of the steps that could be learned from
    penalised_fraction: float


def learn_from(
    drives: Sequence[Drive], settings: LearnerSettings, seed: int = 0, policy: str = ""
) -> Lesson:
    """Goes on from `policy`, if that is given."""
    profiles, recordings = zip(*map(critic_steps, drives), strict=True)
    profile = profiles[0]
    for drive, other in zip(drives, profiles, strict=True):
        if other != profile:
            raise UserError(
                f"{drives[0].path} and {drive.path} are from different robots: learn from one "
                "robot's bags, or give --robot."
            )
    critic = make_critic(policy, profile, settings, [seed])
    used = penalised = 0
    for recording in recordings:
        steps = recording.without_rests()
        critic.interrupt()
        signals, follows = rerun(steps.learning(True), critic), steps.given["follows"] > 0
        used += int(follows.sum())
        penalised += int((signals["penalty"][follows] < 0).sum())
    if not used:
        raise UserError("The robot never moved, so there is nothing to learn: record a drive.")
    if not (penalised or policy):
        raise UserError(
            f"The robot never came within {profile.penalty_distance:g} m of anything, so there is "
            "nothing to learn: record a drive that goes near walls and turns away from them."
        )
    return Lesson(critic.policy(), used * profile.period / 60, penalised / used)

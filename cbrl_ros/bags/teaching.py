"""A critic learned from recorded drives, whoever drove."""

from collections.abc import Sequence
from dataclasses import dataclass

from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.steps import Steps
from cbrl_ros.control.controllers import make_critic
from cbrl_ros.control.critic import Critic
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.progress import progress_bar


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
        used += int((steps.given["follows"] > 0).sum())
        penalised += _teach(critic, steps)
    if not used:
        raise UserError("The robot never moved, so there is nothing to learn: record a drive.")
    if not (penalised or policy):
        raise UserError(
            f"The robot never came within {profile.penalty_distance:g} m of anything, so there is "
            "nothing to learn: record a drive that goes near walls and turns away from them."
        )
    return Lesson(critic.policy(), used * profile.period / 60, penalised / used)


def _teach(critic: Critic, steps: Steps) -> int:
    """Gives how many of the steps that it learned from were penalised."""
    critic.interrupt()
    penalised = 0
    with progress_bar("Learning", len(steps)) as advance:
        for step in range(len(steps)):
            given, ranges = steps[step]
            outlook = critic.observe(ranges[None], given.pose, given.executed)
            penalised += bool(given.follows and outlook.penalty[0] < 0)
            advance(1)
    return penalised

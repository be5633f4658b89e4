"""A critic learned from recorded drives, whoever drove."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbrl_ros.bags.drive import Drive, critic_steps
from cbrl_ros.bags.steps import Steps
from cbrl_ros.bags.usability import missing_experience, range_faults
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.critic import Critic
from cbrl_ros.control.policy import Policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.progress import progress_bar
from cbrl_ros.robot.profile import Profile


@dataclass(frozen=True)
class OfflineResult:
    policy: Policy
    minutes: float  # of the steps that could be learned from
    penalised_fraction: float


def learn_from(
    drives: Sequence[Drive], settings: LearnerSettings, seed: int = 0, policy: str = ""
) -> OfflineResult:
    """Goes on from `policy`, if that is given. Refuses drives that cannot teach."""
    profiles, recordings = zip(*map(critic_steps, drives), strict=True)
    profile = profiles[0]
    for drive, other in zip(drives, profiles, strict=True):
        if other != profile:
            raise UserError(
                f"{drives[0].path} and {drive.path} are from different robots: learn from one "
                "robot's bags, or give --robot."
            )
    recordings = tuple(recording.without_standstill() for recording in recordings)
    _refuse_unusable(drives, recordings, profile, new=not policy)
    agent = esn_agent(policy, profile, settings, [seed])
    penalised = sum(_learn(agent.critic, steps) for steps in recordings)
    used = sum(int((steps.given["follows"] > 0).sum()) for steps in recordings)
    return OfflineResult(agent.policies()[0], used * profile.period / 60, penalised / used)


def _refuse_unusable(
    drives: Sequence[Drive], recordings: Sequence[Steps], profile: Profile, new: bool
) -> None:
    ranges, wheels = [], []
    for drive, steps in zip(drives, recordings, strict=True):
        used = steps.given["follows"] > 0
        ranges.append(steps.ranges[used])
        wheels.append(np.column_stack([steps.given["left"], steps.given["right"]])[used])
        faults = range_faults(ranges[-1], profile) if used.any() else iter(())
        if fault := drive.profile_fault or next(faults, ""):
            raise UserError(f"{drive.path}: {fault}")
    if not sum(map(len, ranges)):
        raise UserError("The robot never moved, so there is nothing to learn: record a drive.")
    if new and (
        lack := next(missing_experience(np.vstack(ranges), np.vstack(wheels), profile), "")
    ):
        raise UserError(lack)


def _learn(critic: Critic, steps: Steps) -> int:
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

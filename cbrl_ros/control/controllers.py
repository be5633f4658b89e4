"""Builds the critic and the actor that a --policy argument names."""

from collections.abc import Sequence
from typing import Protocol

from cbrl_ros.arrays import Floats
from cbrl_ros.control.actor import Actor
from cbrl_ros.control.braitenberg import Braitenberg
from cbrl_ros.control.critic import Critic
from cbrl_ros.control.outlook import Outlook
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.profile import Profile

UNTRAINED = "untrained"
BRAITENBERG = "braitenberg"


class Driver(Protocol):
    def act(self, outlook: Outlook, ranges: Floats) -> Floats: ...


def is_file(policy: str) -> bool:
    return policy not in ("", UNTRAINED, BRAITENBERG)


def make_critic(
    policy: str, profile: Profile, settings: LearnerSettings, seeds: Sequence[int]
) -> Critic:
    """`policy` is a file, 'braitenberg', or else 'untrained' or empty."""
    saved = load_policy(policy, profile) if is_file(policy) else None
    return Critic(profile, settings, seeds, saved)


def make_actor(
    policy: str, profile: Profile, settings: LearnerSettings, seeds: Sequence[int]
) -> Driver:
    if policy == BRAITENBERG:
        return Braitenberg(profile)
    return Actor(profile, settings_of(policy, profile, settings), seeds)


def settings_of(policy: str, profile: Profile, settings: LearnerSettings) -> LearnerSettings:
    """Those that hold when `policy` is run with `settings`."""
    return load_policy(policy, profile).settings_with(settings) if is_file(policy) else settings

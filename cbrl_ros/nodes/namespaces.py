"""The namespace of a run."""

import re
from secrets import token_hex

from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile_rules import TOPIC_NAME


def checked_namespace(namespace: str) -> str:
    name = namespace.strip().strip("/")
    if len(name) > 100 or (name and not TOPIC_NAME.fullmatch(name)):
        raise UserError(
            f"namespace is '{namespace}': use at most 100 letters, digits, underscores and "
            "slashes, and start each part with a letter."
        )
    return name


def own_namespace(namespace: str, stem: str) -> str:
    """The user's choice, or else one that no robot and no other run has."""
    return checked_namespace(namespace) or f"{stem}_{token_hex(3)}"


def is_own_namespace(namespace: str) -> bool:
    return bool(re.fullmatch(r"/sim_[0-9a-f]{6}", namespace))

"""Namespaces, and what keeps a simulated run away from real robots and from other runs."""

import re
from collections.abc import Iterable
from dataclasses import replace
from secrets import token_hex

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.table import System
from cbrl_ros.robot.profile_rules import TOPIC_NAME

LOCALHOST_ONLY = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    "GZ_IP": "127.0.0.1",
}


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


def isolated(system: System, topics: Iterable[str] = (), localhost_only: bool = True) -> System:
    """Moves /clock, and those of `topics` that are absolute, into the system's namespace."""
    inside = {topic: topic[1:] for topic in ("/clock", *topics) if topic.startswith("/")}
    return replace(
        system,
        remappings={**inside, **system.remappings},
        environment={**system.environment, **(LOCALHOST_ONLY if localhost_only else {})},
    )

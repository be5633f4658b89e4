"""Namespaces, and what keeps a simulated run away from real robots and from other runs."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from secrets import token_hex

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.table import System
from cbrl_ros.robot.profile_rules import TOPIC_NAME

GLOBAL_TOPICS = ("/clock", "/tf", "/tf_static")
# Each of these can name other computers, and then wins over the discovery range.
PEER_VARIABLES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
)
DEFAULT_MIDDLEWARE = "rmw_fastrtps_cpp"
# Others, such as Zenoh, ignore the discovery range.
CONFINABLE_MIDDLEWARES = (DEFAULT_MIDDLEWARE, "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")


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
    """Moves /clock, /tf and those of `topics` that are absolute into the system's namespace."""
    inside = {topic: topic[1:] for topic in (*GLOBAL_TOPICS, *topics) if topic.startswith("/")}
    local = localhost_environment() if localhost_only else {}
    needed = [f"{n}={local[n]}" for n in ("RMW_IMPLEMENTATION", "ROS_LOCALHOST_ONLY") if n in local]
    notice = f"\nFor ros2 commands: {' '.join(needed)}" if needed else ""
    return replace(
        system,
        remappings={**inside, **system.remappings},
        environment={**system.environment, **local},
        announcement=system.announcement + notice,
    )


def localhost_environment() -> dict[str, str | None]:
    """The changes that keep discovery on this computer. None takes a variable away."""
    changes: dict[str, str | None] = {
        **dict.fromkeys(PEER_VARIABLES),
        "SKIP_DEFAULT_XML_FILE": "1",  # Fast DDS would read profiles from the working folder
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "GZ_IP": "127.0.0.1",
    }
    if os.getenv("ROS_DISTRO") == "humble":  # it has no discovery range
        changes["ROS_LOCALHOST_ONLY"] = "1"
    if (os.getenv("RMW_IMPLEMENTATION") or DEFAULT_MIDDLEWARE) not in CONFINABLE_MIDDLEWARES:
        changes["RMW_IMPLEMENTATION"] = DEFAULT_MIDDLEWARE
    return changes

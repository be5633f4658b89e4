"""What keeps a simulated run away from real robots and from other runs."""

import os
from collections.abc import Iterable
from dataclasses import replace

from cbrl_ros.systems.system import System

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

"""Message classes by name."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from cbrl_ros.errors import UserError


def message_class(name: str) -> Any:
    """The class of a type such as 'sensor_msgs/msg/Range'."""
    package, _, short_name = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), short_name)
    except ModuleNotFoundError:
        raise UserError(
            f"This robot sends {name}, which is not installed: install "
            f"ros-$ROS_DISTRO-{package.replace('_', '-')} and source ROS 2 again."
        ) from None


def has_tf() -> bool:
    return find_spec("tf2_msgs") is not None

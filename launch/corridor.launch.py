"""A simulated robot learns to drive, in Gazebo where that is installed."""

from cbrl_ros.nodes.launching import launch_description
from cbrl_ros.nodes.systems import SIMULATED_GROUPS, simulated_system


def generate_launch_description():
    return launch_description(
        __file__,
        lambda given, settings: simulated_system(given["world"], given["out"], settings),
        SIMULATED_GROUPS,
        arguments={"world": ("corridor", "A shipped world, or an SDF file.")},
        defaults={"sim": "auto"},
    )

"""A simulated robot drives to goals with a trained policy, in Gazebo where that is installed."""

from cbrl_ros.nodes.launching import launch_description
from cbrl_ros.nodes.reach_systems import SIMULATED_GROUPS, simulated_reach


def generate_launch_description():
    return launch_description(
        __file__,
        lambda given, settings: simulated_reach(given["world"], given["out"], settings),
        SIMULATED_GROUPS,
        arguments={"world": ("arena", "A shipped world, or an SDF file.")},
        defaults={"sim": "auto"},
    )

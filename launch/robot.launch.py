"""A physical robot learns to drive, or runs a policy. Start its driver first."""

from cbrl_ros.nodes.launching import launch_description
from cbrl_ros.nodes.systems import ROBOT_GROUPS, robot_system


def generate_launch_description():
    return launch_description(
        __file__, lambda given, settings: robot_system(given["out"], settings), ROBOT_GROUPS
    )

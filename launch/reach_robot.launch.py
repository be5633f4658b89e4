"""A physical robot drives to goals with a trained policy. It stands still until it is armed."""

from cbrl_ros.nodes.launching import launch_description
from cbrl_ros.nodes.reach_systems import ROBOT_GROUPS, robot_reach


def generate_launch_description():
    return launch_description(
        __file__, lambda given, settings: robot_reach(given["out"], settings), ROBOT_GROUPS
    )

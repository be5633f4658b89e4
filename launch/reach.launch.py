"""A simulated robot drives to goals with a trained policy, in Gazebo where that is installed."""

from cbrl_ros.launching import launch_description


def generate_launch_description():
    return launch_description(__file__)

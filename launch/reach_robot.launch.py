"""A physical robot drives to goals with a trained policy. It stands still until it is armed."""

from cbrl_ros.launching import launch_description


def generate_launch_description():
    return launch_description(__file__)

"""A physical robot learns to drive, or runs a policy. Start its driver first."""

from cbrl_ros.launching import launch_description


def generate_launch_description():
    return launch_description(__file__)

"""A bag is played into the live critic and actor. Nothing in it can move a robot."""

from cbrl_ros.launching import launch_description


def generate_launch_description():
    return launch_description(__file__)

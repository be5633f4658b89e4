"""An anticipation experiment: in Gazebo if installed, or with deploy:=true on a robot."""

from cbrl_ros.launching import launch_description


def generate_launch_description():
    return launch_description(__file__)
